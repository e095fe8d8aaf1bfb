"""The details of a promise: the packet of `seal outcomes explain`, then what the record adds to it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text

from seal.common.text import count
from seal.engine.dashboard.board import Board
from seal.engine.record.verdict_history import mark_of
from seal.engine.verdicts import Result
from seal.tui import code, look
from seal.tui.look import MUTED, plain, prose
from seal.tui.widgets.page import Hanging, Line, labelled, paragraphs, section, verbatim
from seal.wording.history import cause_of
from seal.wording.units import ago

if TYPE_CHECKING:
    from seal.engine.dashboard.details import RecordedDetails
    from seal.engine.explain.packet import Place, Section

_MOST_FLIPS = 5
_MOST_LISTED = 50


@dataclass(frozen=True, slots=True)
class Details:
    result: Result
    lines: list[Line]
    place: "Place | None"


def first_lines(board: Board, slug: str) -> list[Line]:
    """What the board alone can say, which is shown at once."""
    glyph, label, style = look.promise_state(board, slug)
    headline = plain(board.tree.outcomes[slug].headline or slug, "bold")
    return [Hanging(Text.assemble((f" {glyph} {label} ", f"bold reverse {style}"), " "), headline)]


def read_details(board: Board, slug: str, *, with_record: bool) -> Details:
    from seal.engine.dashboard.details import read_recorded_details
    from seal.engine.explain.explainer import Explainer

    outcome, result = board.tree.outcomes[slug], board.results[slug]
    problems = board.report.problems if board.report and not board.going else []
    explanation = Explainer(board.tree).explain(outcome, result, problems)
    recorded = (
        read_recorded_details(board.tree, outcome)
        if with_record and outcome.translated and not board.gap
        else None
    )
    lines = first_lines(board, slug)
    for part in explanation.sections:
        if part.kind == "verdict":
            lines += [Text(), *verbatim(explanation.reason, look.TALLIES[result.state][1])]
            lines += paragraphs(part.body.partition("\n")[2], MUTED) + (
                _experiments(recorded) if recorded else []
            )
        elif part.kind == "places":
            places = ((plain(str(at), "cyan"), plain(f"  {at.code}")) for at in explanation.places)
            lines += section(part.title, [line for pair in places for line in pair])
        else:
            lines += section("History", _history(recorded)) if part.kind == "next" and recorded else []
            lines += section(part.title, _body(part))
    return Details(result, lines, next(iter(explanation.places), None))


def branch_lines(board: Board, name: str, slugs: list[str]) -> list[Line]:
    """A group or an epic, by what is wrong in it."""
    failing = [board.results[slug] for slug in slugs if board.fails(slug)]
    lines: list[Line] = [
        plain(f"{count(len(slugs), 'promise')}; {len(failing)} would fail a run.", "bold"),
        prose(f"`seal outcomes run {name}` runs them.", MUTED),
    ]
    for result in failing[:_MOST_LISTED]:
        glyph, style = look.TALLIES[result.state]
        lines += [Text(), labelled(glyph, plain(result.slug), style, 2)]
        lines += [labelled("", plain(result.reason, MUTED), width=2)] if result.reason else []
    return lines


def _body(part: "Section") -> list[Line]:
    if part.kind == "promise":
        words, _, path = part.body.rpartition("\n")
        rest = words.partition("\n")[2] if words.startswith("#") else words
        return [*code.prompt(rest), plain(path.strip("()"), MUTED)]
    lines = [plain(line) for line in part.body.split("\n")]
    for line in lines:
        if part.kind == "next":
            line.highlight_regex(r"^.*?(?=  #)", "cyan")
            line.highlight_regex(r"  #.*", MUTED)
        elif part.kind in ("failure", "service", "output"):
            line.highlight_regex(r"^(?:E |> |not ok |[\w.]*(?:Error|Exception)\b).*", "red")
    return list(lines)


def _experiments(recorded: "RecordedDetails") -> list[Line]:
    lines: list[Line] = []
    if recorded.diagnosis:
        kind, summary = recorded.diagnosis
        style = "green" if kind == "holds" else "yellow"
        lines.append(labelled("diagnosis", plain(f"{kind}: ", f"bold {style}") + prose(summary)))
    if recorded.vetting:
        lines.append(labelled("vet", look.fact(*recorded.vetting.summary)))
    return lines


def _history(recorded: "RecordedDetails") -> list[Line]:
    seen, flips = recorded.history.observations, recorded.history.flips
    if not seen:
        return []
    marks = "".join(mark_of(o.result.verdict, o.result.quarantined, o.result.confirmed) for o in seen[-30:])
    passed = sum(not one.result.verdict.failed for one in seen)
    lines: list[Line] = [look.strip(marks) + plain(f"  passed {passed} of {count(len(seen), 'run')}")]
    for flip in reversed(flips[-_MOST_FLIPS:]):
        cause = plain(cause_of(flip), "yellow" if flip.cause == "neither" else "")
        change = plain(f"{flip.before} → {flip.after}  ", "red" if flip.after.failed else "green")
        lines.append(labelled(ago(seen[flip.at].started), change + cause))
    return lines
