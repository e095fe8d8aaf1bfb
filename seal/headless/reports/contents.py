"""What every format of a report says, so that no two of them can disagree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from seal.engine.explain.explainer import Explainer
from seal.engine.explain.packet import Explanation
from seal.engine.history.loop import Loop
from seal.engine.tree.model import Outcome, Tree
from seal.engine.verdicts import Report, Result, State
from seal.headless.verdicts import SCOPES, full_label

MOST_EXPLAINED = 100
"""When more fail than this they share a cause, and the rest are listed with their reasons alone."""

Standing = Literal["red", "stale", "quarantined", "untested", "held"]
HEADINGS: dict[Standing, str] = {
    "red": "Not seen to hold",
    "stale": "Passed for other code",
    "quarantined": "In quarantine",
    "untested": "No test yet",
    "held": "Held",
}
_STANDINGS: dict[State, Standing] = {
    "passed": "held",
    "stale": "stale",
    "quarantined": "quarantined",
    "no test yet": "untested",
}


@dataclass(frozen=True, slots=True)
class Entry:
    result: Result
    outcome: Outcome | None
    """None for a merged result whose promise is not in this tree."""
    standing: Standing
    explanation: Explanation | None

    @property
    def headline(self) -> str:
        return self.outcome.headline if self.outcome else ""

    @property
    def label(self) -> str:
        return full_label(self.result)

    @property
    def reason(self) -> str:
        if self.standing == "quarantined" and self.outcome:
            return self.outcome.quarantine or ""
        return self.explanation.reason if self.explanation else self.result.reason or ""


class Contents:
    def __init__(self, tree: Tree, report: Report) -> None:
        self.tree = tree
        self.report = report
        self._explainer = Explainer(tree)

    @property
    def title(self) -> str:
        results = self.report.results
        if failing := sum(result.fails_the_run for result in results):
            return f"Red: {failing} of {len(results)} promise(s) were not seen to hold"
        if not self.report.green:
            return "Red: these results cannot be trusted"
        word = "Green" if self.report.shows_green else "No verdict on the suite"
        return f"{word}: {sum(result.held for result in results)} of {len(results)} promise(s) held"

    @property
    def notes(self) -> list[str]:
        return [SCOPES[self.report.scope], *self.report.notes]

    @property
    def loop(self) -> Loop | None:
        return None if self.report.scope == "merge" else self._explainer.loop

    @cached_property
    def entries(self) -> list[Entry]:
        """Red first. Among the red, those that ran come before those that did not."""
        order = list(HEADINGS)
        results = sorted(self.report.results, key=lambda r: (order.index(_standing(r)), r.location is None))
        entries, explained = [], 0
        for result in results:
            outcome, explanation = self.tree.outcomes.get(result.slug), None
            if outcome and result.verdict.failed and result.location and explained < MOST_EXPLAINED:
                explanation, explained = self._explainer.explain(outcome, result), explained + 1
            entries.append(Entry(result, outcome, _standing(result), explanation))
        return entries


def _standing(result: Result) -> Standing:
    return _STANDINGS.get(result.state, "red")
