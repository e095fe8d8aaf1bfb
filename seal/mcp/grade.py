"""Turns verdicts into a letter."""

from collections.abc import Collection
from dataclasses import dataclass

from seal.mcp.checks.base import CheckResult
from seal.mcp.settings import Letter

POINTS = {"pass": 1.0, "partial": 0.5, "fail": 0.0}
FLOORS: dict[Letter, int] = {"A": 90, "B": 75, "C": 60, "D": 45, "F": 0}
# One failed check keeps the grade below the default gate, whatever the average.
CAP_OF_A_FAILURE: Letter = "C"
CAP_OF_A_CRITICAL_FAILURE: Letter = "D"


@dataclass(frozen=True)
class Grade:
    letter: Letter
    score: float
    capped: bool
    complete: bool

    def __str__(self) -> str:
        return self.letter + ("" if self.complete else "*")

    def meets(self, gate: Letter) -> bool:
        return FLOORS[self.letter] >= FLOORS[gate]


def grade(results: Collection[CheckResult]) -> Grade | None:
    """None when nothing was scored."""
    points = [POINTS[result.verdict] for result in results if result.verdict in POINTS]
    if not points:
        return None
    score = 100 * sum(points) / len(points)
    letter = next(letter for letter, floor in FLOORS.items() if score >= floor)
    caps = [
        CAP_OF_A_CRITICAL_FAILURE if result.is_critical else CAP_OF_A_FAILURE
        for result in results
        if result.verdict == "fail"
    ]
    lowest = min([letter, *caps], key=FLOORS.__getitem__)
    return Grade(lowest, round(score, 1), lowest != letter, len(points) == len(results))
