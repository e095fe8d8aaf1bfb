"""Colours, glyphs and small pieces of text. Outside text reaches the screen only through `plain` and `prose`.

Styles name the sixteen terminal colours, which the theme maps. No meaning rests on colour alone.
"""

import re
import time

from rich.terminal_theme import TerminalTheme
from rich.text import Text
from textual.theme import Theme

from seal.common.text import printable
from seal.engine.dashboard.board import Board
from seal.engine.record import verdict_history
from seal.engine.verdicts import State
from seal.wording.review import CHECK_STATES

MUTED, FAINT, ACCENT = "bright_black", "black", "blue"
STATES = {**CHECK_STATES, "busy": ("◐", "yellow"), "off": ("·", MUTED)}
TALLIES: dict[State, tuple[str, str]] = {
    "failed": ("✗", "red"),
    "no verdict": ("?", "red"),
    "stale": ("~", "yellow"),
    "passed": ("✓", "green"),
    "quarantined": ("◇", "magenta"),
    "no test yet": ("○", MUTED),
}
_MARKS = {
    verdict_history.PASSED: ("▪", "green"),
    verdict_history.FAILED: ("✗", "red"),
    verdict_history.UNCONFIRMED: ("✗", "yellow"),
    verdict_history.NO_VERDICT: ("?", "red"),
    verdict_history.ABSENT: (" ", ""),
}
_SPINNER = "◐◓◑◒"
_LONGEST_LINE = 10_000


def _theme(name: str, colours: str, cursor: str, line: str) -> tuple[Theme, TerminalTheme]:
    back, panel, text, faint, red, green, yellow, blue, magenta, cyan, muted = colours.split()
    variables = {"block-cursor-blurred-background": cursor, "border": blue, "border-blurred": line}
    variables |= {"scrollbar": line, "scrollbar-background": back, "scrollbar-corner-color": back}
    theme = Theme(
        name, blue, cyan, yellow, red, green, magenta, text, back, back, panel,
        dark=name.endswith("dark"), text_alpha=1, variables=variables,
    )  # fmt: skip

    def rgb(*names: str) -> list[tuple[int, int, int]]:
        return [(int(n[1:3], 16), int(n[3:5], 16), int(n[5:], 16)) for n in names]

    hues = (red, green, yellow, blue, magenta, cyan, text)
    return theme, TerminalTheme(rgb(back)[0], rgb(text)[0], rgb(faint, *hues), rgb(muted, *hues))


DARK, DARK_COLOURS = _theme(
    "seal-dark",
    "#14171f #1e2330 #d5dae5 #363d50 #ff6b7a #6fd08c #eec170 #7aa7ff #c79bf2 #6fd0dd #8791a7",
    cursor="#283350",
    line="#363d50",
)
LIGHT, LIGHT_COLOURS = _theme(
    "seal-light",
    "#fcfcfd #eceef3 #23272f #c5cad6 #c8222f #17793a #946200 #1f5fd1 #8040c8 #0b7285 #636b7c",
    cursor="#dbe6fb",
    line="#c5cad6",
)


def plain(text: str, style: str = "") -> Text:
    """One line of outside text."""
    if len(text) > _LONGEST_LINE:
        text = f"{text[:_LONGEST_LINE]}… ({len(text) - _LONGEST_LINE:,} more characters)"
    line = Text(printable(text).expandtabs(4).replace("\n", " "))
    line.stylize(style)
    return line


def prose(text: str, style: str = "") -> Text:
    """One line, with what stands between backticks picked out."""
    line = Text()
    for place, part in enumerate(re.split(r"`([^`]+)`", plain(text).plain)):
        line.append(part, "cyan" if place % 2 else style)
    return line


def fit(text: Text, width: int) -> Text:
    text.truncate(max(1, width), overflow="ellipsis", pad=True)
    return text


def apart(left: Text, right: Text, width: int) -> Text:
    """`left` and `right` at the two ends of a line. `left` gives way."""
    return Text.assemble(fit(left, width - right.cell_len - 1), " ", right) if right else fit(left, width)


def joined(parts: list[Text], between: str = " · ") -> Text:
    return Text.assemble((between, MUTED)).join(part for part in parts if part)


def fact(state: str, words: str) -> Text:
    glyph, style = STATES[state]
    return plain(f"{glyph} {words}", style)


def promise_state(board: Board, slug: str) -> tuple[str, str, str]:
    """The glyph, the words and the style for how a promise stands."""
    if slug in board.awaited:
        current = board.going and board.going.current == slug
        return (spinner(), "running", ACCENT) if current else ("·", "queued", MUTED)
    if (result := board.results.get(slug)) is None:
        return "·", "unknown", MUTED
    glyph, style = TALLIES[result.state]
    return glyph, result.label, style


def mark(letter: str) -> tuple[str, str]:
    """The glyph and style for a mark of `record.verdict_history`."""
    glyph, style = _MARKS[letter.upper()]
    return glyph, "magenta" if letter.islower() else style


def strip(marks: str) -> Text:
    return Text.assemble(*map(mark, marks))


def spinner() -> str:
    return _SPINNER[int(time.monotonic() * 4) % len(_SPINNER)]
