"""Telling Seal what became of each outcome."""

from __future__ import annotations

import json
import os
import re
import select
import threading
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

import pytest

_PIPE, _PROCESS, _LOCK = os.dup(1), os.getpid(), threading.RLock()
_PIECE = 4000
_PLACE = re.compile(r'^(?:E? *[Ff]ile "?)?([^\s"/.][^\n":]*\.py)(?::|"?, line )(\d+)', re.MULTILINE)
_CAUSE = re.compile(
    r"^(?:E +)?([\w.]*(?:Error|Exception): .*|assert .*|fixture '.*|.*\berror: .*)", re.MULTILINE
)


def emit(event: str, **fields: object) -> None:
    text = json.dumps({"event": event, "at": time.time(), **fields}).encode()
    with _LOCK:
        for end in range(_PIECE, len(text) + _PIECE, _PIECE):
            # A test's child may have made the pipe non-blocking.
            select.select([], [_PIPE], [])
            piece = b"\n\x1eseal%b%b\n" % (b"+" if end < len(text) else b".", text[end - _PIECE : end])
            os.write(_PIPE, piece)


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
    def __init__(self, name: str, root: Path) -> None:
        self.name, self.root = name, root
        self.problems: list[Problem] = []
        self.seconds: dict[str, float] = {}
        self.warnings: list[str] = []
        self.finished = False

    def begin(self) -> None:
        for stream in (1, 2):
            os.dup2(_PIPE, stream)
        emit("begin", outcome=self.name)

    def note(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        test = report.nodeid or self.name
        if isinstance(report, pytest.TestReport) and (report.when == "call" or not report.passed):
            self.seconds[test] = self.seconds.get(test, 0) + report.duration
        if report.failed:
            prefix = {"call": "", "collect": "Did not load: "}.get(str(report.when), f"In {report.when}: ")
            message = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            text = "\n".join([report.longreprtext, *(f"{title}:\n{body}" for title, body in report.sections)])
            message = "" if report.when == "collect" else message.strip()
            self.add(Problem.failure(self.root, test, text, prefix, message))
        elif hasattr(report, "wasxfail"):
            self.add(Problem(test, False, f"{test} is expected to fail (xfail)"))
        elif not report.passed:
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.outcome
            self.add(Problem(test, False, f"{test} was skipped: {why.removeprefix('Skipped: ')}"))

    def add(self, problem: Problem) -> None:
        """A problem from any thread, at any time: one that comes late takes a verdict back."""
        self.problems.append(problem)
        # A forked child speaks through its exit code.
        if self.finished and os.getpid() == _PROCESS:
            self.finish()

    def finish(self) -> None:
        with _LOCK:
            self.finished = True
            problems, warnings = list(map(vars, self.problems)), "".join(dict.fromkeys(self.warnings))
            emit("end", outcome=self.name, seconds=self.seconds, problems=problems, warnings=warnings)
