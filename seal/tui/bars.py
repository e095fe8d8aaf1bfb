"""The lines above and below every screen: the suite at a glance, and the keys."""

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from seal.common.text import count, some
from seal.engine.dashboard.board import Board
from seal.engine.history.loop import Loop
from seal.engine.record.queries import RecordedRun
from seal.tui import look
from seal.tui.look import ACCENT, FAINT, MUTED, apart, fit, joined, plain, prose
from seal.tui.shell import SCREENS
from seal.wording.units import ago

_STANDINGS = {
    "green": ("✓", "green"),
    "red": ("✗", "red"),
    "stale": ("~", "yellow"),
    "unknown": ("!", "red"),
    "not run": ("·", "yellow"),
    "no tests": ("○", MUTED),
    "reading": ("·", MUTED),
}
_ENDINGS = {"killed": "was killed", "interrupted": "was cancelled", "failed": "stopped"}
_SPARKS = "▁▂▃▄▅▆"
_MOST_NOTICES = 2


def tab_labels(board: Board) -> list[str]:
    badges = {"loop": " !" if board.loop.stop else ""}
    if board.quarantines:
        badges["quarantine"] = f" ({len(board.quarantines)})"
    return [f" {n} {name.capitalize()}{badges.get(name, '')} " for n, name in enumerate(SCREENS, 1)]


def tabs(board: Board, shown: str, width: int) -> Text:
    line = Text()
    for name, label in zip(SCREENS, tab_labels(board), strict=True):
        chosen = plain(label, f"bold reverse {ACCENT}")
        line += chosen if name == shown else Text.assemble((label[:2], MUTED), label[2:])
    root, branch = plain(board.tree.project.root.name, "bold"), plain(board.loop.branch, MUTED)
    places = (joined([plain("seal", f"bold {ACCENT}"), root, branch]), joined([root, branch]), root)
    place = next((p for p in places if p.cell_len + line.cell_len + 2 <= width), Text())
    return apart(line, place + " ", width)


def status(board: Board, width: int, artifact: bool) -> list[Text]:
    """The suite's verdict, then what is happening, then what must not be missed."""
    lines = [_verdict(board, width)]
    if board.going:
        lines.append(_progress(board, board.going, width))
    notices = list(_notices(board, artifact))[:_MOST_NOTICES]
    lines += [fit(Text.assemble(" ", notice), width) for notice in notices]
    if board.loop.stop:
        lines.append(fit(plain(f" STOP  {_why_stop(board.loop)}"), width))
        lines[-1].stylize("bold reverse red")
    return lines


def key_name(key: str) -> str:
    return "esc" if key == "escape" else key


def keys(wanted: Sequence[tuple[str, str]], width: int, last: Sequence[tuple[str, str]] = ()) -> Text:
    """As many of the `wanted` keys and labels as fit."""

    def hint(key: str, label: str) -> Text:
        return Text.assemble(" ", (key_name(key), f"bold {ACCENT}"), f" {label} ")

    left, right = Text(), Text().join(hint(*each) for each in last)
    for key, label in wanted:
        if left.cell_len + hint(key, label).cell_len + right.cell_len < width:
            left += hint(key, label)
    return apart(left, right, width)


def _verdict(board: Board, width: int) -> Text:
    glyph, style = _STANDINGS.get(board.standing, (look.spinner(), ACCENT))
    badge = Text.assemble((f" {glyph} {board.standing.upper()} ", f"bold reverse {style}"), " ")
    counts = [(board.tally[s], s, *looks) for s, looks in look.TALLIES.items() if s in board.tally]
    in_words = [plain(f"{n:,} {state}", style) for n, state, _, style in counts]
    in_glyphs = [plain(f"{glyph}{n:,}", style) for n, _, glyph, style in counts]
    # Words give way to glyphs from the least urgent count on, and only then does the trend go.
    for worded in range(len(counts), -2, -1):
        tally = joined([*in_words[: max(0, worded)], joined(in_glyphs[max(0, worded) :], " ")])
        right = _loop(board, with_trend=worded >= 0) + " "
        if badge.cell_len + tally.cell_len + right.cell_len < width:
            break
    return apart(badge + tally, right, width)


def _loop(board: Board, with_trend: bool) -> Text:
    loop = board.loop
    if not (loop.rounds and loop.limits):
        return Text()
    reds = [len(this.red) for this in loop.rounds]
    if not loop.going:
        last = f"last round {ago(loop.rounds[-1].run.finished or 0)}"
        words = f"loop ended in round {len(reds)}" if len(reds) > 1 else last
    else:
        going = bool(board.going and board.going.kind == "round")
        words = f"round {len(reds) + going} of {loop.limits.rounds}"
    if not with_trend or len(reds) < 2:
        return plain(words)
    style = "green" if reds[-1] < reds[-2] else "red" if reds[-1] > reds[-2] else "yellow"
    sparks = "".join(_SPARKS[round(red / max(reds) * (len(_SPARKS) - 1))] for red in reds[-10:])
    trend = Text.assemble(("red ", MUTED), ("→".join(map(str, reds[-3:])), style), " ", (sparks, style))
    return joined([plain(words), trend])


def _progress(board: Board, run: RecordedRun, width: int) -> Text:
    kind = {"round": "whole suite", "partial": "partial run"}.get(run.kind, run.kind)
    line = Text.assemble(" ", (kind, "bold"), " ")
    if run.kind != "experiment" and run.total:
        length = 24 if width >= 110 else 10
        done = min(len(board.reached), run.total)
        filled = done * length // run.total
        line += Text.assemble(
            ("━" * filled, ACCENT), ("─" * (length - filled), FAINT), f" {done}/{run.total} "
        )
    line += plain(f" waiting for {run.waiting}", "yellow") if run.waiting else plain(f" {run.current or ''}")
    return apart(line, plain(f"{max(0, time.time() - run.started):.0f}s ", MUTED), width)


def _notices(board: Board, artifact: bool) -> Iterator[Text]:
    if board.trouble:
        yield prose(f"! {board.trouble}", "red")
    if artifact:
        place = board.tree.project.relative(board.tree.project.results_dir)
        yield plain(f"Looking at the results in {place}. Nothing is run or recorded.", ACCENT)
    if board.standing == "running":
        return
    run = board.run
    ended_badly = run and run.kind != "experiment" and run.status in _ENDINGS
    if run and ended_badly:
        cause = f": {run.problem}" if run.problem else f" after {len(board.reached)} of {run.total} verdicts."
        yield prose(f"! The last run {_ENDINGS[run.status]}{cause}", "red")
    if board.report:
        yield from (prose(f"! {problem}", "red") for problem in board.report.problems if not ended_badly)
        if stale := next((r for r in board.report.results if r.stale and r.fails_the_run), None):
            yield plain(f"~ Changed since these results: {some(stale.changed)}", "yellow")
        yield from (prose(note, MUTED) for note in board.report.notes)
    if board.standing == "not run":
        yield prose("No results here." if artifact else "No results yet. Press `a` to run the suite.", MUTED)
    if board.gap and board.gap != board.trouble:
        yield prose(f"! Earlier runs are left out. {board.gap}", "yellow")


def _why_stop(loop: Loop) -> str:
    reasons = {
        "cycle": f"a cycle: fixed, then broken again: {some([cycle.slug for cycle in loop.cycles], 1)}",
        "iterations": f"{count(len(loop.rounds), 'round')} reach the backstop",
        "minutes": f"{count(int(loop.minutes), 'minute')} reach the backstop",
    }
    return "; ".join(reasons[reason] for reason in loop.stop)
