"""The report as Markdown, within the size of a GitHub step summary."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from seal.headless import markdown
from seal.headless.explanations import as_text
from seal.headless.reports.contents import HEADINGS, Contents, Entry
from seal.wording.loop import reasons_to_stop

MOST_BYTES = 1_000_000
"""GitHub drops a step summary of over 1 MiB."""

_MOST_ROWS = 200
_MOST_NOTES = 20
_LEFT_OUT = "**The rest is too long to show here.** `seal outcomes report --format html` has every promise."


def render(contents: Contents, most_bytes: int = MOST_BYTES) -> str:
    report = contents.report
    counts = ", ".join(f"{count} {state}" for state, count in report.tally().items())
    stop = reasons_to_stop(contents.loop) if contents.loop else []
    notes = [
        *(f"**{markdown.text(problem[:1000])}**" for problem in report.problems[:_MOST_NOTES]),
        *(f"**This loop should stop:** {markdown.text(reason[:1000])}" for reason in stop[:_MOST_NOTES]),
        *(markdown.text(note[:1000]) for note in contents.notes[:_MOST_NOTES]),
    ]
    mark = "❌" if not report.green else "✅" if report.shows_green else "⚪"
    head = [f"## {mark} {contents.title}", f"{counts or 'No promises'}.", "\n".join(f"- {n}" for n in notes)]
    return within([*head, *_body(contents)], most_bytes)


def within(parts: Iterable[str], most_bytes: int) -> str:
    """Whole parts, from the first, for as long as they fit."""
    kept, room = [], most_bytes - len(_LEFT_OUT) - 3
    for part in parts:
        room -= len(part.encode()) + 2
        if room < 0:
            kept.append(_LEFT_OUT)
            break
        kept.append(part)
    return "\n\n".join(kept)


def _body(contents: Contents) -> Iterator[str]:
    for standing, alike in groupby(contents.entries, key=lambda entry: entry.standing):
        entries = list(alike)
        heading = f"{HEADINGS[standing]} ({len(entries)})"
        if standing == "held":
            yield _folded(heading, _table(entries))
            continue
        yield f"### {heading}\n\n{_table(entries)}"
        for entry in entries:
            if entry.explanation:
                packet = markdown.block(as_text(entry.explanation.sections), "text")
                yield f"#### {markdown.code(entry.result.slug)}\n\n{_folded('What happened', packet)}"


def _table(entries: list[Entry]) -> str:
    rows = [
        [
            entry.label,
            f"{markdown.cell_code(entry.result.slug)} {markdown.text(entry.headline[:200])}",
            markdown.text(entry.reason[:400]),
        ]
        for entry in entries[:_MOST_ROWS]
    ]
    width = 3 if any(row[2] for row in rows) else 2
    table = markdown.table(["verdict", "promise", "why"][:width], [row[:width] for row in rows])
    return f"{table}\n\nAnd {len(entries) - _MOST_ROWS} more." if entries[_MOST_ROWS:] else table


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"
