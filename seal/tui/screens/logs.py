"""Logs on the whole screen: a service's, a command's, or each file of a promise's evidence."""

import asyncio
from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from seal.tui import bars, look
from seal.tui.children import Tail
from seal.tui.screens.dialogs import Filter
from seal.tui.widgets.log import LogPane
from seal.tui.widgets.pane import Drawing


class LogScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,l,o", "dismiss"),
        Binding("]", "turn(1)"),
        Binding("[", "turn(-1)"),
        Binding("/", "filter"),
    ]

    def __init__(
        self,
        logs: Mapping[str, Callable[[], Tail]],
        about: str = "",
        on_leaving: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self._logs, self._about, self._on_leaving = logs, about, on_leaving
        self._names, self._at, self._wanted = list(logs), 0, ""
        self._pane = LogPane(id="log")
        self._tabs = Drawing(self._draw_tabs, id="top", grows=True)

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._pane
        yield Drawing(self._draw_keys, id="bottom", grows=True)

    def on_mount(self) -> None:
        self.action_turn(0)

    async def on_unmount(self) -> None:
        await asyncio.to_thread(self._on_leaving)

    def action_turn(self, step: int) -> None:
        self._at = (self._at + step) % len(self._names)
        self._show(self._wanted)
        self._tabs.redraw()

    def action_filter(self) -> None:
        self.app.push_screen(Filter(self._wanted, self._show))

    def _show(self, wanted: str) -> None:
        self._wanted = wanted
        self._pane.entitle(self._about or "Output", f"/{wanted}" if wanted else "")
        self._pane.follow(self._logs[self._names[self._at]](), wanted)

    def _draw_tabs(self, width: int, height: int) -> list[Text]:
        chosen = f"bold reverse {look.ACCENT}"
        tabs = [
            look.plain(f" {name} ", chosen if n == self._at else "") for n, name in enumerate(self._names)
        ]
        first = self._at if sum(tab.cell_len for tab in tabs[: self._at + 1]) > width else 0
        return [look.fit(Text().join(tabs[first:]), width)]

    def _draw_keys(self, width: int, height: int) -> list[Text]:
        turning = [("[ ]", "other files")] if len(self._names) > 1 else []
        keys = [("escape", "back"), *turning, ("/", "filter"), ("G", "follow the end"), ("← →", "sideways")]
        return [bars.keys(keys, width)]
