"""How a loop looks: its list of rounds and attempts, its plot, and the story of one round."""

from rich.text import Text

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.history.loop import Loop, Round
from seal.engine.project import Project
from seal.engine.record.queries import RecordedRun
from seal.engine.record.verdict_history import RED
from seal.tui import code, look
from seal.tui.look import FAINT, MUTED, apart, plain, prose
from seal.tui.widgets.page import Line, labelled, paragraphs, section, verbatim
from seal.wording.loop import left_out, reasons_to_stop
from seal.wording.units import ago

Entry = Round | RecordedRun
"""A round, or a run that was none."""

_BLOCKS = " ▁▂▃▄▅▆▇█"
_MOST_LISTED = 30


def entries(loop: Loop) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for this in loop.rounds:
        found |= {str(run.id): run for run in this.attempts} | {str(this.run.id): this}
    return found | {str(run.id): run for run in loop.attempts}


def budget(loop: Loop) -> str:
    if not (loop.going and loop.limits):
        return "ended with nothing red" if loop.rounds else ""
    return f"left: {loop.rounds_left} of {loop.limits.rounds} rounds, {loop.minutes_left:.0f} min"


def window(total: int, chosen: int, room: int) -> range:
    """The numbers of the last rounds that fit, moved back as far as it takes to hold `chosen`."""
    room = max(1, room)
    last = min(total, chosen + room - 1) if chosen else total
    return range(max(1, last - room + 1), last + 1)


def row(loop: Loop, entry: Entry, width: int) -> Text:
    if isinstance(entry, RecordedRun):
        return look.fit(
            plain(f"    ↳ {_attempt(entry)}", MUTED if entry.status == "finished" else "yellow"), width
        )
    red = plain(f"✗ {len(entry.red)} red", "red") if entry.red else plain("✓ 0 red", "green")
    if entry.failed_with_nothing_red:
        red = plain("! 0 red, but not green", "red")
    fixed = plain(f"{len(entry.fixed)} fixed" if entry.fixed else "", "green")
    broke = plain(f"{len(entry.broke)} broke" if entry.broke else "", "bold red")
    tree = plain("tests edited" if entry.touched_tree else "", "yellow")
    in_cycle = any(entry is cycle.fixed_in or entry is cycle.broke_in for cycle in loop.cycles)
    remarks = [red, fixed, broke, plain("cycle" if in_cycle else "", "bold red"), tree]
    line = Text.assemble((f"{entry.number:>2}  ", "bold"), look.joined(remarks, "  "))
    files = plain(some(entry.changed_files, 2), MUTED) if width >= 60 else Text()
    when = plain(ago(entry.run.started) if width >= 44 else "", MUTED)
    return apart(line + Text("  ") + files if files else line, when, width)


def plot(loop: Loop, chosen: int, width: int, height: int) -> list[Text]:
    """A bar a round, with its count above it and its number below."""
    if not loop.rounds or height < 3:
        return []
    reds = [len(this.red) for this in loop.rounds]
    most = max(*reds, 1)
    slots = max(len(reds), loop.limits.rounds if loop.limits and loop.going else 0)
    cell = max(len(str(max(most, len(reds)))) + 1, min(6, (width - 2) // slots))
    lines = [Text(" ") for _ in range(height)]
    for number in window(len(reds), chosen, (width - 2) // cell):
        red, before = reds[number - 1], reds[max(0, number - 2)]
        style = "yellow" if red < before else "red"
        if not (red or loop.rounds[number - 1].failed_with_nothing_red):
            style = "green"
        eighths = max(1, round(red / most * (height - 2) * 8))
        top = (eighths + 7) // 8
        for level in range(height - 1):
            block = _BLOCKS[max(0, min(8, eighths - level * 8))] * (cell - 1)
            lines[height - 2 - level].append(
                (str(red) if level == top else block).center(cell - 1) + " ", style
            )
        lines[-1].append(
            str(number).center(cell - 1), f"bold reverse {look.ACCENT}" if number == chosen else MUTED
        )
        lines[-1].append(" ")
    for _ in range(min(slots, (width - 2) // cell) - len(reds)):
        lines[-1].append("·".center(cell - 1) + " ", FAINT)
    return lines


def details(loop: Loop, entry: Entry) -> list[Line]:
    lines: list[Line] = []
    for reason in reasons_to_stop(loop):
        lines += [labelled("STOP", prose(" ".join(reason.split()), "red"), "bold red", 9), Text()]
    if isinstance(entry, RecordedRun):
        lines += [plain(f"No round: {_attempt(entry)}", "bold"), *verbatim(entry.problem or "", "red")]
        return lines + _listed("red", entry.verdicts.having(RED), "red")
    changes = entry.run.changes
    lines += _listed("fixed", entry.fixed, "green") + _listed("broke", entry.broke, "bold red")
    lines += _listed("red", tuple(slug for slug in entry.red if slug not in entry.broke), "red")
    unknown = f"unknown: {changes.unknown}" if changes.unknown else "nothing"
    lines += _listed("changed", changes.files or (unknown,), "cyan")
    if entry.touched_tree:
        lines += paragraphs("It touched the outcome tree: a code owner must approve.", "yellow")
    if entry.run.unstamped:
        lines += paragraphs("It was read from unstamped results.", MUTED)
    return lines + paragraphs(entry.run.problem or "", "red")


def read_changes(project: Project, loop: Loop, this: Round) -> list[Line]:
    from seal.engine.history.round_diff import read_diff

    try:
        changes = read_diff(project, loop, this.number)
    except SealError as error:
        return section("Diff", paragraphs(error.message, "yellow"))
    command = prose(f"`seal outcomes loop --diff {this.number}`" if loop.going else "")
    return [*code.diff(changes.patch), Text(), *paragraphs("\n".join(left_out(changes)), MUTED), command]


def _listed(label: str, names: tuple[str, ...], style: str) -> list[Line]:
    shown = [
        *names[:_MOST_LISTED],
        *([f"and {len(names) - _MOST_LISTED} more"] if names[_MOST_LISTED:] else []),
    ]
    return [labelled("" if n else label, plain(name), style, 9) for n, name in enumerate(shown)]


def _attempt(run: RecordedRun) -> str:
    what = "the suite" if run.kind == "round" else some(run.selection, 1) or "nothing"
    if run.status == "finished":
        return f"partial, {len(run.verdicts.having(RED))} red: {what}"
    cause = (run.problem or "an error").partition("\n")[0]
    return f"stopped: {cause}" if run.status == "failed" else f"{run.status}: {what}"
