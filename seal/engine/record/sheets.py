"""A finished run's verdicts as one mark a promise: the form that stays quick for thousands of them."""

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
class Roster:
    """The promises of a run, sorted. Runs of the same promises share one."""

    slugs: Sequence[str]
    places: Mapping[str, int]

    @classmethod
    def of(cls, slugs: Sequence[str]) -> "Roster":
        return cls(slugs, {slug: place for place, slug in enumerate(slugs)})


@dataclass(frozen=True, slots=True)
class Sheet:
    roster: Roster
    marks: str

    def mark(self, slug: str) -> str:
        place = self.roster.places.get(slug)
        return ABSENT if place is None else self.marks[place]

    def having(self, marks: str) -> tuple[str, ...]:
        """The promises that have any of `marks`."""
        return tuple(self.roster.slugs[found.start()] for found in re.finditer(f"[{marks}]", self.marks))


def strips(sheets: Sequence[Sheet], slugs: Iterable[str]) -> dict[str, str]:
    """For each promise, its mark in each of `sheets`, in their order."""
    parts: dict[str, list[str]] = {slug: [] for slug in slugs}
    for roster, alike in groupby(sheets, key=lambda sheet: sheet.roster):
        rows = [sheet.marks for sheet in alike]
        grid, width, absent = "".join(rows), len(roster.slugs), ABSENT * len(rows)
        for slug, strip in parts.items():
            place = roster.places.get(slug)
            strip.append(absent if place is None else grid[place::width])
    return {slug: "".join(strip) for slug, strip in parts.items()}
