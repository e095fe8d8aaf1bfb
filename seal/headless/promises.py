"""The list of promises, with what the record knows of the doubtful ones, as text and as JSON."""

import time
from collections.abc import Sequence

from typing_extensions import TypedDict

from seal.engine.errors import SealError
from seal.engine.insight.history import RECENT_RUNS, Cause, History, read_unsteady
from seal.engine.insight.quarantines import Quarantine, read_quarantines
from seal.engine.tree.model import Outcome, Tree
from seal.engine.verdicts import Verdict
from seal.headless import output
from seal.headless.history import count_flips
from seal.headless.times import span
from seal.headless.verdicts import PromiseDocument


class UnsteadyDocument(TypedDict):
    slug: str
    verdicts: list[Verdict]
    causes: list[Cause]


class QuarantineTiming(TypedDict):
    since: float
    age_seconds: float
    may_be_older: bool


class QuarantineDocument(TypedDict):
    slug: str
    reason: str
    runs: int
    passed: int
    held_rounds: int
    ready_to_lift: bool
    always_fails: bool
    timing: QuarantineTiming


class PromisesDocument(TypedDict):
    outcomes: list[PromiseDocument]
    unsteady: list[UnsteadyDocument]
    quarantines: list[QuarantineDocument]


def read_evidence(tree: Tree) -> tuple[list[History], list[Quarantine]]:
    """A record that cannot be read must not cost the listing its promises."""
    try:
        return [h for h in read_unsteady(tree.project) if h.slug in tree.outcomes], read_quarantines(tree)
    except SealError as error:
        output.note(f"Earlier runs are left out. {error.message} {error.fix}")
        return [], []


def promises_document(
    outcomes: Sequence[Outcome], unsteady: Sequence[History], quarantines: Sequence[Quarantine]
) -> PromisesDocument:
    return PromisesDocument(
        outcomes=[
            PromiseDocument(
                slug=o.slug, headline=o.headline, translated=o.translated, quarantined=o.quarantined
            )
            for o in outcomes
        ],
        unsteady=[
            UnsteadyDocument(
                slug=history.slug,
                verdicts=[seen.result.verdict for seen in history.observations],
                causes=[flip.cause for flip in history.flips],
            )
            for history in unsteady
        ],
        quarantines=list(map(_quarantine_document, quarantines)),
    )


def show_promises(
    outcomes: Sequence[Outcome], unsteady: Sequence[History], quarantines: Sequence[Quarantine]
) -> None:
    states = [
        ("translated" if o.translated else "no test yet") + (" (quarantined)" if o.quarantined else "")
        for o in outcomes
    ]
    slug_width = max((len(outcome.slug) for outcome in outcomes), default=0)
    state_width = max(map(len, states), default=0)
    lines = [
        f"{outcome.slug:{slug_width}}  {state:{state_width}}  {outcome.headline}".rstrip() + "\n"
        for outcome, state in zip(outcomes, states, strict=True)
    ]
    translated = sum(outcome.translated for outcome in outcomes)
    output.say("".join(lines), "\n" if lines else "", f"{len(outcomes)} outcome(s), {translated} translated.")
    if unsteady:
        output.say("\n", (f"Changed back and forth over the last {RECENT_RUNS} runs:", "bold"))
        for history in unsteady:
            verdicts = ", ".join(seen.result.verdict for seen in history.observations)
            output.say(f"  {history.slug}\n    {verdicts}: {count_flips(history)}")
        output.say("  `seal outcomes history <slug>` has each flip. One with the cause `neither` is flaky.")
    if quarantines:
        output.say("\n", ("Quarantined:", "bold"))
        for quarantine in quarantines:
            _show_quarantine(quarantine)


def _show_quarantine(quarantine: Quarantine) -> None:
    age = span(time.time() - quarantine.since) + (" or more" if quarantine.may_be_older else "")
    runs = len(quarantine.runs)
    since = f"passed {quarantine.passed} of {runs} run(s) since" if runs else "not run since"
    output.say(f"  {quarantine.slug}  for {age}; {since}\n    {' '.join(quarantine.reason.split())}")
    if quarantine.ready_to_lift:
        lift = f"`seal outcomes quarantine {quarantine.slug} --lift`"
        output.say((f"    It has held for {quarantine.held_rounds} rounds. Lift it: {lift}", "green"))
    elif quarantine.always_fails:
        output.say(("    It always fails. That is not flakiness: the quarantine may be hiding a bug.", "red"))


def _quarantine_document(quarantine: Quarantine) -> QuarantineDocument:
    age = max(0, time.time() - quarantine.since)
    return QuarantineDocument(
        slug=quarantine.slug,
        reason=quarantine.reason,
        runs=len(quarantine.runs),
        passed=quarantine.passed,
        held_rounds=quarantine.held_rounds,
        ready_to_lift=quarantine.ready_to_lift,
        always_fails=quarantine.always_fails,
        timing=QuarantineTiming(
            since=quarantine.since, age_seconds=age, may_be_older=quarantine.may_be_older
        ),
    )
