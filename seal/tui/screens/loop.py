"""The Loop: promises against rounds, red over time, and what each round changed."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from seal.engine.history.loop import Round
from seal.engine.record.verdict_history import FAILING, RED, strips
from seal.tui import look, rounds
from seal.tui.look import MUTED, fit, plain
from seal.tui.operations import Cannot
from seal.tui.screens.view import Key, View
from seal.tui.widgets.page import Line, Page
from seal.tui.widgets.pane import Drawing
from seal.tui.widgets.rows import Rows

_NAME_COLUMNS = 60


class LoopView(View):
    NAME = "loop"

    def build(self) -> None:
        self._marks: dict[str, str] = {}
        self._entries: dict[str, rounds.Entry] = {}
        self._arranged: object = None
        self._diff: tuple[int, list[Line]] = (0, [])
        self.plot = Drawing(lambda *size: rounds.plot(self.board.loop, self._number, *size), id="plot")
        self.plot.border_title = "Red over rounds"
        self.rounds = Rows("Rounds", self._draw_round, id="rounds")
        self.rows = Rows("Promises by round", self._draw_promise, self._draw_numbers, id="grid")
        self.detail = Page("Round", id="round")

    def compose(self) -> ComposeResult:
        yield from (self.rounds, self.plot, self.rows, self.detail)

    def enter(self) -> None:
        self.rounds.focus()

    def update(self) -> None:
        board, loop = self.board, self.board.loop
        if self._arranged != (board.edition, self.wanted):
            self._arranged = (board.edition, self.wanted)
            self._arrange()
        none = "No round yet. Press `a` to run one: the whole suite."
        if self.seal.feed.artifact:
            none = "A results directory holds one run and no loop."
        self.rounds.show(list(self._entries), board.gap or none)
        self.rounds.entitle("Rounds", rounds.budget(loop))
        if not self.rounds.steered and self._entries:
            self.rounds.select(list(self._entries)[-1])
        self.show_selection()

    def keys(self) -> Sequence[Key]:
        on_a_promise: list[Key] = ["r", "d", "l", "e"] if self.rows.has_focus else []
        return [("← →", "round"), ("enter", "changes"), ("tab", "next pane"), *on_a_promise, *"aA/+"]

    def selection(self) -> str | None:
        if self.screen.focused is not self.rows:
            raise Cannot("Select a promise in the grid first: tab goes there.")
        return self.rows.selected

    def show_selection(self) -> None:
        board, key = self.board, self.rounds.selected
        entry = self._entries.get(key or "")
        self.detail.entitle(f"Round {entry.number}" if isinstance(entry, Round) else "Between rounds")
        lines = rounds.details(board.loop, entry) if entry else []
        if isinstance(entry, Round) and entry.changed_files:
            run = entry.run.id
            lines += self._diff[1] if self._diff[0] == run else []
            read = partial(rounds.read_changes, board.tree.project, board.loop, entry)
            self.load("diff", run, read, partial(self._take_diff, run))
        self.detail.show(lines, key)
        self.plot.redraw()
        self.rows.redraw()

    def on_rows_pressed(self, event: Rows.Pressed) -> None:
        if event.direction:
            self.rounds.action_move(event.direction)

    def advance(self, step: int) -> None:
        self.step(self.rounds, step)

    @property
    def _number(self) -> int:
        entry = self._entries.get(self.rounds.selected or "")
        return entry.number if isinstance(entry, Round) else 0

    def _take_diff(self, run: int, lines: list[Line]) -> None:
        self._diff = (run, lines)
        self.show_selection()

    def _arrange(self) -> None:
        loop = self.board.loop
        self._entries = rounds.entries(loop)
        history = [this.run.verdicts for this in loop.rounds]
        slugs = {slug for index in {verdicts.index for verdicts in history} for slug in index.slugs}
        marks = self._marks = strips(history, [slug for slug in slugs if self.matches(slug)])
        cycling = {cycle.slug for cycle in loop.cycles}

        def order(slug: str) -> tuple[bool, bool, bool, str]:
            return slug not in cycling, marks[slug][-1] not in RED, set(marks[slug]).isdisjoint(FAILING), slug

        self.rows.show(sorted(marks, key=order), self.or_no_match(""))
        self.rows.entitle(
            self.titled("Promises by round"), "▪ passed  ✗ failed  ? no verdict" if marks else ""
        )

    def _columns(self, width: int) -> tuple[int, int, range]:
        """The room for a name and for a round, and the rounds in view."""
        total = len(self.board.loop.rounds)
        cell = len(str(total)) + 2 if total < 10 else len(str(total)) + 1
        name = max(width // 2, min(_NAME_COLUMNS, width - total * cell))
        return name, cell, rounds.window(total, self._number, (width - name) // cell)

    def _draw_round(self, key: str, width: int) -> Text:
        return rounds.row(self.board.loop, self._entries[key], width)

    def _draw_numbers(self, width: int) -> Text:
        name, cell, numbers = self._columns(width)
        chosen = f"bold reverse {look.ACCENT}"
        heads = ((f"{n} ".rjust(cell), chosen if n == self._number else MUTED) for n in numbers)
        return Text.assemble(" " * name, *heads)

    def _draw_promise(self, slug: str, width: int) -> Text:
        name, cell, numbers = self._columns(width)
        marks, loop = self._marks[slug], self.board.loop
        label = plain(slug, MUTED if set(marks).isdisjoint(FAILING) else "")
        cycling = any(cycle.slug == slug for cycle in loop.cycles)
        line = look.apart(label, plain("cycle" if cycling else "", "bold red"), name - 1) + " "
        for number in numbers:
            glyph, style = look.mark(marks[number - 1])
            line.append(f"{glyph} ".rjust(cell), style)
        return fit(line, width)
