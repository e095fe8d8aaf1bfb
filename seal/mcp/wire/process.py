"""The started server: a process group that never outlives the command."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import IO

from seal.common import process
from seal.mcp.errors import ServerCrash, ServerFailure

GRACE_SECONDS = 2
LOG_TAIL_BYTES = 16_000


class ServerProcess:
    def __init__(self, command: str, env: Mapping[str, str], *, speaks_stdio: bool) -> None:
        self._log = b""
        self._log_ended = False
        self._pipes: list[asyncio.BaseTransport] = []
        self._process = process.start(
            # With a trap, the shell outlasts a server that is shutting down, and so can be waited for.
            ["/bin/sh", "-c", f"trap exit TERM; {command}"],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if speaks_stdio else subprocess.STDOUT,
            start_new_session=True,
        )
        self._guard = ExitStack()
        self._guard.enter_context(process.if_killed(f"kill -s KILL -- -{self._process.pid}"))
        log = self._process.stderr or self._process.stdout
        assert log
        self._log_pipe: IO[bytes] = log
        os.set_blocking(log.fileno(), False)
        asyncio.get_running_loop().add_reader(log, self._keep_log_tail)

    def _keep_log_tail(self) -> None:
        with suppress(BlockingIOError):
            if chunk := os.read(self._log_pipe.fileno(), 65_536):
                self._log = (self._log + chunk)[-LOG_TAIL_BYTES:]
            else:
                self._log_ended = True
                asyncio.get_running_loop().remove_reader(self._log_pipe)

    async def streams(self) -> tuple[asyncio.StreamReader, Callable[[bytes], None]]:
        """The server's stdout, and a function that writes to its stdin."""
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        stdout, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), self._process.stdout
        )
        stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, self._process.stdin)
        self._pipes = [stdin, stdout]
        return reader, stdin.write

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    async def failure(self, message: str, fix: str = "", *, crashed: bool = False) -> ServerFailure:
        """`message`, with how the server ended and the last of its log."""
        await self._until(lambda: self.has_exited, 1 if crashed else 0.2)
        if (status := self._process.returncode) is not None:
            message += f" It exited with status {status}."
            fix = "Run the `start` command yourself: it must stay in the foreground, and keep running."
        self._keep_log_tail()
        # The first line of a full buffer is cut, and half a secret would escape the scrubber.
        lines = self._log.decode(errors="replace").splitlines()[len(self._log) == LOG_TAIL_BYTES :]
        log = "\n".join(lines[-20:])
        if status is None and not crashed:
            return ServerFailure(message, fix, log)
        crash = ServerCrash(message, fix, log)
        crash.status = status
        return crash

    async def stop(self) -> None:
        try:
            if self._pipes:
                self._pipes[0].close()
                await self._until(lambda: self.has_exited, 0.5)
            process.signal_group(self._process.pid, signal.SIGTERM)
            await self._until(lambda: self.has_exited and self._log_ended, GRACE_SECONDS)
        finally:
            process.end_group(self._process)
            self._guard.close()
            asyncio.get_running_loop().remove_reader(self._log_pipe)
            for pipe in self._pipes:
                pipe.close()
            self._log_pipe.close()
            if not self._pipes and self._process.stdin:
                self._process.stdin.close()

    @staticmethod
    async def _until(done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
