"""A promise's history, as text and as JSON."""

from collections import Counter

from typing_extensions import TypedDict

from seal.engine.history.timeline import Flip, History
from seal.engine.history.words import Cause
from seal.engine.record.queries import Observation
from seal.engine.verdicts import RunKind, Verdict
from seal.headless import output
from seal.headless.verdicts import VerdictTiming, style_of
from seal.wording.history import cause_of
from seal.wording.units import moment


class ObservationDocument(TypedDict):
    kind: RunKind
    branch: str | None
    verdict: Verdict
    confirmed: bool | None
    quarantined: bool
    reason: str | None
    timing: VerdictTiming


class FlipDocument(TypedDict):
    at: int
    before: Verdict
    after: Verdict
    cause: Cause
    on_confirming: bool


class HistoryDocument(TypedDict):
    slug: str
    runs: list[ObservationDocument]
    flips: list[FlipDocument]


def history_document(history: History) -> HistoryDocument:
    flips = [
        FlipDocument(at=f.at, before=f.before, after=f.after, cause=f.cause, on_confirming=f.on_confirming)
        for f in history.flips
    ]
    return HistoryDocument(slug=history.slug, runs=list(map(_document, history.observations)), flips=flips)


def show_history(history: History, headline: str) -> None:
    output.say((history.slug, "bold"), f"  {headline}".rstrip(), "\n")
    seen = history.observations
    if not seen:
        output.say(f"The record holds no run of it. `seal outcomes run {history.slug}` runs it.")
        return
    remarks: dict[int, list[output.Piece]] = {}
    for flip in history.flips:
        remarks.setdefault(flip.at, []).append(_remark(flip))
    label_width = max(len(one.result.label) for one in seen)
    branch_width = max(len(one.branch) for one in seen)
    for at, one in enumerate(seen):
        seconds = "" if one.result.seconds is None else f"{one.result.seconds:.2f} s"
        output.say(
            f"{moment(one.started)}  {one.kind:7}  {one.branch:{branch_width}}  ",
            (one.result.label.ljust(label_width), style_of(one.result)),
            f"{seconds:>10}",
            *remarks.get(at, ()),
        )
    passed = sum(not one.result.verdict.failed for one in seen)
    output.say(f"\nPassed {passed} of {len(seen)} run(s); {count_flips(history)}.")
    if history.flaky:
        advice = f"`seal outcomes diagnose {history.slug}` says whether it is flaky or depends on order."
        output.say(("It flipped with nothing changed. ", "yellow"), advice)


def count_flips(history: History) -> str:
    causes = Counter(flip.cause for flip in history.flips)
    by_cause = ", ".join(f"{cause}: {count}" for cause, count in sorted(causes.items()))
    return f"{len(history.flips)} flip(s)" + (f" ({by_cause})" if causes else "")


def _remark(flip: Flip) -> output.Piece:
    return f"  flip: {cause_of(flip)}", "yellow" if flip.cause == "neither" else "cyan"


def _document(seen: Observation) -> ObservationDocument:
    return ObservationDocument(
        kind=seen.kind,
        branch=seen.branch or None,
        verdict=seen.result.verdict,
        confirmed=seen.result.confirmed,
        quarantined=seen.result.quarantined,
        reason=seen.result.reason,
        timing=VerdictTiming(started=seen.started, seconds=seen.result.seconds),
    )
