"""Matching a path against many patterns at once, one directory at a time and without backtracking."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

ANY_DEPTH = "**"

Pattern = tuple[str, ...]
"""One `fnmatch` glob for each part of a path; `ANY_DEPTH` stands for any number of parts, or none."""

_Place = tuple[int, int]
"""A pattern's index, and how many of its parts have matched."""
_Places = frozenset[_Place]
_WILDCARD = re.compile(r"\[(!?)(\]?[^\]]*)\]|[*?]")


class Progress:
    """How far each pattern has got after some parts of a path. Paths that got equally far share one."""

    def __init__(
        self, patterns: Sequence[Pattern], places: _Places, known: "dict[_Places, Progress]"
    ) -> None:
        self._patterns = patterns
        self._places = places
        self._known = known
        self._by_name: dict[str, Progress] = {}
        self._by_advance: dict[tuple[_Place, ...], Progress] = {}

    @classmethod
    def start(cls, patterns: Sequence[Pattern]) -> "Progress":
        return cls(patterns, frozenset(), {})._at((index, 0) for index in range(len(patterns)))

    @cached_property
    def matched(self) -> list[int]:
        """The patterns that match the path so far, in order."""
        return sorted(index for index, depth in self._places if depth == len(self._patterns[index]))

    def remainders(self) -> Iterator[tuple[int, Pattern]]:
        """What each pattern that could still match something below here has left."""
        for index, depth in sorted(self._places):
            if rest := self._patterns[index][depth:]:
                yield index, rest

    def follow(self, path: str) -> "Progress":
        progress = self
        for name in filter(None, path.split("/")):
            progress = progress._step(name)
        return progress

    def _step(self, name: str) -> "Progress":
        if name not in self._by_name:
            literals, globs, staying = self._expected
            matching = (
                place for glob, places in globs.items() if fnmatchcase(name, glob) for place in places
            )
            advanced = (*literals.get(name, ()), *matching)
            if advanced not in self._by_advance:
                self._by_advance[advanced] = self._at((*staying, *advanced))
            self._by_name[name] = self._by_advance[advanced]
        return self._by_name[name]

    def _at(self, reached: Iterable[_Place]) -> "Progress":
        places = set()
        for index, depth in reached:
            places.add((index, depth))
            while self._patterns[index][depth : depth + 1] == (ANY_DEPTH,):
                depth += 1
                places.add((index, depth))
        key = frozenset(places)
        return self._known.setdefault(key, Progress(self._patterns, key, self._known))

    @cached_property
    def _expected(self) -> tuple[dict[str, list[_Place]], dict[str, list[_Place]], list[_Place]]:
        literals, globs, staying = defaultdict(list), defaultdict(list), []
        for index, depth in self._places:
            for part in self._patterns[index][depth : depth + 1]:
                if part == ANY_DEPTH:
                    staying.append((index, depth))
                elif _WILDCARD.search(part):
                    globs[part].append((index, depth + 1))
                else:
                    literals[part].append((index, depth + 1))
        return literals, globs, staying


def examples(pattern: Pattern) -> list[str]:
    """Paths that `pattern` matches, as unremarkable as it allows: a shallow one and deeper ones."""
    parts = [part if part == ANY_DEPTH else _WILDCARD.sub(_instance, part) for part in pattern]
    paths = (
        "/".join(name for part in parts for name in (["new"] * depth if part == ANY_DEPTH else [part]))
        for depth in (0, 1, 8)
    )
    return [path for path in dict.fromkeys(paths) if path]


def _instance(wildcard: re.Match[str]) -> str:
    if wildcard.group() == "*":
        return "new"
    candidates = f"x_0{wildcard.group(2) or ''}"
    return next((letter for letter in candidates if fnmatchcase(letter, wildcard.group())), "x")
