"""Turns the events of Seal's own programs into verdicts, logs and JUnit, wherever the programs run.

An event is JSON among a program's output, in pieces that a pipe takes whole: each is a newline, `_MARK`,
`+` if more follows or else `.`, the piece and a newline. Other output is that of the outcome last begun.
"""

import base64
import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from seal.common.text import printable
from seal.engine.runners.interface import (
    MAX_FILE_BYTES,
    MAX_GROUP_BYTES,
    Concluded,
    Evidence,
    Log,
    Messages,
    Remark,
)
from seal.engine.verdicts import Verdict

_MARK = b"\x1eseal"
Problem = dict[str, Any]
"""A `test` that `failed`, or else proved nothing, with a `reason` and a `detail`."""


class Progress:
    """What one start of a runner has said so far."""

    def __init__(self, names: Sequence[str]) -> None:
        self.concluded: dict[str, Concluded] = {}
        self.under_way: list[str] = []
        self.done, self.last_verdict, self.log = False, time.time(), Log()
        self._names, self._logs = names, defaultdict[str, Log](Log)
        self._pieces, self._newline, self._attached = bytearray(), b"", 0

    def feed(self, line: bytes) -> Messages:
        if not line.startswith(_MARK):
            # Its newline is held back, since that may be the one that opens a piece.
            text = line.removesuffix(b"\n")
            (self._logs[self.under_way[-1]] if self.under_way else self.log).add(self._newline + text)
            self._newline = line[len(text) :]
            return
        self._newline = b""
        self._pieces += line[len(_MARK) + 1 : -1]
        if line.startswith(b".", len(_MARK)):
            event, self._pieces = self._pieces, bytearray()
            try:
                yield from self._take(**json.loads(event))
            except (ValueError, TypeError, KeyError):
                yield Remark("The runner's report of a test was garbled.", fails_the_run=True)

    def conclude(self, name: str, verdict: Verdict, reason: str | None, at: float) -> Concluded:
        started = self.concluded[name].started if name in self.concluded else self.last_verdict
        self.concluded[name], self.last_verdict = Concluded(name, verdict, reason, started, at), at
        return self.concluded[name]

    def log_of(self, name: str, opening: str = "") -> Evidence:
        output = self._logs[name].content().decode(errors="replace")
        return Evidence(name, "log.txt", _plain(opening + output).encode())

    def _take(self, event: str, at: float, outcome: str = "", **fields: Any) -> Messages:
        others = [name for name in self.under_way if name != outcome]
        match event:
            case "begin":
                self.under_way = [*others, outcome]
            case "log":
                self._logs[outcome].add(fields["text"].encode(errors="replace"))
            case "leave":  # It has only loaded, so the next crash is not its own.
                self.under_way = others
            case "end" if outcome in self._names:  # It comes again if a late problem takes a verdict back.
                self.under_way = others
                yield from self._attach(outcome, fields.pop("attachments", []))
                yield from self._end(outcome, at, **fields)
            case "exit" if not (self.under_way or self.concluded):  # Before any outcome, it fails them all.
                for name in self._names:
                    yield from self._end(name, at, {}, **fields)
                self.done = True
            case "done":
                self.done = True

    def _attach(self, name: str, attachments: list[tuple[str, str]]) -> Messages:
        taken = ["log.txt", "junit.xml", "reason.txt", "passed"]
        for title, encoded in attachments:
            stem, ending = os.path.splitext(re.sub(r"[^\w.-]+", "-", title, flags=re.ASCII)[-100:])
            files = (stem + (f"-{n}" if n > 1 else "") + ending for n in range(1, len(taken) + 2))
            file, data = next(file for file in files if file not in taken), base64.b64decode(encoded)
            taken.append(file)
            self._attached += len(data)
            if len(data) > MAX_FILE_BYTES or self._attached > MAX_GROUP_BYTES:
                yield Remark(
                    f"{name}/{file} was left out: a file may be 64 MiB at most, and a group's 1 GiB."
                )
            else:
                yield Evidence(name, file, data)

    def _end(
        self, name: str, at: float, seconds: dict[str, float], problems: list[Problem], warnings: str = ""
    ) -> Messages:
        if not (problems or seconds):
            reason = f"No test was collected in {name}"
            problems = [{"test": name, "failed": False, "reason": reason, "detail": ""}]
        problems.sort(key=lambda problem: not problem["failed"])
        entry = "{0} {test}\n{reason}\n\n{detail}".format
        parts = [entry("FAILED" if p["failed"] else "NO VERDICT", **p) for p in problems] or [
            f"PASSED {name}"
        ]
        parts += [f"Warnings:\n{warnings}"] if warnings else []
        yield self.log_of(name, "".join(f"{part.strip()}\n\n" for part in parts) + "Output:\n")
        yield Evidence(name, "junit.xml", _junit(name, seconds, problems))
        verdict = Verdict.PASS if not problems else Verdict.FAIL if problems[0]["failed"] else Verdict.NONE
        yield self.conclude(name, verdict, problems[0]["reason"] if problems else None, at)


def _junit(name: str, seconds: dict[str, float], problems: list[Problem]) -> bytes:
    from xml.etree import ElementTree

    worst = {problem["test"]: problem for problem in reversed(problems)}
    tests = dict.fromkeys([*seconds, *worst])
    failures = sum(problem["failed"] for problem in worst.values())
    counts = {"tests": len(tests), "failures": failures, "skipped": len(worst) - failures}
    suite = ElementTree.Element("testsuite", {key: str(n) for key, n in counts.items()}, name=name)
    for test in tests:
        took = f"{seconds.get(test, 0):.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=_plain(test), time=took)
        if problem := worst.get(test):
            tag = "failure" if problem["failed"] else "skipped"
            ElementTree.SubElement(case, tag, message=_plain(problem["reason"])).text = _plain(
                problem["detail"]
            )
    return f"<testsuites>{ElementTree.tostring(suite, 'unicode')}</testsuites>\n".encode()


def _plain(text: str) -> str:
    """Fit for a terminal, and for XML."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
