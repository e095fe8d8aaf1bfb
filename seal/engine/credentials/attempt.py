"""A provider's running process: its output, its turn at the terminal, and its end."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.common.text import MAX_TEXT_BYTES
from seal.engine.credentials.forms import BadAnswer, Call

# A provider that has written to stderr and is still running this much later may be asking something.
_PROMPT_SECONDS = 0.5


class Attempt:
    """Everything it opens is closed by `stack`, which also ends the process unless it succeeded."""

    def __init__(
        self,
        call: Call,
        root: Path,
        selector: selectors.BaseSelector,
        stack: contextlib.ExitStack,
        may_prompt: bool,
        detached: bool = False,
    ) -> None:
        self.call = call
        self.stack = stack
        self.stdout, self.stderr = bytearray(), bytearray()
        self.answer = self.stdout
        self._selector = selector
        self._open: dict[int, bytearray] = {}
        self._shown = 0
        self._terminal = _foreground_terminal(stack) if may_prompt else None
        stack.callback(self._stop_watching)
        if call.needs_files:
            import shlex
            import tempfile

            directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="seal-"))
            stack.enter_context(process.if_killed(f"rm -rf {shlex.quote(directory)}"))
            call.write_files(Path(directory))
        if call.pipe:
            self.answer = bytearray()
            # Held open for writing too, so that it does not read as ended before the provider opens it.
            pipe = os.open(call.pipe, os.O_RDWR)
            stack.callback(os.close, pipe)
            self._watch(pipe, self.answer)
        self._started = time.monotonic()
        self._child = process.start(
            call.words,
            cwd=root,
            stdin=subprocess.DEVNULL if self._terminal is None else self._terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Only Seal's own process group may read the terminal.
            process_group=0 if self._terminal is None and not detached else None,
            # In a session of its own, it cannot even write to the terminal.
            start_new_session=detached,
        )
        stack.callback(self._end)
        group = "-" if self._terminal is None else ""
        stack.enter_context(process.if_killed(f"kill -s KILL -- {group}{self._child.pid}"))
        assert self._child.stdout and self._child.stderr
        self._watch(stack.enter_context(self._child.stdout).fileno(), self.stdout)
        self._watch(stack.enter_context(self._child.stderr).fileno(), self.stderr)

    @property
    def ending(self) -> bool:
        """Whether it has closed its output, so that its exit is a moment away."""
        return len(self._open) == bool(self.call.pipe)

    def finished(self) -> bool:
        """Take in what it has printed. Raises `BadAnswer` if it failed, or ran past a limit."""
        # An agent that it left running may hold its pipes for ever, so its exit is what counts.
        status = self._child.poll()
        for descriptor in list(self._open):
            self._drain(descriptor)
        if status:
            raise BadAnswer(f"exited with status {status}" if status > 0 else f"died of signal {-status}")
        timeout = self.call.provider.timeout_seconds
        if status is None and time.monotonic() - self._started > timeout:
            raise BadAnswer(f"gave no answer within {timeout:g} s (its `timeout_seconds`)")
        return status == 0

    def show_prompt(self, scrub: Callable[[bytes], bytes]) -> None:
        """Pass on what a waiting provider has written to stderr, which is where many ask to be unlocked."""
        waiting = time.monotonic() - self._started > _PROMPT_SECONDS
        if self._terminal is not None and waiting and len(self.stderr) > self._shown:
            os.write(self._terminal, scrub(bytes(self.stderr[self._shown :])))
            self._shown = len(self.stderr)

    def _watch(self, descriptor: int, buffer: bytearray) -> None:
        os.set_blocking(descriptor, False)
        self._selector.register(descriptor, selectors.EVENT_READ)
        self._open[descriptor] = buffer

    def _drain(self, descriptor: int) -> None:
        buffer = self._open[descriptor]
        with contextlib.suppress(BlockingIOError):
            while chunk := os.read(descriptor, 65536):
                buffer += chunk
                if len(buffer) > MAX_TEXT_BYTES:
                    raise BadAnswer("printed more than 4 MiB")
            self._selector.unregister(descriptor)
            del self._open[descriptor]

    def _stop_watching(self) -> None:
        for descriptor in self._open:
            self._selector.unregister(descriptor)

    def _end(self) -> None:
        if self._terminal is None:
            if self._child.poll() != 0:
                process.end_group(self._child)
        elif self._child.poll() is None:
            for pid in _family(self._child.pid):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
            self._child.wait()


def _foreground_terminal(stack: contextlib.ExitStack) -> int | None:
    """The terminal, if Seal has one and is its foreground job. `stack` puts its settings back."""
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
        stack.callback(os.close, terminal)
        if os.tcgetpgrp(terminal) != os.getpgrp():
            return None
    except OSError:
        return None
    import termios

    settings = termios.tcgetattr(terminal)

    def restore() -> None:
        # A password prompt that is cut short leaves echo off. A terminal that has hung up needs nothing.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSANOW, settings)

    stack.callback(restore)
    return terminal


def _family(pid: int) -> list[int]:
    """A process and all its descendants, for one that has no process group of its own."""
    family = [pid]
    with contextlib.suppress(SealError):
        listing = process.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], timeout=5).stdout
        pairs = [tuple(map(int, line.split())) for line in listing.splitlines()]
        for parent in family:
            family += [child for child, its_parent in pairs if its_parent == parent]
    return family
