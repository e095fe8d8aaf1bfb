"""The frame around the screens: the bars, the keys, and updates from the feed."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen

from seal.common.signals import INTERRUPTS
from seal.tui import bars, look
from seal.tui.feed import Feed
from seal.tui.keys import ACTIONS, VIEWS
from seal.tui.operations import Operations
from seal.tui.screens.dialogs import Confirm
from seal.tui.screens.view import View
from seal.tui.shell import SCREENS, Opening, ScreenName, Shell
from seal.tui.terminal import TerminalDriver
from seal.tui.widgets.pane import Drawing

_WIDE = 110


class News(Message):
    """The feed has a new board or session."""


class Frame(Screen[None]):
    ALLOW_IN_MAXIMIZED_VIEW = "#top, #bottom"
    ESCAPE_TO_MINIMIZE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding(key, f"app.act({key!r})") for key in ACTIONS]


class SealApp(Shell, inherit_bindings=False):
    CSS_PATH = "seal.tcss"
    TITLE = "seal"
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]

    def __init__(
        self,
        feed: Feed,
        opening: Opening | None = None,
        director: "Callable[[SealApp], Awaitable[None]] | None" = None,
    ) -> None:
        super().__init__(TerminalDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.feed, self.opening, self._director = feed, opening or Opening(), director
        self.operations = Operations(feed, partial(self.call_later, self._command_ended))
        self.signalled: int | None = None
        self.narration = ""
        self.shown = self.opening.screen
        self._views: dict[ScreenName, View] = {}
        self._top = Drawing(self._draw_top, id="top", grows=True)
        self._bottom = Drawing(self._draw_bottom, id="bottom", grows=True)
        self.register_theme(look.DARK)
        self.register_theme(look.LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = look.DARK_COLOURS, look.LIGHT_COLOURS
        asked = os.environ.get("TEXTUAL_THEME", "")
        usual = asked if asked in self.available_themes else look.DARK.name
        self.theme = "ansi-dark" if self.native_ansi_color else usual

    @property
    def view(self) -> View:
        return self._views[self.shown]

    def get_default_screen(self) -> Screen[None]:
        # Textual sets this class only after the first frame, which would then be laid out wrongly.
        return Frame(id="_default", classes="-wide" if self.size.width >= _WIDE else "-narrow")

    def compose(self) -> ComposeResult:
        yield self._top
        yield Container(self._new_view(self.shown), id="views")
        yield self._bottom

    def on_mount(self) -> None:
        self._ticker = self.set_interval(0.25, self._tick, pause=True)
        self.set_interval(30, self.on_news)
        self.feed.on_news = lambda: self.post_message(News())
        self.view.enter()
        self.on_news()
        if threading.current_thread() is threading.main_thread() and not self.is_headless:
            for number in INTERRUPTS:
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)
        if self._director:
            self.run_worker(self._director(self))

    def on_news(self) -> None:
        if self.feed.bug:
            raise self.feed.bug
        # News, and the end of a command, can still arrive while the app closes.
        if not self.view.is_attached:
            return
        self.view.take_news()
        self.redraw()
        (self._ticker.resume if self.feed.board.going else self._ticker.pause)()

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._top and event.y == 0:
            edge = 0
            for name, label in zip(SCREENS, bars.tab_labels(self.feed.board), strict=True):
                if edge <= event.x < (edge := edge + len(label)):
                    self.call_later(self.show, name)

    def redraw(self) -> None:
        if self.view.is_attached:
            self._top.redraw()
            self._bottom.redraw()

    async def action_act(self, key: str) -> None:
        action = ACTIONS[key]
        if self.shown not in action.screens:
            places = " or ".join(name.capitalize() for name in action.screens)
            self.say(f"{key} ({action.label}) works on {places}.", "warning")
            return
        if asyncio.iscoroutine(done := self.attempt(partial(action.do, self.view))):
            await done

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for key, action in ACTIONS.items():
            if self.shown in action.screens and action.label != "palette":
                about = f"  {bars.key_name(key):8}{action.command}".rstrip()
                yield SystemCommand(action.help, about, partial(self.action_act, key))

    async def show(self, name: ScreenName) -> None:
        self.screen.minimize()
        self.clear_notifications()
        if name not in self._views:
            await self.query_one("#views").mount(self._new_view(name))
        self.shown = name
        for other, view in self._views.items():
            view.display = other == name
        self.view.enter()
        self.on_news()

    async def action_quit(self) -> None:
        own = {"the run": self.operations.busy, "the Tilt session": self.operations.owns_session}
        ending = " and ".join(name for name, going in own.items() if going)
        if ending and not self._director and not isinstance(self.screen, Confirm):
            self.push_screen(Confirm("Quit?", f"That ends {ending} that you started here.", self.exit))
        else:
            self.exit()

    def _command_ended(self, failure: str) -> None:
        self.redraw()
        if failure:
            self.say(failure, "error")

    def _new_view(self, name: ScreenName) -> View:
        self._views[name] = VIEWS[name](self)
        return self._views[name]

    def _tick(self) -> None:
        self._top.redraw()
        self.view.rows.redraw()

    def _on_signal(self, number: int) -> None:
        # A Ctrl-C that was meant for the editor reaches the dashboard too.
        if not (self.lent and number == signal.SIGINT):
            self.signalled = number
            self.exit()

    def _draw_top(self, width: int, height: int) -> list[Text]:
        board = self.feed.board
        return [bars.tabs(board, self.shown, width), *bars.status(board, width, self.feed.artifact)]

    def _draw_bottom(self, width: int, height: int) -> list[Text]:
        keys = [*(["x"] if self.operations.busy else []), *self.view.keys()]
        hints = [key if isinstance(key, tuple) else (key, ACTIONS[key].label) for key in keys]
        story = look.prose(self.narration, "bold yellow").wrap(self.console, max(1, width - 2))
        told = [Text.assemble(" ", line) for line in story if line]
        footer = bars.keys(hints, width, [("?", "help"), ("q", "quit")])
        return [*told, *self.operations.last_command(width), footer]

    def _fatal_error(self) -> None:
        """Textual would print each frame's local variables, and those can hold secrets."""
        from rich.traceback import Traceback

        self.panic(Traceback(show_locals=False, width=None))
