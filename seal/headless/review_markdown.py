"""Reviews as one Markdown comment for a pull request."""

from collections.abc import Iterator

from seal.common.text import some
from seal.engine.review.files import ShownFile
from seal.engine.review.items import Review
from seal.headless import markdown
from seal.headless.verdicts import full_label
from seal.wording.review import CHECK_STATES, NOTHING_CHANGED

MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of over 65,536."""

_MOST_ROWS = 100


def review_markdown(reviews: list[Review], base: str | None, *, touched: bool) -> str:
    since = f" since {markdown.text(base)}" if base else ""
    if not reviews:
        return f"{NOTHING_CHANGED}{since}." if touched else "No promise has a test yet."
    parts = [f"## {'What this change reaches' if touched else 'Promises and their tests'}"]
    if touched:
        parts.append(f"Changed{since}. A code owner must approve.")
    rows = [_row(review) for review in reviews[:_MOST_ROWS]]
    parts.append(
        markdown.table(["promise or file" if touched else "promise", "change", "verdict", "vet"], rows)
    )
    if len(reviews) > _MOST_ROWS:
        parts.append(f"And {len(reviews) - _MOST_ROWS} more.")
    room = MOST_CHARACTERS - sum(len(part) + 2 for part in parts)
    shown: set[str] = set()
    left_out = []
    for review in reviews:
        section = "\n\n".join(_section(review, shown, whole=not touched))
        if len(section) > room:
            left_out.append(review.item.slug)
            continue
        parts.append(section)
        room -= len(section) + 2
        shown.update(diff.path for diff in review.diffs)
    if left_out:
        command = markdown.code(f"seal outcomes review{' --touched' if touched else ''}")
        parts.append(
            f"**Too long to show here:** {markdown.text(some(left_out, 10))}. Read them with {command}."
        )
    return "\n\n".join(parts)


def _row(review: Review) -> list[str]:
    item, checks = review.item, review.checks
    changes = markdown.text(", ".join(item.changes))
    vet = ""
    if checks and review.translation:
        vet = checks.vetting.finding.replace("-", " ") if checks.vetting else "not vetted"
    return [
        f"{markdown.cell_code(item.slug)} {markdown.text(item.headline[:120])}",
        f"**{changes}**" if item.weakens_the_gate else changes,
        full_label(checks.result) if checks else "",
        vet,
    ]


def _section(review: Review, shown: set[str], *, whole: bool) -> Iterator[str]:
    """With `whole`, the test itself too; otherwise the promise and what changed."""
    yield f"### {markdown.code(review.item.slug)}"
    if review.checks:
        points = review.checks.points
        yield "\n".join(
            f"- {CHECK_STATES[p.state][0]} {p.topic}: {markdown.text(p.text.replace('`', ''))}"
            for p in points
        )
    added = {diff.path for diff in review.diffs if diff.status == "added"}
    files = [review.prompt, *((*review.translation, *review.helpers) if whole else ())]
    for file in files:
        if file and file.path not in added:
            yield from _file(file)
    for diff in review.diffs:
        remark = "see above" if diff.path in shown else diff.note
        yield f"{markdown.code(diff.path)} ({diff.status}){remark and ': '}{markdown.text(remark)}"
        if diff.text and diff.path not in shown:
            yield markdown.block(diff.text, "diff")


def _file(file: ShownFile) -> Iterator[str]:
    yield f"{markdown.code(file.path)}{file.withheld and ': '}{markdown.text(file.withheld)}"
    if file.text:
        yield markdown.block(file.text, file.language)
