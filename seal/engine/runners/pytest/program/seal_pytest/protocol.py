"""Runs each test once, and sees for itself how the test function ended."""

from __future__ import annotations

import functools
import inspect
import reprlib
import types
import unittest
from collections.abc import Callable, Generator
from typing import Any, Literal

import pytest

from .background import insist_on_warnings
from .reporting import Problem


class Witness:
    """Stands between pytest and a test function, where no plugin or warning filter can hide how it ended."""

    def __init__(self) -> None:
        self.called = False
        self.returned: object = None
        self.raised: pytest.ExceptionInfo[BaseException] | None = None

    def watch(self, item: pytest.Item) -> None:
        test: Any = item.obj if isinstance(item, pytest.Function) else None
        function = getattr(test, "__func__", test)
        awaits = inspect.iscoroutinefunction(function)
        # Hypothesis keeps settings on its function, and unittest looks its coroutines up by name.
        if (
            not (isinstance(item, pytest.Function) and inspect.isfunction(function))
            or hasattr(function, "hypothesis")
            or inspect.isasyncgenfunction(function)
            or (awaits and isinstance(item.instance, unittest.TestCase))
        ):
            self.called = True
            return

        def plain(*arguments: Any, **fixtures: Any) -> Any:
            __tracebackhide__ = True
            with self:
                self.returned = function(*arguments, **fixtures)
            return self.returned if inspect.isawaitable(self.returned) else None

        async def awaiting(*arguments: Any, **fixtures: Any) -> None:
            __tracebackhide__ = True
            with self:
                self.returned = await function(*arguments, **fixtures)

        watched = functools.wraps(function)(awaiting if awaits else plain)
        item.obj = types.MethodType(watched, test.__self__) if inspect.ismethod(test) else watched

    def __enter__(self) -> None:
        self.called = True

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if error is not None:
            self.raised = self.raised or pytest.ExceptionInfo.from_exc_info((kind, error, trace))

    def problem(self, test: str) -> Problem | None:
        """What is wrong with a test that pytest has passed."""
        if not self.called:
            return Problem(test, False, f"{test} was never called")
        # An awaitable is a plugin's to run, and shows up as never awaited if none does.
        if self.returned is None or inspect.isawaitable(self.returned):
            return None
        reason = f"{test} returned {reprlib.repr(self.returned)}, which pytest ignores: use `assert`"
        return Problem(test, self.returned is False, reason)


class Once:
    """Registered after every other plugin, so that none can retry a test or report a failed one as passed."""

    def __init__(self, blame: Callable[[Problem], None]) -> None:
        self.blame = blame
        self.witness = Witness()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        hooks = item.ihook
        hooks.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        ready = _phase(item, "setup", lambda: hooks.pytest_runtest_setup(item=item))
        if ready and not item.config.getoption("setuponly", False):
            self.witness.watch(item)
            passed = _phase(item, "call", lambda: hooks.pytest_runtest_call(item=item))
            if passed and (problem := self.witness.problem(item.nodeid)):
                self.blame(problem)
        self.witness = Witness()
        _phase(item, "teardown", lambda: hooks.pytest_runtest_teardown(item=item, nextitem=nextitem))
        # What a fixture's finalizer has to say is said while its outcome is still the current one.
        getattr(item, "funcargs", {}).clear()
        hooks.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        raised = call.excinfo
        report = (yield).get_result()
        # unittest's failures only show up afterwards.
        raised = raised or call.excinfo or self.witness.raised
        if raised and not (report.failed or report.skipped):
            report.outcome, report.longrepr = "failed", item.repr_failure(raised)


def _phase(item: pytest.Item, when: Literal["setup", "call", "teardown"], run: Callable[[], Any]) -> bool:
    insist_on_warnings()
    call = pytest.CallInfo.from_call(run, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
    report = item.ihook.pytest_runtest_makereport(item=item, call=call)
    item.ihook.pytest_runtest_logreport(report=report)
    return bool(report.passed)
