"""A log that is followed while its end is in view. A flood costs a redraw every tenth of a second."""

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from seal.tui.children import Tail
from seal.tui.look import MUTED, plain
from seal.tui.widgets.pane import Pane, cells


class LogPane(Pane):
    def __init__(self, *, id: str) -> None:
        super().__init__("", id=id)
        self._tail = Tail()
        self._wanted = ""
        self._count = -1
        self._lines: list[bytes] = []

    def on_mount(self) -> None:
        self.set_interval(0.1, self._update)

    def follow(self, tail: Tail, wanted: str = "") -> None:
        """Show the lines of `tail` that hold `wanted`."""
        self._tail, self._wanted, self._count = tail, wanted, -1
        self._update()

    def on_resize(self) -> None:
        self.follow(self._tail, self._wanted)

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line = Text()
        if top + y < len(self._lines):
            line = plain(" " + self._lines[top + y].decode(errors="replace"))
            if self._wanted:
                line.highlight_words([self._wanted], "reverse", case_sensitive=False)
        elif top + y == 0:
            line = plain(" No line matches." if self._wanted else " Nothing here yet.", MUTED)
        return cells(self, line, left + self.columns).crop(left, left + self.columns)

    def _update(self) -> None:
        # Someone who has scrolled back is reading: the lines hold still until they return to the end.
        if self._count == self._tail.count or (self._count >= 0 and self.scroll_y < self.max_scroll_y):
            return
        self._count, lines = self._tail.read()
        wanted = self._wanted.encode(errors="replace").lower()
        self._lines = [line for line in lines if wanted in line.lower()] if wanted else lines
        self.virtual_size = Size(max(map(len, self._lines), default=0) + 2, len(self._lines))
        self.scroll_to(y=self.max_scroll_y, animate=False, force=True)
        self.refresh()
