"""Questions, the filter's prompt, and the help."""

from collections.abc import Callable, Mapping
from typing import ClassVar, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from seal.tui import bars, look
from seal.tui.shell import Shell
from seal.tui.widgets.page import Hanging, Line, Page, section

_IN_A_PANE = (
    ("↑ ↓ j k", "Move, or scroll"),
    ("g G", "The top, the end"),
    ("← →", "Fold or unfold; on Loop, step through rounds"),
    ("enter", "Fold or unfold, or read the details"),
    ("tab", "The next pane"),
)


class _Question(ModalScreen[None]):
    def __init__(self, title: str, text: str, then: Callable[..., object]) -> None:
        super().__init__()
        self._heading, self._text, self._then = title, text, then

    def box(self, *widgets: Input, keys: list[tuple[str, str]]) -> Vertical:
        hints = Static(bars.keys(keys, 40), classes="hints")
        box = Vertical(Static(look.prose(self._text)), *widgets, hints, classes="dialog")
        box.border_title = self._heading
        return box

    def answer(self, *values: str) -> None:
        app = cast(Shell, self.app)
        self.dismiss()
        app.attempt(lambda: self._then(*values))


class Confirm(_Question):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y,enter", "agree"), Binding("n,escape", "dismiss")]

    def compose(self) -> ComposeResult:
        yield self.box(keys=[("y", "yes"), ("n", "no")])

    def action_agree(self) -> None:
        self.answer()


class Ask(_Question):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def compose(self) -> ComposeResult:
        yield self.box(
            Input(placeholder="the reason", compact=True), keys=[("enter", "save"), ("escape", "cancel")]
        )

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.answer(event.value)


class Filter(ModalScreen[None]):
    """Filters as one types. Enter keeps the filter, and escape drops it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "drop"), Binding("up,down", "dismiss")]

    def __init__(self, wanted: str, apply: Callable[[str], object]) -> None:
        super().__init__()
        self._wanted, self._apply = wanted, apply

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(" / "), Input(self._wanted, "filter", compact=True))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply(event.value.strip())

    def on_input_submitted(self) -> None:
        self.dismiss()

    def action_drop(self) -> None:
        self._apply("")
        self.dismiss()


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,?", "dismiss")]

    def __init__(self, sections: Mapping[str, list[tuple[str, str, str]]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        page = Page("Keys", id="help")
        page.entitle("Keys", "↓ more · esc closes")
        wide = self.app.size.width >= 100
        lines: list[Line] = []
        for title, actions in self._sections.items():
            entries = []
            for key, text, command in actions:
                entries.append(_entry(bars.key_name(key), text, command if wide else ""))
                if command and not wide:
                    entries.append(_entry("", "", command))
            lines += section(title, entries)
        lines += section("In a pane", [_entry(keys, text, "") for keys, text in _IN_A_PANE])
        legend = [look.plain(f"{glyph} {state}", style) for state, (glyph, style) in look.TALLIES.items()]
        page.show([*lines[1:], *section("Glyphs", [look.joined(legend, "  ")])])
        yield page


def _entry(keys: str, text: str, command: str) -> Line:
    body = Text.assemble(text.ljust(42 if text and command else 0), (command, "cyan"))
    return Hanging(look.plain(keys.ljust(9), f"bold {look.ACCENT}"), body)
