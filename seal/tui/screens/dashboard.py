"""The Dashboard: services, the tree of promises, and the details of whichever is selected."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from seal.engine.tree.model import PROMPT
from seal.tui import services
from seal.tui.children import Child
from seal.tui.details import Details, branch_lines, first_lines, read_details
from seal.tui.operations import Cannot
from seal.tui.promise_tree import PromiseTree
from seal.tui.screens.logs import LogScreen
from seal.tui.screens.view import Key, View
from seal.tui.widgets.page import Line, Page
from seal.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from seal.engine.dashboard.services import ServiceStatus

_ROOMY = 30
_NO_PROMISES = (
    'No promises yet. Write one: `seal outcomes new ui/cart/an-item-can-be-removed "its headline"`.'
)


class DashboardView(View):
    NAME = "dashboard"

    def build(self) -> None:
        self._promises = PromiseTree()
        self._last_list: object = None
        self._details: Details | None = None
        self.rows = Rows("Promises", self._promises.draw, id="promises")
        self.services = Rows("Services", self._draw_service, self._draw_columns, id="services")
        self.detail = Page("Details", id="detail")

    def compose(self) -> ComposeResult:
        yield Vertical(self.services, self.rows, id="lists")
        yield self.detail

    def update(self) -> None:
        board, tree = self.board, self._promises
        keys = tree.arrange(board, self.matches if self.wanted else None)
        self.rows.show(keys, self.or_no_match(board.trouble or (_NO_PROMISES if board.edition else "")))
        self.rows.entitle(self.titled("Promises"), "red first" if tree.red_first else "")
        if not self.rows.steered and not board.going and board.report:
            promises = [key for key in keys if key in board.tree.outcomes]
            self.rows.select(min(promises, key=lambda slug: min(board.severity(slug), 2), default=None))
        self._show_services()
        self.show_selection()

    def keys(self) -> Sequence[Key]:
        feed = self.seal.feed
        if self._on_services and self.services.keys:
            return ["l", ("tab", "next pane"), "a", "A", "+"]
        outcome = self.board.tree.outcomes.get(self.rows.selected or "")
        start = (
            ["u"] if feed.session and not feed.session.port and not self.seal.operations.owns_session else []
        )
        if feed.artifact:
            return [("enter", "details"), "l", "e", "/", "s", "+"]
        if outcome is None:
            return [*start, "r", "a", ("enter", "fold"), "/", "s", "f", "A", "v"]
        if not outcome.translated:
            return [*start, "y", "e", "a", "/", "s"]
        apart: Key = ("Q", "lift" if outcome.quarantined else "quarantine")
        return [*start, "r", "a", ("enter", "details"), *"le/scd", apart, "f", "A", "+"]

    def selection(self) -> str | None:
        return None if self._on_services else self.rows.selected

    def show_selection(self) -> None:
        board, key = self.board, self.rows.selected
        if self._on_services and (service := self._services().get(self.services.selected or "")):
            self._show_plainly(service.name, services.details(service))
        elif key not in board.tree.outcomes:
            self._show_plainly(
                key or "Details", branch_lines(board, key, self._promises.under(key)) if key else []
            )
        elif key in board.awaited or key not in board.results:
            self._show_plainly(key, first_lines(board, key))
        else:
            self.detail.entitle(key)
            if self._details is None or self._details.result != board.results[key]:
                self.detail.show(first_lines(board, key), key)
            read = partial(read_details, board, key, with_record=not self.seal.feed.artifact)
            self.load("details", (board.results[key], board.edition), read, self._show_details)

    def place(self) -> tuple[Path, int | None]:
        outcome, details = self.outcome(), self._details
        if details and details.result.slug == outcome.slug and details.place:
            return self.board.tree.project.root / details.place.path, details.place.line
        return super().place() if outcome.translated else (outcome.directory / PROMPT, None)

    def on_resize(self) -> None:
        self._show_services()

    def on_descendant_focus(self) -> None:
        self._show_services()
        self.show_selection()

    def on_rows_pressed(self, event: Rows.Pressed) -> None:
        key = self.rows.selected
        if (
            event.rows is not self.rows
            or key is None
            or (event.direction >= 0 and key in self.board.tree.outcomes)
        ):
            return
        event.prevent_default()
        self.rows.steered = True
        folded = self._promises.folded
        if event.direction < 0 and (key in folded or key in self.board.tree.outcomes):
            self.rows.select(key.rpartition("/")[0])
        elif event.direction > 0 or (event.direction == 0 and key in folded):
            folded.discard(key)
        else:
            folded.add(key)
        self.update()

    def toggle_order(self) -> None:
        self._promises.red_first = not self._promises.red_first
        self.rows.steered = False
        self.update()

    def show_logs(self) -> None:
        if not self._on_services:
            return super().show_logs()
        from seal.engine.dashboard.services import SessionScrubber

        feed, service = self.seal.feed, self._services().get(self.services.selected or "")
        if service is None or feed.session is None:
            raise Cannot("There is no session, so there are no logs. Press u to start one.")
        scrubber = SessionScrubber(feed.project, feed.session.agent)
        child = Child(service.logs_command, feed.project.root, scrubber=scrubber.current)
        self.app.push_screen(LogScreen({service.name: lambda: child.output}, "Log", child.close))
        return None

    @property
    def _on_services(self) -> bool:
        """Asks the screen, since a key that was typed ahead arrives before the news of a change of focus."""
        if self.screen.focused in (self.rows, self.services):
            self._last_list = self.screen.focused
        return self._last_list is self.services

    def _show_services(self) -> None:
        """On a small terminal they take one line, until they have the focus."""
        feed, known = self.seal.feed, self._services()
        folded = self.app.size.height < _ROOMY and not self._on_services
        absence = services.absence(feed.session, self.seal.operations.owns_session)
        self.services.display = feed.project.uses_tilt and not feed.artifact
        self.services.show(list(known), absence, services.summary(known.values()) if folded else None)
        self.services.entitle("Services", services.subtitle(feed.session))
        self.services.styles.height = 3 if folded else len(known) + 3

    def _show_plainly(self, title: str, lines: Sequence[Line]) -> None:
        self.forget("details")
        self._details = None
        self.detail.entitle(title)
        self.detail.show(lines, title)

    def _show_details(self, details: Details) -> None:
        self._details = details
        self.detail.show(details.lines, details.result.slug)

    def _services(self) -> dict[str, "ServiceStatus"]:
        session = self.seal.feed.session
        return {service.name: service for service in session.services} if session else {}

    def _draw_service(self, name: str, width: int) -> Text:
        return services.row(self._services(), name, width)

    def _draw_columns(self, width: int) -> Text:
        return services.row(self._services(), None, width)
