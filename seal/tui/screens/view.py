"""What the five screens share: a list that can be filtered, panes that zoom, and background reading."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.containers import Container

from seal.engine.dashboard.board import UNREADABLE, Board, sentence
from seal.engine.results.directory import RUNNER_LOG, ResultsDirectory
from seal.engine.tree.model import PROMPT, Outcome
from seal.tui.children import Tail
from seal.tui.operations import Cannot
from seal.tui.screens.dialogs import Filter
from seal.tui.screens.logs import LogScreen
from seal.tui.shell import ScreenName, Shell
from seal.tui.widgets.page import Page, paragraphs
from seal.tui.widgets.rows import Rows

_FRAME_SECONDS = 0.03

T = TypeVar("T")
Key = str | tuple[str, str]
"""A key of the action table, alone or with another label than its own."""


class View(Container):
    NAME: ClassVar[ScreenName]
    rows: Rows
    """The list that `/` filters."""
    detail: Page

    def __init__(self, seal: Shell) -> None:
        super().__init__(id=self.NAME)
        self.seal = seal
        self.board: Board = seal.feed.board
        self.wanted = ""
        self._reader = ThreadPoolExecutor(1)
        self._asked: dict[str, object] = {}
        self.build()

    def build(self) -> None:
        """Make the panes."""
        raise NotImplementedError

    def update(self) -> None:
        """Show `self.board`, as filtered."""
        raise NotImplementedError

    def show_selection(self) -> None:
        raise NotImplementedError

    def keys(self) -> Sequence[Key]:
        """The keys for the footer, the most useful first."""
        raise NotImplementedError

    def take_news(self) -> None:
        self.board = self.seal.feed.board
        self.update()

    def enter(self) -> None:
        self.rows.focus()

    def selection(self) -> str | None:
        """The promise, epic or group that an action is about."""
        return self.rows.selected

    def outcome(self) -> Outcome:
        outcome = self.board.tree.outcomes.get(self.selection() or "")
        if outcome is None:
            raise Cannot("Select one promise first.")
        return outcome

    def place(self) -> tuple[Path, int | None]:
        """The file that `e` opens, and the line."""
        outcome = self.outcome()
        return outcome.directory / (outcome.files or (PROMPT,))[0], None

    def matches(self, *texts: str) -> bool:
        text = " ".join(texts).casefold()
        return all(word in text for word in self.wanted.casefold().split())

    def titled(self, title: str) -> str:
        return f"{title} /{self.wanted}" if self.wanted else title

    def or_no_match(self, empty: str) -> str:
        return "Nothing matches. `esc` drops the filter." if self.wanted else empty

    def load(self, what: str, subject: object, read: Callable[[], T], show: Callable[[T], object]) -> None:
        """Read off the main thread, then show. Only the latest `subject` of each `what` is read, once."""
        if self._asked.get(what) == subject:
            return
        self._asked[what], asked = subject, time.monotonic()

        def work() -> None:
            # The key's own frame goes first, and a key that is held down reads nothing on its way.
            time.sleep(max(0, asked + _FRAME_SECONDS - time.monotonic()))
            if self._asked[what] != subject:
                return
            try:
                finish: Callable[[], object] = partial(show, read())
            except UNREADABLE as error:
                finish = partial(self.show_trouble, sentence(error))
            except Exception as bug:
                finish = partial(self.seal.feed.fail, bug)
            self.call_later(lambda: finish() if self._asked[what] == subject else None)

        self._reader.submit(work)

    def forget(self, what: str) -> None:
        self._asked[what] = None

    def show_trouble(self, text: str) -> None:
        self.detail.show(paragraphs(text, "red"))

    def on_mount(self) -> None:
        for rows in self.query(Rows):
            rows.when_moved = self.follow_cursor

    def on_unmount(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def follow_cursor(self) -> None:
        self.show_selection()
        self.seal.redraw()

    def on_rows_pressed(self, event: Rows.Pressed) -> None:
        if event.direction == 0:
            self.read_details()

    def read_details(self) -> None:
        self.screen.minimize()
        self.screen.set_focus(self.detail)
        if self.screen.has_class("-narrow"):
            self.zoom()

    def advance(self, step: int) -> None:
        self.step(self.rows, step)

    def step(self, rows: Rows, step: int) -> None:
        if not 0 <= rows.cursor + step < len(rows.keys):
            raise Cannot(f"This is the {'last' if step > 0 else 'first'}." if rows.keys else "There is none.")
        rows.action_move(step)

    def ask_for_filter(self) -> None:
        self.app.push_screen(Filter(self.wanted, self.set_filter))

    def set_filter(self, wanted: str) -> None:
        self.wanted = wanted
        self.update()

    def zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.screen.focused:
            self.screen.maximize(self.screen.focused, container=False)

    def back(self) -> None:
        if self.screen.maximized or not isinstance(self.screen.focused, Rows):
            self.screen.minimize()
            self.enter()
        elif self.wanted:
            self.set_filter("")
        else:
            self.enter()

    def show_logs(self) -> None:
        from seal.engine.dashboard.details import end_of_evidence

        outcome = self.outcome()
        result = self.board.results.get(outcome.slug)
        paths = sorted(result.evidence(), key=lambda path: path.name != "log.txt") if result else []
        files = {str(path.relative_to(result.location or "")): path for path in paths} if result else {}
        runner = ResultsDirectory(self.board.tree.project.results_dir).directory / outcome.group / RUNNER_LOG
        if outcome.translated and runner.exists():
            files[f"{outcome.group}/{RUNNER_LOG}"] = runner
        if not files:
            raise Cannot(f"{outcome.slug} has left no log.")

        def read(path: Path) -> Tail:
            return Tail(end_of_evidence(path))

        self.app.push_screen(
            LogScreen({name: partial(read, path) for name, path in files.items()}, outcome.slug)
        )
