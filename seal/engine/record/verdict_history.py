"""Finished runs' verdicts as one letter a promise, which stays quick to read for thousands of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from seal.engine.verdicts import Verdict

PASSED, FAILED, UNCONFIRMED, NO_VERDICT, ABSENT = "P", "F", "U", "N", " "
"""A quarantined promise has its mark in lowercase. `ABSENT` is one that the run did not hold."""
RED = FAILED + UNCONFIRMED + NO_VERDICT
FAILING = RED + RED.lower()


def mark_of(verdict: str, quarantined: bool, confirmed: bool | None) -> str:
    mark = PASSED if verdict == Verdict.PASS else NO_VERDICT
    if verdict == Verdict.FAIL:
        mark = FAILED if confirmed is None or confirmed else UNCONFIRMED
    return mark.lower() if quarantined else mark


@dataclass(frozen=True, slots=True, eq=False)
class SlugIndex:
    """The promises of a run, sorted. Runs of the same promises share one."""

    slugs: Sequence[str]
    places: Mapping[str, int]

    @classmethod
    def of(cls, slugs: Sequence[str]) -> "SlugIndex":
        return cls(slugs, {slug: place for place, slug in enumerate(slugs)})


@dataclass(frozen=True, slots=True)
class VerdictMarks:
    index: SlugIndex
    marks: str

    def mark(self, slug: str) -> str:
        place = self.index.places.get(slug)
        return ABSENT if place is None else self.marks[place]

    def having(self, marks: str) -> tuple[str, ...]:
        """The promises that have any of `marks`."""
        return tuple(self.index.slugs[found.start()] for found in re.finditer(f"[{marks}]", self.marks))


def strips(history: Sequence[VerdictMarks], slugs: Iterable[str]) -> dict[str, str]:
    """For each promise, its mark in each of `history`, in their order."""
    parts: dict[str, list[str]] = {slug: [] for slug in slugs}
    for index, alike in groupby(history, key=lambda verdicts: verdicts.index):
        rows = [verdicts.marks for verdicts in alike]
        grid, width, absent = "".join(rows), len(index.slugs), ABSENT * len(rows)
        for slug, strip in parts.items():
            place = index.places.get(slug)
            strip.append(absent if place is None else grid[place::width])
    return {slug: "".join(strip) for slug, strip in parts.items()}
