"""The one path that runs tests. A round, a confirmation, a shard and an experiment all call `execute`."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from seal.common.errors import SealError
from seal.common.scrub import Unscrubbable
from seal.common.text import one_line
from seal.engine.credentials.env_file import declares_providers
from seal.engine.events import Listener, Notice, OutcomeStarted, VerdictReached
from seal.engine.results.directory import RUNNER_LOG, ResultsDirectory
from seal.engine.runners.interface import Concluded, Evidence, Remark
from seal.engine.runs.environment import Environment
from seal.engine.runs.strays import Strays
from seal.engine.tree.model import Outcome
from seal.engine.verdicts import Result, Verdict

MAX_REASON_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Destination:
    """Where verdicts go and what they are stamped with. An experiment has no `results`, and keeps nothing."""

    results: ResultsDirectory | None
    run: str
    application: str
    tests: Mapping[str, str]
    keep: frozenset[str] = frozenset()
    """Promises whose results on disk stay as they are."""

    def results_for(self, slug: str) -> ResultsDirectory | None:
        return None if slug in self.keep else self.results


def execute(
    outcomes: Sequence[Outcome], environment: Environment, destination: Destination, emit: Listener
) -> dict[str, Result]:
    """Run `outcomes`, a group at a time, and give a result for every one of them."""
    seen: dict[str, Result] = {}
    for _, members in groupby(outcomes, key=lambda outcome: outcome.group):
        try:
            seen |= _GroupRun(list(members), environment, destination, emit).run()
        except SealError as error:
            # It may quote what a runner printed.
            error.message = environment.scrubber.text(error.message)
            raise
    return seen


class _GroupRun:
    def __init__(
        self, outcomes: list[Outcome], environment: Environment, destination: Destination, emit: Listener
    ) -> None:
        self._group = outcomes[0].group
        self._outcomes = {outcome.name: outcome for outcome in outcomes}
        self._pending = dict(self._outcomes)
        self._environment = environment
        self._destination = destination
        self._emit = emit
        self._concluded: dict[str, Concluded] = {}
        self._seen: dict[str, Result] = {}
        self._strays = Strays(environment.tree.project, environment.scrubber)

    def run(self) -> dict[str, Result]:
        try:
            self._follow_the_runner()
        finally:
            self._scrub_strays()
        failures = [concluded for concluded in self._concluded.values() if concluded.verdict.failed]
        if failures and self._destination.results:
            for evidence in self._environment.what_services_did(failures):
                self._keep(evidence)
            self._keep_quotes(failures)
        return self._seen

    def _follow_the_runner(self) -> None:
        self._announce_next()
        with contextlib.closing(self._environment.run(self._group, tuple(self._outcomes))) as messages:
            for message in messages:
                match message:
                    case Concluded():
                        self._conclude(message)
                    case Evidence():
                        self._keep(message)
                    case Remark(text, fails_the_run=True):
                        self._environment.problems.append(self._environment.scrubber.text(text))
                    case Remark(text):
                        self._emit(Notice(self._environment.scrubber.text(text)))
        for name in list(self._pending):
            self._conclude(
                Concluded(name, Verdict.NONE, "the runner left no verdict", time.time(), time.time())
            )

    def _scrub_strays(self, directory: Path | None = None) -> None:
        for sentence in self._strays.scrub(directory):
            self._emit(Notice(sentence))

    def _keep_quotes(self, failures: list[Concluded]) -> None:
        project, scrubber = self._environment.tree.project, self._environment.scrubber
        if not (scrubber.secrets or declares_providers(project)):
            return
        from seal.engine.explain.evidence import QUOTES_FILE
        from seal.engine.explain.quotes import Quoter

        quoter = Quoter(project, scrubber)
        for outcome in (self._outcomes[failure.name] for failure in failures):
            if results := self._destination.results_for(outcome.slug):
                quotes = quoter.quotes(outcome, self._seen[outcome.slug])
                results.save_evidence(outcome.slug, QUOTES_FILE, quotes)

    def _conclude(self, concluded: Concluded) -> None:
        outcome, destination = self._outcomes[concluded.name], self._destination
        self._concluded[concluded.name] = concluded
        # Before, while its lines still have their margins, and again as it will be shown.
        scrubber = self._environment.scrubber
        reason = one_line(scrubber.text(concluded.reason or ""))
        reason = reason and scrubber.line(reason)
        results = destination.results_for(outcome.slug)
        result = self._seen[outcome.slug] = Result(
            outcome.slug,
            concluded.verdict,
            outcome.quarantined,
            reason[:MAX_REASON_CHARACTERS] or None,
            test=destination.tests[outcome.slug],
            application=destination.application,
            run=destination.run,
            started=concluded.started,
            seconds=round(max(0, concluded.ended - concluded.started), 3),
            location=results.location(outcome.slug) if results else None,
        )
        if results:
            # A failure may be explained as soon as it has its verdict.
            self._scrub_strays(Path(results.location(outcome.slug)))
            results.save_verdict(result)
        self._emit(VerdictReached(result))
        if self._pending.pop(concluded.name, None):
            self._announce_next()

    def _keep(self, evidence: Evidence) -> None:
        place = self._outcomes[evidence.name].slug if evidence.name else self._group
        results, scrubber = self._destination.results_for(place), self._environment.scrubber
        if results is None or not evidence.data:
            return
        path, why = scrubber.text(evidence.path), "its name is not allowed"
        try:
            if results.save_evidence(place, path, scrubber.file(evidence.data)):
                # The runner's log is added to, and what a test put there before has yet to be scrubbed.
                if path != RUNNER_LOG:
                    self._strays.except_for(Path(results.location(place), path))
                return
        except Unscrubbable as error:
            why = str(error)
        self._emit(
            Notice(
                f"The runner's file `{path}` for {place} was left out: {why}.",
                place if evidence.name else None,
            )
        )

    def _announce_next(self) -> None:
        if self._pending:
            self._emit(OutcomeStarted(next(iter(self._pending.values())).slug))
