"""A list with a cursor. Rows are known by key, so the cursor stays on its row when the list changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from seal.tui.look import ACCENT, MUTED, fit, prose
from seal.tui.widgets.pane import Pane, cells


class Rows(Pane):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "press(0)"),
        Binding("left,h", "press(-1)"),
        Binding("right", "press(1)"),
    ]

    @dataclass
    class Pressed(Message):
        """`direction` is -1 for left, 1 for right and 0 for enter."""

        rows: "Rows"
        direction: int

    def __init__(
        self,
        title: str,
        draw: Callable[[str, int], Text],
        heading: Callable[[int], Text] | None = None,
        *,
        id: str,
    ) -> None:
        super().__init__(title, id=id)
        self._draw, self._heading = draw, heading
        self._pinned = 1 if heading else 0
        self._empty = ""
        self._summary: Text | None = None
        self._drawn: LRUCache[tuple[str, int], Strip] = LRUCache(300)
        self.keys: Sequence[str] = ()
        self.cursor = 0
        self.when_moved: Callable[[], object] = lambda: None
        """Called when the user moves the cursor. What a message changed would be drawn a frame later."""
        self.steered = False
        """Whether the user has chosen a row. Until then a screen may choose for them."""

    @property
    def selected(self) -> str | None:
        return self.keys[self.cursor] if self.keys else None

    def show(self, keys: Sequence[str], empty: str = "", summary: Text | None = None) -> None:
        """`empty` is what to say when there are no rows. A `summary` is shown in their place."""
        selected, moved = self.selected, keys != self.keys or summary != self._summary
        self.keys, self._empty, self._summary = keys, empty, summary
        if moved:
            self.virtual_size = Size(0, 1 if summary else len(keys) + self._pinned)
            self._place(keys.index(selected) if selected in keys else self.cursor)
        self.redraw()

    def redraw(self) -> None:
        """The rows may look different now."""
        self._drawn.clear()
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def select(self, key: str | None) -> None:
        if key != self.selected and key in self.keys:
            self._place(self.keys.index(key))

    def action_move(self, lines: int) -> None:
        self.steered = True
        self._place(self.cursor + lines)
        self.when_moved()

    def action_press(self, direction: int) -> None:
        self.post_message(self.Pressed(self, direction))

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and 0 <= (row := spot.y - self._pinned) < len(self.keys) - self.scroll_offset.y:
            self.action_move(row + self.scroll_offset.y - self.cursor)
            if event.chain == 2:
                self.action_press(0)

    def on_resize(self) -> None:
        self._place(self.cursor)

    def render_line(self, y: int) -> Strip:
        width, row = self.columns, y - self._pinned + self.scroll_offset.y
        if self._summary:
            return cells(self, fit(Text.assemble(" ", self._summary if y == 0 else ""), width), width)
        if not self.keys:
            lines = prose(self._empty, MUTED).wrap(self.app.console, max(1, width - 2))
            return cells(self, Text.assemble(" ", lines[y] if y < len(lines) else ""), width)
        if self._heading and y == 0:
            return cells(self, Text.assemble(" ", self._heading(width - 2)), width)
        if row >= len(self.keys):
            return cells(self, Text(), width)
        key = self.keys[row]
        if row == self.cursor:
            line = Text.assemble(("▌", ACCENT), self._draw(key, width - 2))
            return cells(self, line, width, self._cursor_style() if self.has_focus else None)
        if (key, width) not in self._drawn:
            self._drawn[key, width] = cells(self, Text.assemble(" ", self._draw(key, width - 2)), width)
        return self._drawn[key, width]

    def _cursor_style(self) -> Style:
        if self.app.native_ansi_color:
            return Style(reverse=True)
        return Style(bgcolor=self.get_component_rich_style("rows--cursor").bgcolor)

    def _place(self, row: int) -> None:
        self.cursor = max(0, min(row, len(self.keys) - 1))
        if (height := self.size.height - self._pinned) > 0:
            margin = min(2, (height - 1) // 2)
            top = max(self.cursor + margin - height + 1, min(self.scroll_offset.y, self.cursor - margin))
            self.scroll_to(y=max(0, top), animate=False, force=True)
        self.refresh()
