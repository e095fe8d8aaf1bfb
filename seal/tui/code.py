"""Source files, prompts and diffs as lines for a page."""

import re

from rich.text import Text

from seal.tui.look import ACCENT, MUTED, plain, prose
from seal.tui.widgets.page import MOST_LINES, Hanging, Heading, Line

_MOST_HIGHLIGHTED = 40_000
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": MUTED}
_DIFF_HEAD = re.compile(r"index |--- |\+\+\+ ")
_BULLET = re.compile(r"\s*(?:[-*]|\d+\.) ")


def source(path: str, text: str) -> list[Line]:
    from rich.syntax import Syntax

    clean = [plain(line) for line in text.rstrip("\n").split("\n")[: MOST_LINES + 1]]
    if len(text) <= _MOST_HIGHLIGHTED:
        syntax = Syntax("", Syntax.guess_lexer(path), theme="ansi_dark")
        clean = list(syntax.highlight("\n".join(line.plain for line in clean)).split("\n"))
    width = len(str(len(clean)))
    return [Hanging(plain(f"{n:>{width}} ", MUTED), line) for n, line in enumerate(clean, 1)]


def prompt(text: str) -> list[Line]:
    """Markdown, with its paragraphs joined so that they wrap to the pane. Nothing in it is hidden."""
    lines: list[Line] = []
    fenced = False
    joined = re.sub(r"(?m)^([^#`|\s].*)\n(?=[^\W\d])", r"\1 ", text) if "```" not in text else text
    for line in joined.strip("\n").split("\n")[: MOST_LINES + 1]:
        fenced ^= line.startswith("```")
        if fenced or line.startswith("```"):
            lines.append(plain(line, "cyan"))
        elif line.startswith("#"):
            lines.append(plain(line.lstrip("# "), "bold"))
        elif bullet := _BULLET.match(line):
            lines.append(Hanging(plain(bullet[0], ACCENT), prose(line[bullet.end() :])))
        else:
            lines.append(prose(line))
    return lines if text else []


def diff(patch: str) -> list[Line]:
    """Unified hunks, with or without git's heading for each file."""
    lines: list[Line] = []
    in_head = False
    for line in patch.rstrip("\n").split("\n")[: 2 * MOST_LINES] if patch else ():
        if line.startswith("diff --git "):
            in_head = True
            lines += [Text(), Heading(line.rpartition(" b/")[2].removeprefix("diff --git "))]
        elif in_head and not line.startswith("@@"):
            lines += [] if _DIFF_HEAD.match(line) else [plain(line, MUTED)]
        else:
            in_head, style = False, _DIFF_STYLES.get(line[:1], "")
            lines.append(Hanging(plain(line[:1], style), plain(line[1:], style)))
    return lines
