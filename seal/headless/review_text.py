"""Reviews as text: side by side on a wide terminal, stacked on a narrow one or in a pipe."""

import sys
from typing import TYPE_CHECKING

from seal.common.text import printable
from seal.engine.review.files import ShownFile
from seal.engine.review.items import Review
from seal.headless import output
from seal.wording.review import CHECK_STATES, LEFT_TO_JUDGE

if TYPE_CHECKING:
    from rich.console import RenderableType

SIDE_BY_SIDE_COLUMNS = 120


def show_reviews(reviews: list[Review], base: str | None, no_base: str | None) -> None:
    shown: set[str] = set()
    for index, review in enumerate(reviews):
        item = review.item
        output.say("\n" if index else "", (item.slug, "bold"), f"  {item.headline}")
        if item.changes:
            output.say(
                (f"In this change: {', '.join(item.changes)}", "red" if item.weakens_the_gate else "cyan")
            )
        if review.prompt:
            _show_beside(review.prompt, review.translation)
        for helper in review.helpers:
            _show("Helper", helper, shown)
        for diff in review.diffs:
            _show(diff.status.capitalize(), ShownFile(diff.path, diff.text, diff.note), shown, "diff")
        if review.checks:
            output.say("\n", ("Settled mechanically", "bold"))
            for point in review.checks.points:
                glyph, style = CHECK_STATES[point.state]
                output.say((f"  {glyph} {point.topic:10}", style), f"  {point.text}")
    if any(review.translation for review in reviews):
        output.say("\n", LEFT_TO_JUDGE)
    if base is None:
        output.say(f"There is no diff. {no_base}")
    elif any(review.diffs for review in reviews):
        output.say(f"Changes are measured from {base}.")
    else:
        output.say(f"Unchanged since {base}.")


def _show_beside(prompt: ShownFile, translation: tuple[ShownFile, ...]) -> None:
    if sys.stdout.isatty() and translation:
        from rich.console import Console, Group
        from rich.table import Table

        console = Console()
        if console.width >= SIDE_BY_SIDE_COLUMNS:
            table = Table.grid(expand=True, padding=(0, 3))
            table.add_column(ratio=2)
            table.add_column(ratio=3)
            tests = Group(*(_highlighted("Translation", file) for file in translation))
            table.add_row(_highlighted("Promise", prompt), tests)
            console.print(table)
            return
    _show("Promise", prompt, set())
    for file in translation:
        _show("Translation", file, set())


def _show(role: str, file: ShownFile, shown: set[str], lexer: str | None = None) -> None:
    """A file that several reviews share is printed once."""
    if (key := f"{role} {file.path}") in shown:
        file = ShownFile(file.path, "", "see above")
    shown.add(key)
    if sys.stdout.isatty():
        from rich.console import Console

        Console().print(_highlighted(role, file, lexer))
    else:
        output.say(_title(role, file), *(["\n", file.text.rstrip("\n")] if file.text else []))


def _title(role: str, file: ShownFile) -> str:
    return f"\n── {role}: {file.path}{f' ({file.withheld})' if file.withheld else ''}"


def _highlighted(role: str, file: ShownFile, lexer: str | None = None) -> "RenderableType":
    from rich.console import Group
    from rich.syntax import Syntax
    from rich.text import Text

    title = Text(printable(_title(role, file)), "bold", overflow="fold")
    if not file.text:
        return title
    numbered = role in ("Translation", "Helper")
    lexer = lexer or Syntax.guess_lexer(file.path)
    return Group(
        title, Syntax(file.text.rstrip("\n"), lexer, theme="ansi_dark", line_numbers=numbered, word_wrap=True)
    )
