"""The fix loop, as text and as JSON."""

from collections.abc import Sequence
from itertools import groupby

from typing_extensions import TypedDict

from seal.common.text import some
from seal.engine.history.loop import Cycle, Loop, Round
from seal.engine.history.words import Stop
from seal.engine.record.queries import RecordedRun
from seal.engine.record.store import RunStatus
from seal.engine.verdicts import RunKind
from seal.headless import output
from seal.wording.loop import reasons_to_stop


class RunTiming(TypedDict):
    started: float
    finished: float | None


class AttemptDocument(TypedDict):
    kind: RunKind
    status: RunStatus
    selection: list[str]
    problem: str | None
    timing: RunTiming


class RoundDocument(TypedDict):
    number: int
    fixed: list[str]
    broke: list[str]
    red: list[str]
    changed_files: list[str]
    changes_unknown: str | None
    unkept_files: list[str]
    touched_tree: bool
    attempts: list[AttemptDocument]
    timing: RunTiming


class CycleDocument(TypedDict):
    slug: str
    fixed_in: int
    fixed_by: list[str]
    broke_in: int
    broken_by: list[str]
    looks_flaky: bool


class BudgetTiming(TypedDict):
    minutes: float
    minutes_left: float | None


class BudgetDocument(TypedDict):
    max_iterations: int
    max_minutes: float
    iterations_left: int | None
    timing: BudgetTiming


class LoopDocument(TypedDict):
    branch: str | None
    rounds: list[RoundDocument]
    attempts: list[AttemptDocument]
    red: list[str]
    cycles: list[CycleDocument]
    budget: BudgetDocument | None
    stop: list[Stop]


def loop_document(loop: Loop) -> LoopDocument:
    budget = None
    if loop.limits:
        budget = BudgetDocument(
            max_iterations=loop.limits.rounds,
            max_minutes=loop.limits.minutes,
            iterations_left=loop.rounds_left,
            timing=BudgetTiming(minutes=loop.minutes, minutes_left=loop.minutes_left),
        )
    return LoopDocument(
        branch=loop.branch or None,
        rounds=list(map(_round_document, loop.rounds)),
        attempts=list(map(_attempt_document, loop.attempts)),
        red=list(loop.red),
        cycles=list(map(_cycle_document, loop.cycles)),
        budget=budget,
        stop=loop.stop,
    )


def show_loop(loop: Loop) -> None:
    branch = f" on {loop.branch}" if loop.branch else ""
    if not loop.rounds or not loop.limits:
        why = "the last round had nothing red" if loop.after_clear_round else "no round has been run yet"
        output.say(f"No loop{branch}: {why}. `seal outcomes run --all` runs a round.")
        _show_attempts(loop.attempts)
        return
    for this in loop.rounds:
        _show_attempts(this.attempts)
        _show_round(this)
    _show_attempts(loop.attempts)
    still = loop.red or [f"no promise, but the last round failed. {loop.problem}"]
    output.say("\n", ("Still red:", "red"), *(f"\n  {line}" for line in still))
    output.say(
        f"\nThis loop{branch} has used {len(loop.rounds)} of {loop.limits.rounds} round(s)",
        f" and {int(loop.minutes)} of {loop.limits.minutes:g} minute(s).",
    )
    for reason in reasons_to_stop(loop):
        output.say(("Stop: ", "red"), reason)
    if not loop.stop:
        output.say("Nothing says that it should end yet.")


def _show_round(this: Round) -> None:
    changes = this.run.changes
    pieces: list[output.Piece] = [(f"Round {this.number}", "bold"), f"  {len(this.red)} red"]
    if this.run.unstamped:
        pieces.append(("  (read from unstamped results)", "dim"))
    if this.failed_with_nothing_red:
        pieces.append(("  (but not green)", "red"))
    if this.touched_tree:
        pieces.append(("  (touched the outcome tree: a code owner must approve)", "yellow"))
    changed = [f"unknown: {changes.unknown}"] if changes.unknown else ["nothing"]
    unkept = set(changes.unkept)
    if changes.files:
        changed = [
            f"{p} (how is unknown: its content is not kept)" if p in unkept else p for p in changes.files
        ]
    rows = (("changed", changed, "cyan"), ("fixed", this.fixed, "green"), ("broke", this.broke, "red"))
    for label, lines, style in rows:
        if lines:
            pieces += ["\n  ", (f"{label:9}", style), f"\n{'':11}".join(lines)]
    output.say(*pieces)


def _show_attempts(attempts: Sequence[RecordedRun]) -> None:
    for text, alike in groupby(map(_describe_attempt, attempts)):
        times = len(list(alike))
        output.say((f"  (no round: {text}{f', {times} times' if times > 1 else ''})", "dim"))


def _describe_attempt(run: RecordedRun) -> str:
    what = (
        "a run of the whole suite" if run.kind == "round" else f"a run of {some(run.selection) or 'nothing'}"
    )
    if run.status == "finished":
        return what
    cause = (run.problem or "").partition("\n")[0].rstrip(".:")
    return f"{what} stopped: {cause or 'an error'}" if run.status == "failed" else f"{what} was {run.status}"


def _round_document(this: Round) -> RoundDocument:
    return RoundDocument(
        number=this.number,
        fixed=list(this.fixed),
        broke=list(this.broke),
        red=list(this.red),
        changed_files=list(this.changed_files),
        changes_unknown=this.run.changes.unknown,
        unkept_files=list(this.run.changes.unkept),
        touched_tree=this.touched_tree,
        attempts=list(map(_attempt_document, this.attempts)),
        timing=RunTiming(started=this.run.started, finished=this.run.finished),
    )


def _attempt_document(run: RecordedRun) -> AttemptDocument:
    timing = RunTiming(started=run.started, finished=run.finished)
    return AttemptDocument(
        kind=run.kind, status=run.status, selection=list(run.selection), problem=run.problem, timing=timing
    )


def _cycle_document(cycle: Cycle) -> CycleDocument:
    return CycleDocument(
        slug=cycle.slug,
        fixed_in=cycle.fixed_in.number,
        fixed_by=list(cycle.fixed_in.changed_files),
        broke_in=cycle.broke_in.number,
        broken_by=list(cycle.broke_in.changed_files),
        looks_flaky=cycle.looks_flaky,
    )
