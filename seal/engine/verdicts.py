"""Verdicts, and the one rule that turns them into green or red."""

import os
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, get_args


class Verdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    NONE = "no verdict"
    UNTRANSLATED = "no test yet"

    @property
    def failed(self) -> bool:
        return self in (Verdict.FAIL, Verdict.NONE)

    def worse(self, other: "Verdict") -> "Verdict":
        """Of two answers about one test, the one that stands: a failure is never outvoted."""
        return max(self, other, key=(Verdict.PASS, Verdict.NONE, Verdict.FAIL).index)


PASSED_FILE = "passed"
STAMP_FILE = "stamp.json"


def verdict_in(passed: bytes) -> Verdict:
    """What the content of a `passed` file says."""
    return {b"1": Verdict.PASS, b"0": Verdict.FAIL}.get(passed.strip(), Verdict.NONE)


State = Literal["passed", "failed", "no verdict", "stale", "quarantined", "no test yet"]


@dataclass(frozen=True, slots=True)
class Result:
    """One promise's result: what a run gives, a stamp stores, the record remembers and a report shows."""

    slug: str
    verdict: Verdict
    quarantined: bool = False
    reason: str | None = None
    confirmed: bool | None = None
    changed: tuple[str, ...] = ()
    """The application's files that changed since this verdict. Only a `PASS` is stale for it."""
    stamped: bool = True
    test: str | None = None
    """The digest of the test that gave this verdict."""
    application: str | None = None
    """The digest of the code that it ran on."""
    run: str | None = None
    started: float | None = None
    seconds: float | None = None
    location: str | None = None
    """The directory of its evidence."""

    @property
    def stale(self) -> bool:
        return self.verdict is Verdict.PASS and bool(self.changed)

    @property
    def red(self) -> bool:
        return self.verdict.failed and not self.quarantined

    @property
    def fails_the_run(self) -> bool:
        return self.red or (self.stale and not self.quarantined)

    @property
    def held(self) -> bool:
        return self.verdict is Verdict.PASS and not self.stale and not self.quarantined

    @property
    def state(self) -> State:
        """The one state under which it is counted."""
        if self.verdict is Verdict.UNTRANSLATED:
            return "no test yet"
        if self.quarantined:
            return "quarantined"
        if self.verdict is Verdict.PASS:
            return "stale" if self.changed else "passed"
        return "failed" if self.verdict is Verdict.FAIL else "no verdict"

    @property
    def label(self) -> str:
        """The verdict with its qualifiers, such as `FAIL (confirmed)`."""
        qualifiers = {
            "confirmed": self.confirmed is True,
            "not confirmed": self.confirmed is False,
            "quarantined": self.quarantined,
            "stale": self.stale,
        }
        return " ".join([self.verdict, *(f"({word})" for word, applies in qualifiers.items() if applies)])

    def evidence(self) -> list[Path]:
        if self.location is None:
            return []
        found = (Path(parent, name) for parent, _, names in os.walk(self.location) for name in names)
        return sorted(path for path in found if path.name not in (PASSED_FILE, STAMP_FILE))


RunKind = Literal["round", "partial", "shard", "experiment"]


@dataclass(frozen=True, slots=True)
class Report:
    """The answer of a run, a reading or a merge."""

    scope: RunKind | Literal["reading", "merge"]
    results: list[Result]
    problems: list[str] = field(default_factory=list)
    """Why these results cannot be green, whatever they say."""
    notes: list[str] = field(default_factory=list)

    @property
    def green(self) -> bool:
        return not self.problems and not any(result.fails_the_run for result in self.results)

    @property
    def shows_green(self) -> bool:
        """A part of the suite, or one in which nothing held, exits 0 and yet says nothing good of the whole."""
        return self.green and self.scope not in ("shard", "partial") and any(r.held for r in self.results)

    def tally(self) -> dict[State, int]:
        """How many results are in each state. Empty states are left out."""
        counts = Counter(result.state for result in self.results)
        return {state: counts[state] for state in get_args(State) if counts[state]}
