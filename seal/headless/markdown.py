"""Putting people's text into Markdown so that it stays text: no markup, link, mention or command."""

import re

from seal.common.text import one_line, printable
from seal.engine.fences import fenced, longest_backticks

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#]|^[-+=/]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.")
# The platforms find mentions and references after Markdown is rendered, so a backslash does not stop them.
_REFERENCE = re.compile(r"(@(?=\w)|[#!](?=\d))")
_WORD_JOINER = "\u2060"


def text(words: str) -> str:
    """`words` on one line, fit for a paragraph, a heading or a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", _REFERENCE.sub(rf"\1{_WORD_JOINER}", one_line(words)))


def code(words: str) -> str:
    """`words` as inline code. In a table's cell, use `cell_code`."""
    line = one_line(words)
    ticks = "`" * (longest_backticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def cell_code(words: str) -> str:
    return text(words) if "|" in words else code(words)


def block(content: str, language: str = "") -> str:
    """`content` as a code block."""
    return fenced(printable(content), language)


def table(header: list[str], rows: list[list[str]]) -> str:
    """A table of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
