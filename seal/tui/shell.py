"""What every screen and action may use of the app. `app.py` completes it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args

from textual.app import App, SuspendNotSupported
from textual.notifications import SeverityLevel

from seal.engine.dashboard.board import UNREADABLE, sentence
from seal.tui import look
from seal.tui.feed import Feed
from seal.tui.operations import Cannot, Operations

ScreenName = Literal["dashboard", "loop", "quarantine", "review", "checks"]
SCREENS: tuple[ScreenName, ...] = get_args(ScreenName)


@dataclass(frozen=True, slots=True)
class Opening:
    screen: ScreenName = "dashboard"
    slug: str | None = None
    touched: bool = False
    since: str | None = None


class Shell(App[None], inherit_bindings=False):
    feed: Feed
    opening: Opening
    operations: Operations
    shown: ScreenName
    lent = False

    def redraw(self) -> None:
        """Draw the bars again."""
        raise NotImplementedError

    async def show(self, name: ScreenName) -> None:
        raise NotImplementedError

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        self.clear_notifications()
        self.notify(look.prose(text).plain, severity=severity, markup=False, timeout=4 + len(text) / 30)

    def attempt(self, action: Callable[[], Any]) -> Any:
        """Do `action`, or say why it cannot be done."""
        try:
            return action()
        except Cannot as reason:
            self.say(str(reason), "warning")
        except UNREADABLE as error:
            self.say(sentence(error), "error")
        finally:
            self.redraw()

    @contextlib.contextmanager
    def terminal_lent(self) -> Iterator[None]:
        self.lent = True
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(SuspendNotSupported):
                stack.enter_context(self.suspend())
            yield
        self.set_timer(0.2, self._take_back)

    def _take_back(self) -> None:
        self.lent = False
