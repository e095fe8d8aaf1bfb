"""The tree's files as they may be shown to a reader, and which helpers a translation uses."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from seal.common.text import printable
from seal.engine.credentials.env_file import parse_dotenv
from seal.engine.credentials.sightings import Sightings
from seal.engine.git.snapshots import holds_secrets
from seal.engine.tree.model import HELPERS, Group, Outcome, Tree

MAX_SHOWN_BYTES = 256 * 1024

_WORD = re.compile(r"[\w-]+")
_REST_OF_STATEMENT = r"[^\n(]*(?:\([^()]*\))?[^\n]*"
_NAMES_A_HELPER = re.compile(rf"\b{HELPERS}\b{_REST_OF_STATEMENT}")
_NAMES_A_SIBLING = re.compile(rf"(?:\b(?:{HELPERS}|import|from|require|source)\b|/){_REST_OF_STATEMENT}")


@dataclass(frozen=True, slots=True)
class ShownFile:
    """`text` is safe to print. When it is empty, `withheld` may say what stands in its place."""

    path: str
    text: str
    withheld: str = ""

    @property
    def language(self) -> str:
        return PurePosixPath(self.path).suffix.removeprefix(".")


def show_file(tree: Tree, path: str, *, masked: bool = True) -> ShownFile:
    """The file at `path` from the tree's root, named from the project's."""
    file = os.path.join(tree.directory, path)
    shown = tree.project.relative(file)
    if not tree.holds(path):
        return ShownFile(shown, "", "a link that leaves the tree")
    is_link = os.path.islink(file)
    if not os.path.isfile(file):
        return ShownFile(shown, "", f"a link to {os.readlink(file)}" if is_link else "missing")
    try:
        with open(file, "rb") as opened:
            data = opened.read(MAX_SHOWN_BYTES + 1)
    except OSError as error:
        return ShownFile(shown, "", f"unreadable: {error.strerror}")
    fits = len(data) <= MAX_SHOWN_BYTES
    text, withheld = as_text(Sightings(tree.project).data(data) if masked and fits else data)
    if not withheld and (holds_secrets(path) or (is_link and holds_secrets(os.path.realpath(file)))):
        keys = ", ".join(env_values(path, text))
        return ShownFile(shown, "", "values not shown" + (keys and f"; it sets {keys}"))
    return ShownFile(shown, text, withheld)


def as_text(data: bytes) -> tuple[str, str]:
    """`data` as text, or why it is not shown. Control codes are spelt out: dropping them could hide code."""
    if len(data) > MAX_SHOWN_BYTES:
        return "", f"over {MAX_SHOWN_BYTES >> 10} KiB, not shown"
    if b"\0" in data:
        return "", "binary, not shown"
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return re.sub(r"[^\t\n -~]", lambda odd: printable(odd[0]) or ascii(odd[0])[1:-1], text), ""


def env_values(path: str, text: str) -> dict[str, str]:
    """Empty for any other kind of file, in which what looks like a key may be a token."""
    is_env = ".env" in os.path.basename(path).lower()
    return {entry.key: entry.value for entry in parse_dotenv(text)[0]} if is_env else {}


def helper_files(group: Group) -> list[str]:
    """The group's helpers, from the tree's root."""
    return [f"{group.name}/{file}" for file in group.shared_files if file.startswith(f"{HELPERS}/")]


def runner_files(group: Group) -> list[str]:
    """The files at the group's root, from the tree's root."""
    return [f"{group.name}/{file}" for file in group.shared_files if "/" not in file]


class HelperUse:
    """Which helpers a translation names, directly or through other helpers, in any language."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._words: dict[str, set[str]] = {}
        self._used: dict[str, list[str]] = {}

    def of(self, outcome: Outcome) -> list[str]:
        """Paths from the tree's root. What the group's own files name, such as fixtures, counts for all."""
        if outcome.slug not in self._used:
            self._used[outcome.slug] = self._trace(outcome)
        return self._used[outcome.slug]

    def _trace(self, outcome: Outcome) -> list[str]:
        group = self._tree.groups[outcome.group]
        unused = set(helper_files(group)) if outcome.translated else set()
        used: list[str] = []
        reached = [*(f"{outcome.slug}/{file}" for file in outcome.files), *runner_files(group)]
        while reached and unused:
            words = self._named_by(reached)
            reached = [helper for helper in unused if _called(helper) in words]
            unused.difference_update(reached)
            used += reached
        return sorted(used)

    def _named_by(self, paths: Iterable[str]) -> set[str]:
        words = set()
        for path in paths:
            if path not in self._words:
                pattern = _NAMES_A_SIBLING if path.split("/")[1] == HELPERS else _NAMES_A_HELPER
                references = " ".join(pattern.findall(show_file(self._tree, path, masked=False).text))
                self._words[path] = set(_WORD.findall(references))
            words |= self._words[path]
        return words


def _called(helper: str) -> str:
    """The word by which code refers to this file."""
    path = PurePosixPath(helper)
    stem = path.name.lstrip(".").partition(".")[0]
    return path.parent.name if stem in ("index", "__init__") else stem
