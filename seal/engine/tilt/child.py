"""The `tilt ci` that `seal ci` starts as its child."""

import contextlib
import os
import signal
import subprocess
import sys
import termios
import tty
from collections.abc import Iterator, Sequence

from seal.common import process
from seal.common.signals import Signalled
from seal.engine.project import Project
from seal.engine.tilt.credential_agent import AGENT_VARIABLE

_SHUTDOWN_SECONDS = 20
_STDOUT, _STDERR = 1, 2


@contextlib.contextmanager
def running_tilt(
    project: Project, arguments: Sequence[str], environment: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    with contextlib.ExitStack() as stack:
        stdout, stderr = stack.enter_context(_scrubbed_output(environment[AGENT_VARIABLE]))
        command, variables = ["tilt", "ci", *arguments], {**os.environ, **environment}
        tilt = process.start(command, cwd=project.root, env=variables, stdout=stdout, stderr=stderr)
        stack.enter_context(process.ended_with_seal(tilt))
        try:
            yield tilt
        except Signalled as signalled:
            # Ctrl-C has reached Tilt too, and a second one would cut its shutdown short.
            if not (signalled.number == signal.SIGINT and _in_foreground()):
                tilt.send_signal(signalled.number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                tilt.wait(1)
            raise
        finally:
            stop_tilt(tilt)


def stop_tilt(tilt: subprocess.Popen[bytes]) -> None:
    tilt.terminate()
    try:
        tilt.wait(_SHUTDOWN_SECONDS)
    except subprocess.TimeoutExpired:
        tilt.kill()
        tilt.wait()


@contextlib.contextmanager
def _scrubbed_output(agent: str) -> Iterator[tuple[int, int]]:
    """A stdout and a stderr that lead to Seal's own. All that was written has arrived when the block ends."""
    # Where both lead to one place, one channel keeps their order.
    destinations = [_STDOUT] if os.path.sameopenfile(_STDOUT, _STDERR) else [_STDOUT, _STDERR]
    sources, inlets = zip(*map(_channel, destinations), strict=True)
    command = [sys.executable, "-P", "-m", "seal.engine.tilt.relay", agent, *map(str, sources)]
    # In a session of its own, Ctrl-C does not end it before Tilt has said its last.
    relay = process.start(command, stdin=subprocess.PIPE, pass_fds=sources, start_new_session=True)
    for source in sources:
        os.close(source)
    try:
        yield inlets[0], inlets[-1]
    finally:
        for inlet in inlets:
            os.close(inlet)
        with contextlib.suppress(subprocess.TimeoutExpired):
            relay.communicate(b"\n", _SHUTDOWN_SECONDS)


def _channel(destination: int) -> tuple[int, int]:
    """The ends to read and to write. Tilt colours its output only for a terminal."""
    if not os.isatty(destination):
        return os.pipe()
    source, inlet = os.openpty()
    tty.setraw(inlet)
    termios.tcsetwinsize(inlet, termios.tcgetwinsize(destination))
    return source, inlet


def _in_foreground() -> bool:
    return os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp()
