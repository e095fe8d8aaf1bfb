"""`seal outcomes diagnose`: running the experiments that a diagnosis asks for."""

from contextlib import closing
from dataclasses import dataclass
from itertools import count, takewhile

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.edits.interference import EditWatcher
from seal.engine.events import Listener, Notice, RunStarted, TestingStarted, Waiting, only
from seal.engine.explain.diagnosis import Diagnosis, Order, diagnose
from seal.engine.git.fingerprint import scope_of, take_fingerprint
from seal.engine.record.lock import holding
from seal.engine.record.recorder import recording
from seal.engine.record.store import open_record
from seal.engine.runs.environment import open_environment
from seal.engine.runs.execution import Destination, execute
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import Outcome, Tree, read_tree
from seal.engine.tree.selection import require_translated
from seal.engine.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Diagnosed:
    diagnosis: Diagnosis
    reason: str | None
    """Why it failed, the last time that it did."""
    from_reset: bool
    """False when the project declares no reset, so that one experiment may have affected the next."""


def run_diagnosis(tree: Tree, outcome: Outcome, runs: int, listener: Listener) -> Diagnosed:
    require_translated(outcome)
    project, slug = tree.project, outcome.slug
    before = [o for o in takewhile(lambda o: o is not outcome, tree.outcomes.values()) if o.translated]
    groups = list(dict.fromkeys(o.group for o in (*before, outcome)))
    digests = Digests(tree)
    destination = Destination(None, "", "", {o.slug: digests.of(o) for o in (*before, outcome)})
    reasons: list[str | None] = [None]
    numbers = count(1)
    with (
        holding(project, listener),
        recording(project, RunStarted("experiment", (slug,)), listener) as emit,
        open_record(project) as record,
        open_environment(tree, groups, emit, resets=False) as environment,
    ):

        def passes_after(order: Order) -> bool:
            environment.prepare()
            environment.reset()
            company = f"after {some(order, 1)}" if order else "alone"
            emit(Waiting(f"experiment {next(numbers)}: {slug} {company}", slug))
            outcomes = [*(tree.outcomes[s] for s in order), outcome]
            result = execute(outcomes, environment, destination, only(emit, Notice))[slug]
            reasons.extend([result.reason] if result.verdict.failed else [])
            return result.verdict is Verdict.PASS

        start = take_fingerprint(project, scope_of(project, environment.target.sources))
        emit(TestingStarted(start, environment.scrubber))
        with closing(EditWatcher(start, tree, [*before, outcome])) as watcher:
            diagnosis = diagnose([o.slug for o in before], passes_after, runs)
            edited = watcher.check().edited
        if Digests(read_tree(project)).of(outcome) != destination.tests[slug]:
            edited = edited or [slug]
        if edited:
            message = f"{some(edited)} changed during the experiments, so they cannot be compared."
            message = environment.scrubber.text(message)
            raise SealError("environment", message, "Diagnose again, and edit nothing meanwhile.")
        record.save_diagnosis(slug, destination.tests[slug], diagnosis.kind, diagnosis.summary)
        from_reset = environment.target.has_resets
    return Diagnosed(diagnosis, reasons[-1], from_reset)
