"""A pane of text that wraps, and the kinds of line that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from seal.tui.look import FAINT, MUTED, plain, prose
from seal.tui.widgets.pane import Pane, cells

MOST_LINES = 4000


@dataclass(frozen=True, slots=True)
class Heading:
    title: str


@dataclass(frozen=True, slots=True)
class Hanging:
    """`body` wraps to the right of `lead`."""

    lead: Text
    body: Text


Line = Text | Heading | Hanging


def section(title: str, lines: Sequence[Line]) -> list[Line]:
    return [Text(), Heading(title), *lines] if lines else []


def labelled(label: str, body: Text, style: str = MUTED, width: int = 10) -> Hanging:
    return Hanging(plain(label.ljust(width), style), body)


def paragraphs(text: str, style: str = "") -> list[Line]:
    return [prose(line, style) for line in text.strip("\n").split("\n")[: MOST_LINES + 1]] if text else []


def verbatim(text: str, style: str = "") -> list[Line]:
    return [plain(line, style) for line in text.strip("\n").split("\n")[: MOST_LINES + 1]] if text else []


class Page(Pane):
    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self.lines: Sequence[Line] = ()
        self._subject: object = None
        self._wrapped: list[Text] = []
        self._width = 0

    def show(self, lines: Sequence[Line], subject: object = None) -> None:
        """A new `subject` is shown from its top; an update of the same one keeps the reader's place."""
        if len(lines) > MOST_LINES:
            lines = [*lines[:MOST_LINES], plain(f"Only the first {MOST_LINES:,} lines are shown.", "yellow")]
        if lines != self.lines:
            self.lines = lines
            self._wrap()
        if subject != self._subject:
            self._subject = subject
            self.scroll_to(y=0, animate=False)

    def on_resize(self) -> None:
        if self.columns - 2 != self._width:
            self._wrap()

    def render_line(self, y: int) -> Strip:
        row = y + self.scroll_offset.y
        line = self._wrapped[row] if row < len(self._wrapped) else ""
        return cells(self, Text.assemble(" ", line), self.columns)

    def _wrap(self) -> None:
        self._width = self.columns - 2
        self._wrapped = [part for line in self.lines for part in self._parts(line)] if self._width > 0 else []
        self.virtual_size = Size(0, len(self._wrapped))
        self.refresh()

    def _parts(self, line: Line) -> list[Text]:
        if isinstance(line, Heading):
            title = plain(line.title, "bold")
            return self._parts(title + Text(" " + "─" * (self._width - title.cell_len - 1), FAINT))
        lead, body = (line.lead, line.body) if isinstance(line, Hanging) else (Text(), line)
        room = max(8, self._width - lead.cell_len)
        if body.cell_len <= room:
            return [Text.assemble(lead, body) if lead else body]
        if 0 < (indent := len(body) - len(body.plain.lstrip(" "))) < room // 2:
            lead, body, room = lead + " " * indent, body[indent:], room - indent
        parts = body.wrap(self.app.console, room, overflow="fold")
        return [Text.assemble(" " * lead.cell_len if n else lead, part) for n, part in enumerate(parts)]
