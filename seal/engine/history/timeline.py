"""A promise's verdicts over time, and what changed each time that its verdict flipped."""

from collections.abc import Sequence
from dataclasses import dataclass

from seal.engine.history.words import Cause
from seal.engine.project import Project
from seal.engine.record import queries
from seal.engine.record.queries import Observation
from seal.engine.record.store import open_record
from seal.engine.record.verdict_history import FAILING, PASSED, strips
from seal.engine.verdicts import Verdict

RECENT_RUNS = 10


@dataclass(frozen=True, slots=True)
class Flip:
    """A change from `PASS` to a failure, or back."""

    at: int
    """The place, among the observations, of the run that showed it."""
    before: Verdict
    after: Verdict
    cause: Cause
    """`test` if the test changed, whether or not the application did too. `neither` is the flaky kind."""
    on_confirming: bool = False
    """The failure was run again, alone, within one run, and passed."""


@dataclass(frozen=True, slots=True)
class History:
    slug: str
    observations: list[Observation]
    flips: list[Flip]

    @property
    def flaky(self) -> bool:
        return any(flip.cause == "neither" for flip in self.flips)


def read_history(project: Project, slug: str) -> History:
    """Every verdict of `slug` that the record holds, on any branch."""
    with open_record(project) as record:
        seen = queries.observations(record, slug)
    return History(slug, seen, flips_in(seen))


def read_unsteady(project: Project) -> list[History]:
    """The promises whose verdict changed back and forth over the last runs, each with just those runs."""
    with open_record(project) as record:
        runs = queries.recent_runs(record, RECENT_RUNS)
        failed = sorted({slug for run in runs for slug in run.verdicts.having(FAILING)})
        unsteady = []
        for slug, strip in strips([run.verdicts for run in runs], failed).items():
            if PASSED in strip.upper():
                seen = queries.observations(record, slug, runs[0].id)
                if len(flips := flips_in(seen)) >= 2:
                    unsteady.append(History(slug, seen, flips))
    return unsteady


def flips_in(seen: Sequence[Observation]) -> list[Flip]:
    flips = []
    for at, now in enumerate(seen):
        then, verdict = seen[at - 1], now.result.verdict
        # A failure that was not confirmed has already flipped back, in its own run.
        if at and then.result.verdict.failed != verdict.failed and then.result.confirmed is not False:
            flips.append(Flip(at, then.result.verdict, verdict, _cause(then, now)))
        if now.result.confirmed is False:
            flips.append(Flip(at, verdict, Verdict.PASS, "neither", on_confirming=True))
    return flips


def _cause(then: Observation, now: Observation) -> Cause:
    if then.result.test != now.result.test:
        return "test"
    if then.application is None or now.application is None:
        return "application"
    # Files that the tests themselves left in the project are no change to the application.
    only_output = now.application == then.application and now.began_with == then.ended_with
    return "neither" if only_output or now.began_with == then.began_with else "application"
