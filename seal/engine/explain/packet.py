"""What an explanation is made of, and how it is kept to one packet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from seal.common.text import one_line, printable
from seal.engine.tree.model import Outcome
from seal.engine.verdicts import Result

PACKET_BYTES = 7000
"""For the sections' bodies. With their titles and indentation, a printed packet stays near 8 KB."""
MAX_LINE_CHARACTERS = 420
MAX_LINES = 60
_GAP = "[...]"

SectionKind = Literal[
    "verdict",
    "address",
    "places",
    "promise",
    "failure",
    "service",
    "page",
    "cluster",
    "output",
    "round",
    "evidence",
    "next",
]


@dataclass(frozen=True, slots=True)
class Section:
    """Plain text with no control codes, to show as it is."""

    kind: SectionKind
    title: str
    body: str


@dataclass(frozen=True, slots=True)
class Place:
    """A line in the checkout. `path` is from the project root."""

    role: Literal["application", "test"]
    path: str
    line: int
    code: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class Explanation:
    outcome: Outcome
    result: Result
    reason: str
    """The result's, with its paths from the project root."""
    sections: tuple[Section, ...]
    """The whole packet, in reading order."""
    places: tuple[Place, ...]
    """Where to look, likeliest first: the application's lines, then the test's."""
    evidence: tuple[str, ...]
    """The files that the packet lists, from the project root."""
    screenshot: Path | None
    command: str
    """The next command to type: for a translated promise, the one that runs it again."""

    @property
    def causes(self) -> list[Section]:
        """The sections that point past the failed assertion, at what made it fail."""
        return [
            part for part in self.sections if part.kind in ("address", "places", "service", "page", "cluster")
        ]


def fit(sections: Sequence[Section]) -> tuple[Section, ...]:
    """The sections that say something, within the packet's size. Short ones stay whole; the rest share."""
    kept = [
        Section(section.kind, one_line(section.title)[:120], _tidy(section.body))
        for section in sections
        if section.body.strip()
    ]
    room = PACKET_BYTES
    by_size = sorted(range(len(kept)), key=lambda index: _size(kept[index].body))
    for done, index in enumerate(by_size):
        body = clip(kept[index].body, room // (len(kept) - done))
        kept[index] = replace(kept[index], body=body)
        room -= _size(body)
    return tuple(kept)


def clip(text: str, most_bytes: int, most_lines: int = MAX_LINES) -> str:
    """`text` without its middle, if it is too long: a failure says most at its start and at its end."""
    lines = text.split("\n")
    if len(lines) <= most_lines and _size(text) <= most_bytes:
        return text
    head: list[str] = []
    tail: list[str] = []
    room = most_bytes - _size(_GAP)
    while len(head) + len(tail) < min(len(lines), most_lines - 1):
        side, line = (head, lines[len(head)]) if len(head) <= len(tail) else (tail, lines[-len(tail) - 1])
        if _size(line) > room:
            head = head or [line.encode()[: max(0, room - 3)].decode(errors="ignore")]
            break
        side.append(line)
        room -= _size(line)
    return "\n".join([*head, _GAP, *reversed(tail)])


def _tidy(text: str) -> str:
    lines = (line.expandtabs(4).rstrip() for line in printable(text).split("\n"))
    cut = (f"{line[:MAX_LINE_CHARACTERS]} {_GAP}" if line[MAX_LINE_CHARACTERS:] else line for line in lines)
    return "\n".join(cut).strip("\n")


def _size(text: str) -> int:
    """In bytes as printed, each line indented by two."""
    return len(text.encode()) + 2 * text.count("\n") + 3
