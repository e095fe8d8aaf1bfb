"""A report of verdicts, as text and as JSON."""

from typing import Literal

from typing_extensions import TypedDict

from seal.engine.tree.model import Outcome, Tree
from seal.engine.verdicts import Report, Result, Verdict
from seal.headless import output

SCOPES = {
    "reading": "Read from the results of earlier runs; nothing was run.",
    "round": "The whole suite was run now.",
    "partial": "This run was partial: it says nothing about the other promises, and is no round.",
    "shard": "This was one shard: it is no verdict on the suite. `seal outcomes merge` gives that.",
    "merge": "Merged from the shards' results.",
}


class PromiseDocument(TypedDict):
    slug: str
    headline: str
    translated: bool
    quarantined: bool


class VerdictTiming(TypedDict):
    started: float | None
    seconds: float | None


class VerdictDocument(PromiseDocument):
    verdict: Verdict
    confirmed: bool | None
    stale: bool
    stamped: bool
    reason: str | None
    evidence: list[str]
    timing: VerdictTiming


class ReportDocument(TypedDict):
    scope: Literal["reading", "round", "partial", "shard", "experiment", "merge"]
    outcomes: list[VerdictDocument]
    problems: list[str]
    notes: list[str]


def promise_document(outcome: Outcome) -> PromiseDocument:
    return PromiseDocument(
        slug=outcome.slug,
        headline=outcome.headline,
        translated=outcome.translated,
        quarantined=outcome.quarantined,
    )


def report_document(tree: Tree, report: Report) -> ReportDocument:
    outcomes = [verdict_document(tree, result) for result in report.results]
    return ReportDocument(scope=report.scope, outcomes=outcomes, problems=report.problems, notes=report.notes)


def verdict_document(tree: Tree, result: Result) -> VerdictDocument:
    outcome = tree.outcomes.get(result.slug)
    return VerdictDocument(
        slug=result.slug,
        headline=outcome.headline if outcome else "",
        translated=result.verdict is not Verdict.UNTRANSLATED,
        quarantined=result.quarantined,
        verdict=result.verdict,
        confirmed=result.confirmed,
        stale=result.stale,
        stamped=result.stamped,
        reason=result.reason,
        evidence=[tree.project.relative(path) for path in result.evidence()],
        timing=VerdictTiming(started=result.started, seconds=result.seconds),
    )


def full_label(result: Result) -> str:
    """For a place with no room for the note about unstamped results."""
    return result.label + ("" if result.stamped else " (unstamped)")


def style_of(result: Result) -> str:
    if result.fails_the_run:
        return "yellow" if result.stale else "red"
    return "green" if result.held else "dim"


def show_report(tree: Tree, report: Report) -> None:
    """A line a promise, then the count and what the report is a claim about."""
    labels = [result.label for result in report.results]
    label_width = max(map(len, labels), default=0)
    slug_width = max((len(result.slug) for result in report.results), default=0)
    pieces: list[output.Piece] = []
    said = None
    for result, label in zip(report.results, labels, strict=True):
        outcome = tree.outcomes.get(result.slug)
        rest = f"  {result.slug:{slug_width}}  {outcome.headline if outcome else ''}".rstrip()
        pieces += [(label.ljust(label_width), style_of(result)), f"{rest}\n"]
        if result.reason and result.reason != said:
            pieces += [(f"{'':{label_width}}    {result.reason}", "dim"), "\n"]
        # One edit makes every result stale, and saying why once is enough.
        said = result.reason if result.stale else None
    counts = ", ".join(f"{count} {state}" for state, count in report.tally().items())
    summary = f"{len(report.results)} outcome(s){': ' if counts else ''}{counts}."
    output.say(*pieces, "\n" if pieces else "", (summary, "green" if report.green else "red"))
    for line in (SCOPES[report.scope], *report.notes):
        output.say(line)


def explain_red(report: Report) -> None:
    """Say on stderr why a report is not green."""
    for problem in report.problems:
        output.complain(problem)
    failing = [result for result in report.results if result.fails_the_run]
    if failing:
        names = ", ".join(result.slug for result in failing[:5]) + (", ..." if len(failing) > 5 else "")
        output.complain(f"{len(failing)} promise(s) were not seen to hold: {names}")
