"""One pytest session for a whole group."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from .reporting import Outcome, Problem, emit
from .session import Session


class Conveniences:
    """What a translation may rely on, in a run and under the debugger alike."""

    @pytest.fixture(scope="session")
    def base_url(self) -> str:
        """The address of the application."""
        return os.environ["SEAL_BASE_URL"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        pytest.register_assert_rewrite("helpers")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, None]:
        # The last three are pytest-xdist's.
        vars(config.option).update(maxfail=0, numprocesses=0, dist="no", tx=[])
        config.addinivalue_line("python_files", "test_*.py")
        config.addinivalue_line("python_files", "*_test.py")
        config.addinivalue_line("python_classes", "Test")
        config.addinivalue_line("python_functions", "test")
        yield


def run(root: Path, options: list[str], names: list[str]) -> int:
    session = Session(root, [Outcome(name, root) for name in names])
    # Output goes straight to Seal, so that a crash does not take it along.
    options = [*options, "--capture=no", "--color=no", "--tb=short", "--disable-warnings", str(root)]
    # It also sees the failures of threads and finalizers itself, which these two would make warnings of.
    options += ["-p", "no:threadexception", "-p", "no:unraisableexception"]
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            status = pytest.main(options, plugins=[Conveniences(), session])
        except Exception as error:
            status = pytest.ExitCode.INTERNAL_ERROR
            for outcome in session.to_blame():
                outcome.add(Problem.raised(root, "pytest", error, "Outside a test: "))
    if session.current:
        # pytest.exit(), or an interrupt. The outcome stays open, so it alone takes the blame.
        print(said.getvalue()[-4000:])
        return 1
    text = session.stopped_by or said.getvalue()
    *_, last = outcomes = session.outcomes.values()
    if status and last.finished and not any(outcome.problems for outcome in outcomes):
        message = f"pytest exited {int(status)} though every test had passed"
        last.add(Problem.failure(root, "pytest", text, message=message))
    for outcome in outcomes:
        if not outcome.finished:
            outcome.add(Problem.failure(root, "pytest", text, "The group's set-up failed: "))
            outcome.finish()
    emit("done")
    return 0


def main(arguments: list[str]) -> int:
    root = Path.cwd()
    sys.path[0] = str(root)
    # pytest-base-url, if it is installed, replaces the fixture with one that reads this.
    os.environ["PYTEST_BASE_URL"] = os.environ.get("SEAL_BASE_URL", "")
    options = [f"--rootdir={root}", f"--confcutdir={root}"]
    if arguments[0] == "--seal-debug":
        sys.path.insert(0, str(root / arguments[1]))
        return pytest.main([*options, *arguments[1:]], plugins=[Conveniences()])
    split = len(arguments) - 1 - arguments[::-1].index("--")
    status = run(root, [*arguments[:split], *options], arguments[split + 1 :])
    # A thread that a test left running must not keep the runner alive.
    os._exit(status)


sys.exit(main(sys.argv[1:]))
