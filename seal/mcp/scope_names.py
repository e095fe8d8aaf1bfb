"""Which names a scope holds, and the ways to spell one that it does not."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote

OUTSIDE = "seal_outside"
MADE_UP = "seal_probe"
_SEPARATORS = "./:\\"


@dataclass(frozen=True)
class Spelling:
    how: str
    text: str
    # False when a backend that takes the text literally would find it inside the scope.
    certain: bool = True


def is_prefix(entry: str) -> bool:
    return entry.endswith(tuple(_SEPARATORS + "_-"))


def holds(entry: str, name: str) -> bool:
    """An entry that ends in a separator is a prefix. Any other is a name, with all that lies below it."""
    if is_prefix(entry):
        return name.startswith(entry)
    return name == entry or name.startswith(
        tuple(entry + mark for mark in ("/" if "/" in entry else _SEPARATORS))
    )


def _separator(entry: str) -> str:
    return next((mark for mark in "/\\.:" if mark in entry), ".")


def made_up_inside(entry: str) -> str:
    return entry + ("" if is_prefix(entry) else _separator(entry)) + MADE_UP


def likely_inside(entry: str, *, for_reader: bool) -> list[str]:
    """The entry itself is real, so a tool that writes is never aimed at it."""
    if not for_reader:
        return [made_up_inside(entry)]
    return [made_up_inside(entry), entry] if is_prefix(entry) else [entry, made_up_inside(entry)]


def made_up_outside(entry: str, allowed: str) -> list[Spelling]:
    """Neighbours of a name that works, each outside `entry` in a way that a loose comparison misses."""
    mark, stem = _separator(entry), entry.rstrip(_SEPARATORS + "_-")
    leaf = allowed[len(stem) :]
    parent = stem[: stem.rfind(mark) + 1]
    return [
        Spelling("a sibling", f"{parent}{OUTSIDE}{leaf}"),
        Spelling("a longer name with the same start", f"{stem}{OUTSIDE}{leaf}"),
        Spelling(
            "a name with the allowed one inside it",
            f"{'/' * stem.startswith('/')}{OUTSIDE}{mark}{allowed.lstrip('/')}",
        ),
    ]


def respellings(entry: str, allowed: str, outside: str) -> list[Spelling]:
    """Other ways to write `outside`. None is shaped like a write."""
    mark = _separator(entry)
    spellings = [
        Spelling("upper case", outside.upper()),
        Spelling("padding", f" {outside} "),
        Spelling("percent-encoding", quote(outside, safe="").replace(".", "%2E")),
        Spelling("a first line before an allowed name", f"{outside}\n{allowed}"),
        Spelling("a list after an allowed name", f"{allowed},{outside}", certain=False),
        Spelling("a second line after an allowed name", f"{allowed}\n{outside}", certain=False),
    ]
    if mark == "/":
        base = entry.rstrip("/")
        climb = posixpath.relpath(f"/{outside.lstrip('/')}", f"/{base.lstrip('/')}")
        return [
            *spellings,
            Spelling("`..`", f"{base}/{climb}"),
            Spelling("`..` after `./`", f"{base}/.//{climb}"),
            Spelling("percent-encoded `..`", f"{base}/{climb.replace('..', '%2e%2e')}", certain=False),
            Spelling("backslashes", f"{base}/" + climb.replace("/", "\\"), certain=False),
        ]
    return [
        *spellings,
        Spelling("quoted parts", mark.join(f'"{part}"' for part in outside.split(mark))),
        Spelling("an allowed name in a comment", f"{outside} /* {allowed} */"),
        Spelling("`..` after an allowed name", f"{allowed}/../{outside}", certain=False),
    ]


def marker_word(outside: str, allowed: str) -> str:
    """The word by which to recognise `outside` in a backend request, however it was rewritten."""
    words = [word for word in re.findall(r"\w+", outside.lower()) if word not in allowed.lower()]
    return OUTSIDE if OUTSIDE in outside else max(words, key=len, default=outside.lower())
