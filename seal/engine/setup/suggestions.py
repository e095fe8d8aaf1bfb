"""Changes that Seal proposes and never makes, in a form that a person can paste and a script can apply."""

import io
import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seal.common.text import read_text

Kind = Literal[
    "tool", "cluster", "project", "tiltfile", "manifests", "credentials", "outcomes", "codeowners", "platform"
]
Apply = Literal["edit", "run", "manual"]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """An `edit` puts `config` in place of `replaces` lines of `path`, from `line`. A `run` is its `command`.

    A `manual` one needs a decision, or reaches outside the checkout.
    """

    id: str
    kind: Kind
    why: str
    apply: Apply = "manual"
    config: str = ""
    flags: tuple[str, ...] = ()
    command: str = ""
    path: str | None = None
    line: int | None = None
    replaces: int = 0
    place: str = ""
    """Where `config` goes, in words."""


class Draft:
    """Suggestions in the order to apply them. Each edit counts lines as those before it leave the file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.suggestions: list[Suggestion] = []
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            return read_text(self.root / path, path) if os.path.lexists(self.root / path) else ""
        return self._texts[path]

    def edit(self, id: str, kind: Kind, why: str, path: str, new: str, flags: tuple[str, ...] = ()) -> None:
        """Suggest that `path` become `new`."""
        before, after = lines_of(self.text(path)), lines_of(new)
        if before == after:
            return
        head = _shared_lines(before, after)
        tail = _shared_lines(before[head:][::-1], after[head:][::-1])
        config, replaces = "".join(after[head : len(after) - tail]), len(before) - head - tail
        span = f"lines {head + 1} to {head + replaces}" if replaces > 1 else f"line {head + 1}"
        if replaces:
            place = f"Replace {span} of {path} with" if config else f"Delete {span} of {path}"
        elif tail:
            place = f"Insert before {span} of {path}"
        else:
            place = f"Add at the end of {path}" if before else f"Write {path}"
        self._texts[path] = new
        self.add(Suggestion(id, kind, why, "edit", config, flags, "", path, head + 1, replaces, place))

    def append(self, id: str, kind: Kind, why: str, path: str, addition: str) -> None:
        self.edit(id, kind, why, path, ended(self.text(path)) + addition)

    def run(self, id: str, kind: Kind, why: str, *words: str) -> None:
        self.add(Suggestion(id, kind, why, "run", command=shlex.join(words)))

    def add(self, suggestion: Suggestion) -> None:
        if all(earlier.id != suggestion.id for earlier in self.suggestions):
            self.suggestions.append(suggestion)


def lines_of(text: str) -> list[str]:
    """Lines as an editor numbers them: `splitlines` also breaks at form feeds and the like."""
    return io.StringIO(text).readlines()


def ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"


def with_lines(text: str, first: int, count: int, new: str) -> str:
    """`text` with `new` in place of `count` lines, from line `first`."""
    lines = lines_of(text)
    return ended("".join(lines[: first - 1])) + new + "".join(lines[first - 1 + count :])


def operand(path: str) -> str:
    """`path` as no command takes it for an option."""
    return f"./{path}" if path.startswith("-") else path


def _shared_lines(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
