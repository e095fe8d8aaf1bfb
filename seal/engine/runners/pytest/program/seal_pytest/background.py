"""Failures that reach no test: those of threads, tasks, futures, processes and finalizers."""

from __future__ import annotations

import asyncio
import gc
import os
import socketserver
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import CodeType
from typing import Any

import pytest

from .reporting import Outcome, Problem

_PATIENCE_SECONDS = 3
_FAILED_CHECK = (AssertionError, pytest.fail.Exception)


def insist_on_warnings() -> None:
    """Make errors of Python's own warnings that a check came to nothing, ahead of the suite's filters."""
    warnings.filterwarnings("error", "coroutine .* was never awaited", RuntimeWarning)
    warnings.filterwarnings("error", "It is deprecated to return a value", DeprecationWarning)


class Background:
    def __init__(self, root: Path, current: Callable[[], list[Outcome]]) -> None:
        """`current` gives the outcomes to blame for what happens now."""
        self.root = root
        self.current = current
        self.owners: dict[threading.Thread, list[Outcome]] = {}
        self.unread: dict[Future[Any], tuple[BaseException, list[Outcome]]] = {}
        self.processes: dict[BaseProcess, list[Outcome]] = {}

    def install(self) -> None:
        threading.excepthook = self._thread_failed
        sys.unraisablehook = self._unraisable
        _before(asyncio.BaseEventLoop, "default_exception_handler", self._task_failed)
        _before(Future, "set_exception", self._future_failed)
        for reader in ("result", "exception"):
            _after(Future, reader, lambda future: self.unread.pop(future, None))
        _before(socketserver.BaseServer, "handle_error", self._request_failed)
        _after(BaseProcess, "start", lambda process: self.processes.setdefault(process, self.current()))
        for ending in ("exitcode", "close"):
            _after(BaseProcess, ending, lambda process: self.processes.pop(process, None))

    def settle(self) -> None:
        """End the current outcome's turn. A thread that it leaves running stays its own."""
        gc.collect()
        for thread in threading.enumerate():
            if thread is not threading.main_thread():
                self.owners.setdefault(thread, self.current())
        while self.unread:
            error, owners = self.unread.popitem()[1]
            self._blame(owners, "In a future whose result was never read: ", error)
        for process, owners in list(self.processes.items()):
            if (code := process.exitcode) is None:
                self.processes[process] = owners
            elif code > 0:
                reason = f"{process.name} exited {code}, and the test did not look at its exit code"
                for outcome in owners:
                    outcome.add(Problem(outcome.name, True, reason))

    def wait(self) -> None:
        """Python would wait for a thread that is no daemon. One that is still in a test's code has not held."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for thread, owners in list(self.owners.items()):
            if not thread.daemon and self._in_own_code(thread):
                while self._in_own_code(thread) and time.monotonic() < deadline:
                    thread.join(0.02)
                # It may be on its way to the hook, with an exception.
                thread.join(0.1)
                if self._in_own_code(thread):
                    for outcome in owners:
                        outcome.add(Problem(outcome.name, False, f"The thread {thread.name} never finished"))
        self.settle()

    def _in_own_code(self, thread: threading.Thread) -> bool:
        frame = sys._current_frames().get(thread.ident or 0)
        if not (frame and thread.is_alive()):
            return False
        timed = getattr(getattr(thread, "function", None), "__code__", None)
        return any(map(self._is_own, [timed, *(outer.f_code for outer, _ in traceback.walk_stack(frame))]))

    def _is_own(self, code: CodeType | None) -> bool:
        return code is not None and code.co_filename.startswith(f"{self.root}{os.sep}")

    def _thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        error = failure.exc_value
        if error and not (isinstance(error, SystemExit) and not error.code):
            owners = self.owners.get(threading.current_thread()) or self.current()
            self._blame(owners, "In a thread: ", error)

    def _unraisable(self, failure: sys.UnraisableHookArgs) -> None:
        error = failure.exc_value or failure.exc_type()
        if isinstance(error, RuntimeWarning) and "never awaited" in str(error):
            for outcome in self.current():
                outcome.add(Problem(outcome.name, False, f"The {error}"))
        else:
            self._blame(self.current(), "Where Python could not raise it: ", error)

    def _task_failed(self, _: object, context: dict[str, Any]) -> None:
        # Libraries leave errors of their own behind when a connection closes.
        error = context.get("exception")
        if error and any(self._is_own(frame.f_code) for frame, _ in traceback.walk_tb(error.__traceback__)):
            self._blame(self.current(), "In a task that nothing awaited: ", error)

    def _request_failed(self, *_: object) -> None:
        error = sys.exc_info()[1]
        if isinstance(error, _FAILED_CHECK):
            self._blame(self.current(), "In a server's handler: ", error)

    def _future_failed(self, future: Future[Any], error: BaseException | None) -> None:
        # Other errors may be what the test expects of all but the first future that it reads.
        if isinstance(error, _FAILED_CHECK):
            self.unread[future] = error, self.current()

    def _blame(self, owners: list[Outcome], prefix: str, error: BaseException) -> None:
        for outcome in owners:
            outcome.add(Problem.raised(self.root, outcome.name, error, prefix))


def _before(owner: type, name: str, observe: Callable[..., object]) -> None:
    method = getattr(owner, name)

    def observed(*arguments: Any, **named: Any) -> Any:
        observe(*arguments, *named.values())
        return method(*arguments, **named)

    setattr(owner, name, observed)


def _after(owner: type, name: str, observe: Callable[[Any], object]) -> None:
    member = getattr(owner, name)
    method: Any = member.fget if isinstance(member, property) else member

    def observed(self: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return method(self, *arguments, **named)
        finally:
            observe(self)

    setattr(owner, name, property(observed) if isinstance(member, property) else observed)
