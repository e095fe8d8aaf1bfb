"""Starting the programs that Seal relies on."""

import codecs
import contextlib
import errno
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from seal.common.errors import SealError

# How to start this very Seal. `-P` keeps a project's own files, such as a `seal/`, off the import path.
SEAL = (sys.executable, "-P", "-m", "seal")

FIRST_LINE_FIX = "with LF line ends and no byte order mark, and keep it so with `eol=lf` in .gitattributes"

INSTALL_HINTS = {
    "tilt": "Install Tilt: https://docs.tilt.dev/install.html",
    "kubectl": "Install kubectl: https://kubernetes.io/docs/tasks/tools/",
    "docker": "Install Docker: https://docs.docker.com/get-docker/",
    "git": "Install git: https://git-scm.com/downloads",
}


def missing(program: str) -> SealError:
    fix = INSTALL_HINTS.get(program, f"Install {program}, or put it on PATH.")
    return SealError("environment", f"`{program}` is not on PATH.", fix)


def first_line_fault(path: str) -> str | None:
    """Why the system would not start this script, where its own error would mislead."""
    with contextlib.suppress(OSError), open(path, "rb") as script:
        line = script.readline(256)
        if line.startswith(codecs.BOM_UTF8):
            return "cannot start: a byte order mark comes before its `#!`"
        if line.startswith(b"#!") and b"\r" in line:
            return "cannot start: its lines end in CRLF"
    return None


def start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """`subprocess.Popen`, with a program that cannot start as an expected failure."""
    try:
        return subprocess.Popen(command, **options)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and os.sep not in command[0]:
            raise missing(command[0]) from None
        fix = f"Make it executable (`chmod +x {command[0]}`), with a `#!` first line and LF line ends."
        if fault := first_line_fault(command[0]):
            raise SealError("config", f"{command[0]} {fault}.", f"Save it {FIRST_LINE_FIX}.") from None
        if error.errno == errno.E2BIG:
            fix = "Shorten the longest value in its `.env`: the system passes none over 128 KiB."
        raise SealError("environment", f"{command[0]} cannot start: {error.strerror}.", fix) from None


def run(
    command: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 120,
) -> subprocess.CompletedProcess[bytes]:
    """Run `command` to its end and keep what it prints. `env` is added to Seal's own environment."""
    pipe = subprocess.PIPE
    environment = {**os.environ, **env} if env else None
    with start(command, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            message = f"`{command[0]}` gave no answer within {timeout:g} s."
            raise SealError("environment", message, f"Run `{command[0]}` by hand to see why.") from None
        finally:
            child.kill()
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def become(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Replace this process with `command`."""
    # Python ignores these two, and an ignored signal stays ignored across exec.
    before = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.execvpe(command[0], list(command), environment)
    except OSError as error:
        for number, handler in before.items():
            signal.signal(number, handler)
        fix = "Check its spelling and PATH. A script must be executable and have a `#!` first line."
        raise SealError("environment", f"`{command[0]}` cannot start: {error.strerror}.", fix) from None


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """The last lines that a failed program wrote to stderr."""
    return "\n".join(done.stderr.decode(errors="replace").strip().splitlines()[-12:])


def signal_group(leader: int, number: int) -> None:
    # The group may have ended already, and macOS refuses a signal to one that is dead.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def end_group(child: subprocess.Popen[bytes]) -> None:
    """End a child that was started with `start_new_session`, and all that it started."""
    signal_group(child.pid, signal.SIGKILL)
    child.wait()


@contextlib.contextmanager
def contained(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` so that neither it nor anything it starts outlives the block, or Seal."""
    with _on_leaving("kill -KILL 0") as guard:
        child = start(command, process_group=guard.pid, **options)
        with child:
            try:
                yield child
            finally:
                signal_group(guard.pid, signal.SIGKILL)
                child.kill()


def ended_with_seal(child: subprocess.Popen[bytes]) -> contextlib.AbstractContextManager[None]:
    """Ask `child` to end if Seal is killed inside the block."""
    return if_killed(f"kill -TERM {child.pid}")


@contextlib.contextmanager
def if_killed(action: str) -> Iterator[None]:
    """Have a shell do `action` if Seal is killed inside the block."""
    with _on_leaving(action) as guard:
        try:
            yield
        finally:
            guard.kill()


def _on_leaving(action: str) -> subprocess.Popen[bytes]:
    """A shell that acts when its input closes, which happens however Seal ends, `kill -9` included."""
    quiet = subprocess.DEVNULL
    command = ["/bin/sh", "-c", f"read -r _; {action}"]
    return start(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0)
