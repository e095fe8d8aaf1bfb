"""Quoting a file in Markdown."""

import re


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max(3, longest_backticks(text) + 1)
    body = text.rstrip("\n")
    return f"{fence}{language if language.isalnum() else ''}\n{body}\n{fence}"


def longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
