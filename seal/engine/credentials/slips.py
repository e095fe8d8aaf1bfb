"""What pasting or mistyping does to a reference. Such a value must not pass for a literal."""

import re
import unicodedata

SCHEME = r"[A-Za-z0-9][A-Za-z0-9+._-]*"

# Punctuation or a second `KEY=`, the scheme, and `://` or something like it. After a `/`, it is a path.
_START = re.compile(
    rf"(?:\w+=)?[\W_]*+(?<!/)(?P<scheme>{SCHEME})"
    r"(?:\s*[:;][:;\s]*[/\\]|\s*//|(?P<no_slash>:)(?=[^\s:\d][^\s:]*\Z))"
)
# Fillers and selectors, which Unicode counts as printable.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]")
_QUOTES = "\"'`\u00b4\u00ab\u00bb\u2018\u2019\u201a\u201c\u201d\u201e\u2039\u203a"
_CLOSERS = {")": "(", "]": "[", "}": "{"}


def apparent_scheme(value: str, *, single_quoted: bool) -> str | None:
    """The scheme that `value` starts with, to a reader who overlooks a slip."""
    start = _START.match(visible(value))
    return start["scheme"].lower() if start and not (start["no_slash"] and single_quoted) else None


def visible(text: str) -> str:
    """`text` without what cannot be seen, and with wide letters and marks as plain ones."""
    plain = _BLANK.sub("", unicodedata.normalize("NFKC", text))
    return plain if plain.isprintable() else "".join(c for c in plain if c.isprintable() or c.isspace())


def slip_in(value: str, scheme: str) -> str | None:
    """What keeps `value` from being a reference with `scheme`. It repeats nothing of the value."""
    start, _, item = value.partition("://")
    if not value.isprintable() or _BLANK.search(value):
        return "holds a line break or an invisible character"
    if start.lower() != scheme:
        return f"does not start with exactly {scheme}://"
    if not item.strip():
        return "has no item"
    first, last = visible(item)[0], visible(item)[-1]
    if first in f"{_QUOTES} <:":
        return "has a stray character before its item"
    if last in f"{_QUOTES} >,;.:!?\\\u3001\u3002" or (last in _CLOSERS and _CLOSERS[last] not in item):
        return "has a stray character at its end"
    return None
