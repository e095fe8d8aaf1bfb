"""The digest of a test: its own files, its group's helpers and its runner."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from functools import cached_property

from seal.engine.git.leavings import TOOL_DIRECTORY, is_leaving, is_named_as_output
from seal.engine.git.repo import find_repository
from seal.engine.git.sources import ignored_in
from seal.engine.project import TREE_CONFIG
from seal.engine.tree.model import PROMPT, QUARANTINE, Outcome, Tree, files_under

_BLOCK_BYTES = 1 << 16

_Part = tuple[str, Sequence[str]]
"""A directory, and files as paths from it."""


class Digests:
    """Digests of one tree's tests. What a group shares is hashed once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._shared: dict[str, str] = {}

    def of(self, outcome: Outcome) -> str:
        group = outcome.group
        if group not in self._shared:
            runner = self._tree.runner(group)
            declared = runner.declared() if runner else ""
            self._shared[group] = _digest_parts(self._parts_of(group), declared)
        return _digest_parts(
            self._with_links(outcome.location, outcome.files), self._shared[group] + outcome.slug
        )

    def files_of(self, outcomes: Sequence[Outcome]) -> set[str]:
        """Where the files are that the digests of `outcomes` are made from."""
        parts = [part for outcome in outcomes for part in self._with_links(outcome.location, outcome.files)]
        parts += [part for group in {outcome.group for outcome in outcomes} for part in self._parts_of(group)]
        parts.append((str(self._tree.directory), [TREE_CONFIG]))
        return {os.path.normpath(f"{directory}/{path}") for directory, paths in parts for path in paths}

    def _parts_of(self, name: str) -> list[_Part]:
        tree = self._tree
        group, runner = tree.groups[name], tree.runner(name)
        parts = self._with_links(str(group.directory), group.shared_files)
        if runner and runner.has_own_image:
            parts.append((str(tree.directory), [runner.dockerfile_path]))
            context = os.path.normpath(tree.directory / runner.context_path)
            if context != str(group.directory):
                own = {os.path.relpath(outcome.location, context) for outcome in tree.outcomes.values()}
                parts.append(
                    (context, self._without_output(context, _without_words(files_under(context, own))))
                )
        elif self._common:
            parts += self._with_links(str(tree.directory), self._common)
        return parts

    @cached_property
    def _common(self) -> list[str]:
        """The tree's files that are in no group, such as a `conftest.py` at its top."""
        tree = self._tree
        groups = {name for name, group in tree.groups.items() if group.outcomes or tree.runner(name)}
        files = files_under(str(tree.directory), groups | {TREE_CONFIG, "CODEOWNERS"})
        used = (path for path in files if not (path.endswith(".md") or path.startswith(".git")))
        return [path for path in used if not is_leaving(os.fsencode(path))]

    def _with_links(self, directory: str, paths: Sequence[str]) -> list[_Part]:
        """With the directories in the tree that they link to. One outside it is part of the application."""
        parts: list[_Part] = [(directory, self._without_output(directory, paths))]
        for parent, names in parts:
            for link in filter(os.path.isdir, (f"{parent}/{name}" for name in names)):
                target = os.path.realpath(link)
                if target.startswith(f"{self._tree.directory}/") and target not in dict(parts):
                    parts.append((target, self._without_output(target, _without_words(files_under(target)))))
        return parts

    def _without_output(self, directory: str, paths: Sequence[str]) -> list[str]:
        """A name is not enough, since `sample.log` may be a test's input. Git is asked only about such a name."""
        return [
            path
            for path in paths
            if not (
                _looks_like_output(os.fsencode(path)) and f"{directory}/{path}/".startswith(self._ignored)
            )
        ]

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        tree = self._tree.directory
        if not (repository := find_repository(tree)):
            return ()
        paths = ignored_in(repository.top, "--exclude-standard", "--", str(tree))
        return tuple(f"{repository.top / path}/" for path in paths)


def _looks_like_output(path: bytes) -> bool:
    return is_leaving(path) or is_named_as_output(path) or bool(TOOL_DIRECTORY.search(path))


def _without_words(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not path.endswith((PROMPT, QUARANTINE))]


def _digest_parts(parts: Iterable[_Part], digest: str) -> str:
    for directory, paths in parts:
        digest = digest_files(directory, paths, digest)
    return digest


def digest_files(directory: str, paths: Iterable[str], seed: str = "") -> str:
    """One digest of the names and contents of `paths` under `directory`."""
    digest = hashlib.sha256(os.fsencode(seed))
    for path in paths:
        digest.update(os.fsencode(f"\0{path}\0"))
        digest.update(_content_digest(f"{directory}/{path}"))
    return digest.hexdigest()[:32]


def _content_digest(path: str) -> bytes:
    digest = hashlib.sha256()
    try:
        # Without O_NONBLOCK a named pipe in the tree would hang every command.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return b"unreadable"
    try:
        while block := os.read(descriptor, _BLOCK_BYTES):
            digest.update(block)
            if len(block) == _BLOCK_BYTES and not stat.S_ISREG(os.fstat(descriptor).st_mode):
                return b"endless"
    except IsADirectoryError:
        return os.fsencode(os.readlink(path)) if os.path.islink(path) else b"directory"
    finally:
        os.close(descriptor)
    return digest.digest()
