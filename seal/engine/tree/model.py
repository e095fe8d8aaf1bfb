"""The outcome tree as it is on disk. Reading it never fails on a fault: `seal check` reports those."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.project import Project

if TYPE_CHECKING:
    from seal.engine.tree.config import RunnerConfig, TreeConfig

PROMPT = "prompt.md"
QUARANTINE = "quarantine.md"
HELPERS = "helpers"
NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
MAX_DEPTH = 32

_LEAVINGS = frozenset(
    {".DS_Store", "Thumbs.db", ".gitkeep", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
    | {"node_modules", ".venv", ".idea", ".vscode"}
)
_LEAVING_ENDINGS = ("~", ".pyc", ".swp", ".swo")
_NO_REASON = re.compile(
    r"(?:\s+|#+(?!\S)[^\n]*|<!--.*?-->|(?:[^\n]+\n)?[=-]{3,}[^\S\n]*(?:\n|\Z))*+", re.DOTALL
)
_HEADLINE = re.compile(r"\s*#[^\S\n]+([^\n]*)")


@dataclass(frozen=True, slots=True)
class Outcome:
    """One promise. `files` is its translation, as paths from its directory."""

    slug: str
    location: str
    headline: str
    quarantine: str | None
    files: tuple[str, ...]

    @property
    def directory(self) -> Path:
        return Path(self.location)

    @property
    def group(self) -> str:
        return self.slug.partition("/")[0]

    @property
    def name(self) -> str:
        """`<epic>/<outcome>`, which is what a runner calls it."""
        return self.slug.partition("/")[2]

    @property
    def translated(self) -> bool:
        return bool(self.files)

    @property
    def quarantined(self) -> bool:
        return self.quarantine is not None

    def prompt(self) -> str:
        return read_text(self.directory / PROMPT, f"{self.slug}/{PROMPT}")


@dataclass(frozen=True)
class Group:
    name: str
    directory: Path
    outcomes: tuple[Outcome, ...]

    @cached_property
    def shared_files(self) -> tuple[str, ...]:
        """What belongs to no one outcome (helpers, `.env`, runner files), as paths from the group."""
        own = {outcome.name for outcome in self.outcomes}
        return tuple(files_under(str(self.directory), skip=own))


@dataclass(frozen=True)
class Tree:
    project: Project
    groups: dict[str, Group]

    @property
    def directory(self) -> Path:
        return self.project.outcomes_dir

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """Every outcome by slug, in the order they run."""
        return {outcome.slug: outcome for group in self.groups.values() for outcome in group.outcomes}

    @cached_property
    def config(self) -> "TreeConfig":
        """Raises `FindingsError` when the file is broken."""
        from seal.engine.tree.config import CONFIG_NAME, read_config

        return read_config(self.project, self.directory / CONFIG_NAME)

    def runner(self, group: str) -> "RunnerConfig | None":
        return next((runner for runner in self.config.runner if runner.name == group), None)

    def holds(self, path: str) -> bool:
        """Whether `path`, from the tree's root and with links followed, is among what the tree's checks see."""
        root = os.path.join(os.path.realpath(self.directory), "")
        target = f"{os.path.realpath(os.path.join(root, path))}/"
        return target.startswith(root) and not any(map(is_leaving, target.removeprefix(root).split("/")))


def read_tree(project: Project) -> Tree:
    """Walk the project's outcome tree. A project without one has an empty tree."""
    groups = {}
    for group in subdirectories(str(project.outcomes_dir)):
        found = (
            _read_outcome(f"{group.name}/{epic.name}/{entry.name}", entry.path)
            for epic in subdirectories(group.path)
            if epic.name != HELPERS
            for entry in subdirectories(epic.path)
        )
        groups[group.name] = Group(group.name, Path(group.path), tuple(filter(None, found)))
    return Tree(project, groups)


def is_leaving(name: str) -> bool:
    """Whether an editor, interpreter or package manager left this, rather than a person."""
    return name in _LEAVINGS or name.endswith(_LEAVING_ENDINGS) or name.startswith((".#", "._"))


def subdirectories(directory: str) -> list[os.DirEntry[str]]:
    """The groups, epics or outcomes directly under `directory`."""
    return [e for e in _entries(directory) if e.is_dir() and not e.name.startswith(".")]


def files_under(directory: str, skip: set[str] | None = None, prefix: str = "") -> Iterator[str]:
    """Every file below `directory` as a relative path, without leavings or the directories in `skip`.

    A link to a directory is listed as a file, not followed.
    """
    if prefix.count("/") > MAX_DEPTH:
        raise SealError("config", f"{directory} is nested over {MAX_DEPTH} deep.", "Flatten it.")
    for entry in _entries(directory):
        path = prefix + entry.name
        if skip and path in skip:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(entry.path, skip, f"{path}/")
        else:
            yield path


def headline_of(prompt: str) -> str:
    """The `# headline` that a prompt opens with, or nothing."""
    match = _HEADLINE.match(prompt)
    words = match.group(1).split() if match else []
    if words and not words[-1].strip("#"):
        words.pop()
    return " ".join(words)


def reason_in(quarantine: str) -> str:
    """What a quarantine says below its headings. A heading or a comment alone is no reason."""
    opening = _NO_REASON.match(quarantine)
    return quarantine[opening.end() if opening else 0 :].strip()


def _entries(directory: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return sorted((e for e in entries if not is_leaving(e.name)), key=lambda entry: entry.name)
    except FileNotFoundError:
        return []
    except OSError as error:
        # Reading on would drop the promises in it from the suite.
        message = f"{directory} cannot be listed: {error.strerror}."
        raise SealError("config", message, "Make it a readable directory.") from None


def _read_outcome(slug: str, location: str) -> Outcome | None:
    files = list(files_under(location))
    if not files:
        return None
    headline = headline_of(text_or_nothing(f"{location}/{PROMPT}")) if PROMPT in files else ""
    # Without a reason a quarantine is a finding, and excuses nothing.
    reason = reason_in(text_or_nothing(f"{location}/{QUARANTINE}")) if QUARANTINE in files else ""
    translation = tuple(path for path in files if path not in (PROMPT, QUARANTINE))
    return Outcome(slug, location, headline, reason or None, translation)


def text_or_nothing(path: str | Path) -> str:
    with contextlib.suppress(SealError):
        return read_text(path)
    return ""
