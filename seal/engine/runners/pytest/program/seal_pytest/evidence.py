"""What one outcome leaves in the results directory."""

from __future__ import annotations

import os
import re
import shutil
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

_CONTROL = re.compile("\x1b\\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_PLACE = re.compile(r'^(?:E? *[Ff]ile "?)?([^\s"/.][^\n":]*\.py)(?::|"?, line )(\d+)', re.MULTILINE)
_CAUSE = re.compile(
    r"^(?:E +)?([\w.]*(?:Error|Exception): .*|assert .*|fixture '.*|.*\berror: .*)", re.MULTILINE
)


@dataclass(frozen=True)
class Problem:
    """Why an outcome does not pass: a failure, or else a test that proved nothing."""

    test: str
    failed: bool
    reason: str
    detail: str = ""

    @classmethod
    def failure(cls, root: Path, test: str, text: str, prefix: str = "", message: str = "") -> Problem:
        text = text.replace(f"{root}/", "")
        causes = _CAUSE.findall(text) or text.strip().splitlines()[-1:]
        reason = prefix + (message or "".join(causes[-1:]) or "no test ran").splitlines()[0]
        places = [(file, int(line)) for file, line in _PLACE.findall(text) if os.path.isfile(root / file)]
        if not places:
            return cls(test, True, reason, text)
        file, line = places[-1]
        source = enumerate((root / file).read_text("utf-8-sig", "replace").split("\n"), 1)
        excerpt = [f"{' >'[n == line]} {n:4} | {code}" for n, code in source if -5 <= n - line <= 2]
        return cls(test, True, f"{reason} ({file}:{line})", "\n".join([*excerpt, "", text]))

    @classmethod
    def raised(cls, root: Path, test: str, error: BaseException, prefix: str) -> Problem:
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        return cls.failure(root, test, text, prefix, f"{type(error).__name__}: {error}")


class Outcome:
    def __init__(self, name: str, root: Path, results: Path) -> None:
        self.name = name
        self.root = root
        self.directory = results / name
        self.problems: list[Problem] = []
        self.seconds: dict[str, float] = {}
        self.earlier_output = b""
        self.warnings: list[str] = []
        self.finished = False
        self._output = ""
        self._lock = threading.RLock()

    def start(self) -> int:
        """Show that this outcome is under way. Returns its log's descriptor."""
        self.directory.mkdir(parents=True, exist_ok=True)
        self.log = os.open(self.directory / "log.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        os.write(self.log, self.earlier_output)
        return self.log

    def leave(self) -> None:
        """An outcome that has only loaded gives its directory back: the next crash is not its own."""
        os.close(self.log)
        if not self.finished:
            self.earlier_output = (self.directory / "log.txt").read_bytes()
            shutil.rmtree(self.directory)

    def note(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        test = report.nodeid or self.name
        if isinstance(report, pytest.TestReport) and (report.when == "call" or not report.passed):
            self.seconds[test] = self.seconds.get(test, 0) + report.duration
        if report.failed:
            prefix = {"call": "", "collect": "Did not load: "}.get(str(report.when), f"In {report.when}: ")
            message = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            text = "\n".join([report.longreprtext, *(f"{title}:\n{body}" for title, body in report.sections)])
            message = "" if report.when == "collect" else message.strip()
            self.problems.append(Problem.failure(self.root, test, text, prefix, message))
        elif hasattr(report, "wasxfail"):
            self.problems.append(Problem(test, False, f"{test} is expected to fail (xfail)"))
        elif not report.passed:
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.outcome
            self.problems.append(Problem(test, False, f"{test} was skipped: {why.removeprefix('Skipped: ')}"))

    def add(self, problem: Problem) -> None:
        """A problem from any thread, at any time: one that comes late takes a verdict back."""
        with self._lock:
            self.problems.append(problem)
            if self.finished:
                self._conclude()

    def finish(self) -> None:
        with self._lock:
            if not self.problems and not self.seconds:
                self.problems.append(Problem(self.name, False, f"No test was collected in {self.name}"))
            self._output = (self.directory / "log.txt").read_text("utf-8", "replace")
            self.finished = True
            self._conclude()

    def _conclude(self) -> None:
        problems = sorted(self.problems, key=lambda problem: not problem.failed)
        entries = [
            f"{'FAILED' if p.failed else 'NO VERDICT'} {p.test}\n{p.reason}\n\n{p.detail}".strip()
            for p in problems
        ] or [f"PASSED {self.name}"]
        if self.warnings:
            entries.append("Warnings:\n" + "".join(dict.fromkeys(self.warnings)).rstrip())
        self._write("log.txt", "\n\n".join([*entries, f"Output:\n{self._output}"]))
        self._write("junit.xml", self._junit(problems))
        if problems:
            self._write("reason.txt", " ".join(problems[0].reason.split()) + "\n")
        self._write("passed", "1" if not problems else "0" if problems[0].failed else "none")

    def _junit(self, problems: list[Problem]) -> str:
        # A test's first problem is its gravest.
        by_test = {problem.test: problem for problem in reversed(problems)}
        tests = dict.fromkeys([*self.seconds, *by_test])
        failures = sum(problem.failed for problem in by_test.values())
        counts = {"tests": len(tests), "failures": failures, "skipped": len(by_test) - failures}
        suite = ElementTree.Element("testsuite", {key: str(n) for key, n in counts.items()}, name=self.name)
        for test in tests:
            time = f"{self.seconds.get(test, 0):.3f}"
            case = ElementTree.SubElement(suite, "testcase", classname=self.name, name=test, time=time)
            if problem := by_test.get(test):
                tag = "failure" if problem.failed else "skipped"
                ElementTree.SubElement(case, tag, message=problem.reason).text = problem.detail
        return f"<testsuites>{ElementTree.tostring(suite, 'unicode')}</testsuites>\n"

    def _write(self, name: str, text: str) -> None:
        """Replace the file whole, so that no reader sees half of it."""
        draft = self.directory / ".draft"
        draft.write_text(_CONTROL.sub("", text), "utf-8")
        draft.replace(self.directory / name)
