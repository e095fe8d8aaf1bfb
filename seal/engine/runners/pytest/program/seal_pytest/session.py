"""The plugin that decides what is collected, in which order it runs, and whose fault a problem is."""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from .background import Background, insist_on_warnings
from .protocol import Once
from .reporting import Outcome, Problem, emit
from .sources import unmade_checks


class Imports:
    """An outcome's own modules, importable only while it is current, so that outcomes may share names."""

    def __init__(self, directory: Path) -> None:
        self.prefix = f"{directory}{os.sep}"
        self.path = [str(directory)]
        self.modules: dict[str, ModuleType] = {}

    def enter(self) -> None:
        self.modules_before = set(sys.modules)
        self.path_before = set(sys.path)
        sys.modules.update(self.modules)
        sys.path[:0] = self.path

    def leave(self) -> None:
        added = sys.modules.keys() - self.modules_before
        own = [name for name in added if self._owns(sys.modules[name])]
        self.modules = {name: sys.modules.pop(name) for name in own}
        self.path = [entry for entry in sys.path if entry not in self.path_before]
        sys.path[:] = [entry for entry in sys.path if entry in self.path_before]

    def _owns(self, module: ModuleType) -> bool:
        spec = getattr(module, "__spec__", None)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return any(f"{place}{os.sep}".startswith(self.prefix) for place in places)


class Session:
    def __init__(self, root: Path, outcomes: list[Outcome]) -> None:
        self.root = root
        self.outcomes = {outcome.name: outcome for outcome in outcomes}
        self.epics = {name.partition("/")[0] for name in self.outcomes}
        self.imports = {name: Imports(root / name) for name in self.outcomes}
        self.collected: dict[str, list[pytest.Item]] = {name: [] for name in self.outcomes}
        self.current: Outcome | None = None
        self.stopped_by = ""
        self.shared = list(outcomes)
        self.background = Background(root, self.to_blame)
        self.background.install()

    def pytest_sessionstart(self) -> None:
        # pytest's own report keeps the stream it was given; tests get the real ones.
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        faulthandler.enable(2)
        faulthandler.register(signal.SIGTERM, 2, chain=True)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.stopped_by = "".join(traceback.format_exception(excinfo.type, excinfo.value, excinfo.tb))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, Any, None]:
        name = self._name(collection_path)
        wanted = name in self.outcomes or name in self.epics
        (yield).force_result(not wanted or collection_path.name.startswith((".", "__pycache__")))

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._turn_to(self.outcomes.get(self._name(collector.path)))
        insist_on_warnings()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not report.passed:
            for name, outcome in self.outcomes.items():
                if outcome is self.current or (self.root / name).is_relative_to(collector.path):
                    outcome.note(report)
        elif isinstance(collector, pytest.Class) and not report.result and self.current:
            methods = (
                getattr(collector.obj, name, None) for name in dir(collector.obj) if name[:5] == "test_"
            )
            if any(map(callable, methods)) and getattr(collector.obj, "__test__", True):
                reason = f"{collector.nodeid} was not collected: a test class may have no constructor"
                self.current.add(Problem(collector.nodeid, False, reason))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        said = warning_message
        text = warnings.formatwarning(said.message, said.category, said.filename, said.lineno)
        # Those of the collection arrive together, at its end.
        owner = self.current or self.outcomes.get(self._name(Path(said.filename)))
        for outcome in [owner] if owner else self.outcomes.values():
            outcome.warnings.append(text.replace(f"{self.root}/", ""))

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected.get(self._name(item.path), []).append(item)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self) -> Generator[None, object, None]:
        self._turn_to(None)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        session.config.pluginmanager.register(Once(lambda problem: self.to_blame()[0].add(problem)))
        # Each outcome ends with a garbage collection, which need not look at all that has been imported.
        gc.freeze()
        place = {item: index for index, item in enumerate(session.items)}
        selected = {
            name: sorted(filter(place.__contains__, items), key=place.__getitem__)
            for name, items in self.collected.items()
        }
        queue = [item for items in selected.values() for item in items]
        following = dict(zip(queue, queue[1:]))  # noqa: B905, RUF007 (for Python 3.9)
        for name, outcome in self.outcomes.items():
            self._turn_to(outcome)
            for item in selected[name]:
                print(f"RUN {item.nodeid}")
                session.config.hook.pytest_runtest_protocol(item=item, nextitem=following.get(item))
            for item in self.collected[name]:
                if item.nodeid not in outcome.seconds:
                    why = "did not run" if item in place else "was deselected"
                    outcome.add(Problem(item.nodeid, False, f"{item.nodeid} {why}"))
            if not outcome.problems:
                outcome.problems += unmade_checks(self.root, name, self.collected[name])
            self.background.settle()
            outcome.finish()
        self.shared = self.shared[-1:]
        self._turn_to(None)
        self.background.wait()
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.current:
            self.current.note(report)

    def to_blame(self) -> list[Outcome]:
        """Outside any outcome, all answer for the group's set-up, and the last for its teardown."""
        return [self.current] if self.current else self.shared

    def _name(self, path: Path) -> str:
        """The `<epic>/<outcome>` that `path` is in."""
        return "/".join(path.parts[len(self.root.parts) :][:2])

    def _turn_to(self, outcome: Outcome | None) -> None:
        """From here on, output, imports and the blame for a crash are this outcome's."""
        if outcome is self.current:
            return
        if self.current:
            self.imports[self.current.name].leave()
            emit("leave", outcome=self.current.name)
        self.current = outcome
        if outcome:
            outcome.begin()
            self.imports[outcome.name].enter()
