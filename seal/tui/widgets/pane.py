"""What the widgets share: a titled frame that scrolls, and turning a line of text into cells."""

from collections.abc import Callable
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from seal.tui.look import plain


def cells(widget: Widget, text: Text, width: int, under: Style | None = None) -> Strip:
    base = widget.rich_style + under
    segments = Text.assemble(text).render(widget.app.console)
    return Strip(segments).adjust_cell_length(width).apply_style(base)


class Pane(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,ctrl+d,space", "turn(1)"),
        Binding("pageup,ctrl+u", "turn(-1)"),
        Binding("home,g", "move(-1000000)"),
        Binding("end,G", "move(1000000)"),
    ]

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id)
        self._names = ("", "")
        self.entitle(title)

    @property
    def columns(self) -> int:
        return self.scrollable_content_region.width

    def entitle(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._names:
            self._names = (title, subtitle)
            self.border_title = Content(plain(title).plain)
            self.border_subtitle = Content(plain(subtitle).plain)

    def action_move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False)

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))


class Drawing(Widget):
    """Lines that `draw` makes to fit a width and a height. One that `grows` is as high as its lines."""

    def __init__(self, draw: Callable[[int, int], list[Text]], *, id: str, grows: bool = False) -> None:
        super().__init__(id=id)
        self._draw, self._grows = draw, grows
        self.lines: list[Text] = []

    def redraw(self) -> None:
        lines = self._draw(self.size.width or self.app.size.width, self.size.height)
        if self._grows and len(lines) != len(self.lines):
            self.styles.height = len(lines)
        if lines != self.lines:
            self.lines = lines
            self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        return cells(self, self.lines[y] if y < len(self.lines) else Text(), self.size.width)
