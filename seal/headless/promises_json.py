"""The list of promises, as JSON."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from seal.engine.history.words import Cause
from seal.engine.tree.model import Outcome
from seal.engine.verdicts import Verdict
from seal.headless.verdicts import PromiseDocument, promise_document

if TYPE_CHECKING:
    from seal.engine.history.quarantines import Quarantine
    from seal.engine.history.timeline import History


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


def promises_document(
    outcomes: Sequence[Outcome], unsteady: "Sequence[History]", quarantines: "Sequence[Quarantine]"
) -> PromisesDocument:
    return PromisesDocument(
        outcomes=list(map(promise_document, outcomes)),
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


def _quarantine_document(quarantine: "Quarantine") -> QuarantineDocument:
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
