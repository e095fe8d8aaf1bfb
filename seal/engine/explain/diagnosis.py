"""Why a promise fails: which experiments to run, and what they add up to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["broken", "flaky", "order-dependent", "holds"]
Order = tuple[str, ...]

# A test that fails one time in three passes twelve in a row less than once in a hundred.
DEFAULT_RUNS = 12
_FIRST_ALONE = 3
_MOST_CULPRITS = 3


@dataclass(frozen=True, slots=True)
class Trial:
    """How the promise did straight after `after`, each time from a reset."""

    after: Order
    passed: int
    failed: int


@dataclass(frozen=True, slots=True)
class Diagnosis:
    kind: Kind
    trials: list[Trial]
    polluters: list[str] = field(default_factory=list)
    """It fails after these, and holds alone."""
    needs: list[str] = field(default_factory=list)
    """It holds only after these, and fails alone."""

    @property
    def summary(self) -> str:
        passed, failed = sum(t.passed for t in self.trials), sum(t.failed for t in self.trials)
        if self.polluters:
            return f"It holds alone, and fails after {' and '.join(self.polluters)}."
        if self.needs:
            return f"It fails alone, and holds only after {' and '.join(self.needs)}."
        if self.kind == "flaky":
            return f"The same run gave both answers: it passed {passed} time(s) and failed {failed}."
        every = f"all {passed + failed} times, alone and in the suite's order"
        return f"It {'failed' if self.kind == 'broken' else 'passed'} {every}."

    @property
    def next_step(self) -> str:
        if self.kind == "order-dependent":
            return "No fix to the application settles this. Have a code owner make each test own its data."
        return {
            "broken": "Fix the application. `seal outcomes explain <slug>` shows the failure.",
            "flaky": "Look for a race, in the application or the test. A code owner can quarantine it meanwhile.",
            "holds": "Run a round: `seal outcomes run --reset --all --confirm`.",
        }[self.kind]


class _BothAnswers(Exception):
    """The same experiment has now passed and failed."""


def diagnose(
    before: Sequence[str], passes_after: Callable[[Order], bool], runs: int = DEFAULT_RUNS
) -> Diagnosis:
    """`before` are the promises that the suite runs first. `passes_after` runs some of them, then this one."""
    seen: dict[Order, list[bool]] = {}

    def passes(order: Order) -> bool:
        answers = seen.setdefault(order, [])
        answers.append(passes_after(order))
        if answers[-1] != answers[0]:
            raise _BothAnswers
        return answers[-1]

    def trials() -> list[Trial]:
        return [Trial(order, sum(answers), len(answers) - sum(answers)) for order, answers in seen.items()]

    try:
        for _ in range(min(runs, _FIRST_ALONE)):
            alone = passes(())
        if before and passes(tuple(before)) != alone:
            culprits = _narrow(tuple(before), lambda order: passes(order) != alone)
            # Bisecting a flaky test also ends at some suspect, so the accusation must repeat.
            for order in (culprits, (), culprits, (), culprits):
                passes(order)
            polluters, needs = (list(culprits), []) if alone else ([], list(culprits))
            return Diagnosis("order-dependent", trials(), polluters, needs)
        # Tests that fail often are rarer than those that fail seldom, and each failure may cost a timeout.
        while sum(map(len, seen.values())) < (runs if alone else runs * 2 // 3):
            passes(())
    except _BothAnswers:
        return Diagnosis("flaky", trials())
    return Diagnosis("holds" if alone else "broken", trials())


def _narrow(suspects: Order, has_effect: Callable[[Order], bool]) -> Order:
    """The fewest of `suspects` that have their effect, by bisecting for the last one that is needed."""
    found: Order = ()
    while len(found) < _MOST_CULPRITS:
        harmless, harmful = 0, len(suspects)
        while harmful - harmless > 1:
            middle = (harmless + harmful) // 2
            if has_effect(suspects[:middle] + found):
                harmful = middle
            else:
                harmless = middle
        suspects, found = suspects[: harmful - 1], (suspects[harmful - 1], *found)
        if not suspects or has_effect(found):
            return found
    return suspects + found
