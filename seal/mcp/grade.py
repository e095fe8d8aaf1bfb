"""Turns verdicts into a letter."""

from collections.abc import Collection
from dataclasses import dataclass

from seal.mcp.checks.base import Finding
from seal.mcp.settings import Letter

POINTS = {"pass": 1.0, "partial": 0.5, "fail": 0.0}
FLOORS: dict[Letter, int] = {"A": 90, "B": 75, "C": 60, "D": 45, "F": 0}
# A failed check is never averaged away: it keeps the grade below the default gate.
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


def grade(findings: Collection[Finding]) -> Grade | None:
    """None when nothing was scored."""
    points = [POINTS[finding.verdict] for finding in findings if finding.verdict in POINTS]
    if not points:
        return None
    score = 100 * sum(points) / len(points)
    letter = next(letter for letter, floor in FLOORS.items() if score >= floor)
    caps = [
        CAP_OF_A_CRITICAL_FAILURE if finding.is_critical else CAP_OF_A_FAILURE
        for finding in findings
        if finding.verdict == "fail"
    ]
    lowest = min([letter, *caps], key=FLOORS.__getitem__)
    return Grade(lowest, round(score, 1), lowest != letter, len(points) == len(findings))
