"""The digest of a test: its own files, its group's helpers and its runner."""

import hashlib
import os
import stat
from collections.abc import Iterable

from seal.engine.tree.model import PROMPT, QUARANTINE, Outcome, Tree, files_under

_BLOCK_BYTES = 1 << 16


class Digests:
    """Digests of one tree's tests. What a group shares is hashed once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._shared: dict[str, str] = {}

    def of(self, outcome: Outcome) -> str:
        group = outcome.group
        if group not in self._shared:
            self._shared[group] = self._of_group(group)
        return digest_files(outcome.location, outcome.files, self._shared[group] + outcome.slug)

    def _of_group(self, name: str) -> str:
        tree = self._tree
        group, runner = tree.groups[name], tree.runner(name)
        declared = runner.model_dump_json(exclude_defaults=True) if runner else ""
        digest = digest_files(str(group.directory), group.shared_files, declared)
        if runner and runner.runner_type == "custom":
            digest = digest_files(str(tree.directory), [runner.dockerfile_path], digest)
            context = os.path.normpath(tree.directory / runner.context_path)
            if context != str(group.directory):
                own = {os.path.relpath(outcome.location, context) for outcome in tree.outcomes.values()}
                shared = (
                    path for path in files_under(context, own) if not path.endswith((PROMPT, QUARANTINE))
                )
                digest = digest_files(context, shared, digest)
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
