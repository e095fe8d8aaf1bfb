"""How a file differs between the merge base and the disk. `git diff` can be told to hide that."""

import difflib
import io
import os
import stat
from dataclasses import dataclass
from functools import cached_property

from seal.common.errors import SealError
from seal.engine.credentials.sightings import Sightings
from seal.engine.git.repo import split_paths
from seal.engine.git.snapshots import holds_secrets
from seal.engine.review.files import MAX_SHOWN_BYTES, as_text, env_values
from seal.engine.tree.touched import Touched

_KINDS = {"100644": "a plain file", "100755": "executable", "120000": "a link", "160000": "a submodule"}


@dataclass(frozen=True, slots=True)
class FileDiff:
    """`status` is added, deleted or changed. `text` holds unified hunks; `note` says what they cannot."""

    path: str
    status: str
    text: str
    note: str


@dataclass(frozen=True, slots=True)
class _Version:
    mode: str
    data: bytes


class Differ:
    """Paths start at the repository's top."""

    def __init__(self, touched: Touched, sightings: Sightings) -> None:
        self._sightings = sightings
        self._touched = touched
        self._shown = dict(zip(touched.changed, touched.paths, strict=True))
        self._diffs: dict[str, FileDiff] = {}
        self._blobs: dict[str, bytes] = {}
        self._linked: dict[str, bool] = {}

    def existed(self, path: str) -> bool:
        return path in self._base

    def old_text(self, path: str) -> str:
        old = self._old(path)
        return as_text(old.data)[0] if old else ""

    def diff(self, path: str) -> FileDiff:
        if path not in self._diffs:
            self._diffs[path] = _compare(self._shown[path], self._old(path), self._new(path), self._sightings)
        return self._diffs[path]

    @cached_property
    def _base(self) -> dict[str, list[str]]:
        """The mode, type, object and size at the base of each file of the tree, and of the others that changed."""
        touched = self._touched
        if touched.base.commit is None:
            return {}
        prefix = touched.placement.prefix
        outside = [path for path in touched.changed if prefix is None or not path.startswith(prefix)]
        within = [*touched.placement.paths, *outside]
        listing = touched.repository.output("ls-tree", "-rlz", touched.base.commit, "--", *within)
        entries = (entry.partition("\t") for entry in split_paths(listing))
        return {path: facts.split() for facts, _, path in entries}

    def _old(self, path: str) -> _Version | None:
        if path not in self._base:
            return None
        mode, kind, identity, size = self._base[path]
        if kind != "blob":
            return _Version(mode, b"")
        if int(size) > MAX_SHOWN_BYTES:
            return _Version(mode, bytes(MAX_SHOWN_BYTES + 1))
        if identity not in self._blobs:
            self._fetch(path)
        return _Version(mode, self._blobs[identity])

    def _fetch(self, path: str) -> None:
        """The first call takes every changed file along: a git process for each would cost the most."""
        paths = [path] if self._blobs else [path, *self._touched.changed]
        facts = (self._base[name] for name in paths if name in self._base)
        wanted = {
            identity: int(size)
            for _, kind, identity, size in facts
            if kind == "blob" and int(size) <= MAX_SHOWN_BYTES
        }
        request = "".join(f"{identity}\n" for identity in wanted).encode()
        answer = io.BytesIO(self._touched.repository.output("cat-file", "--batch", stdin=request))
        for identity, size in wanted.items():
            if answer.readline().split()[1:] != [b"blob", b"%d" % size]:
                message = f"git cannot read the object {identity}, a file as it was at the base."
                raise SealError("environment", message, "Run `git fetch`, then try again.")
            self._blobs[identity] = answer.read(size + 1)[:-1]

    def _behind_a_link(self, directory: str) -> bool:
        if directory and directory not in self._linked:
            here = os.path.islink(f"{self._touched.repository.top}/{directory}")
            self._linked[directory] = here or self._behind_a_link(os.path.dirname(directory))
        return self._linked.get(directory, False)

    def _new(self, path: str) -> _Version | None:
        file = self._touched.repository.top / path
        if self._behind_a_link(os.path.dirname(path)):
            return None
        if file.is_symlink():
            return _Version("120000", os.fsencode(os.readlink(file)))
        if not file.is_file():
            return _Version("160000", b"") if (file / ".git").exists() else None
        with file.open("rb") as opened:
            mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
            return _Version(mode, opened.read(MAX_SHOWN_BYTES + 1))


def _compare(path: str, old: _Version | None, new: _Version | None, sightings: Sightings) -> FileDiff:
    status = "changed" if bool(old) == bool(new) else "added" if new else "deleted"
    (before, old_withheld), (after, new_withheld) = (
        as_text(side.data if side else b"") for side in (old, new)
    )
    notes, hunks = [], ""
    if new and (new.mode != old.mode if old else new.mode != "100644"):
        notes.append(f"now {_KINDS[new.mode]}")
    if new_withheld:
        notes.append(new_withheld)
    elif holds_secrets(path):
        was, now = env_values(path, before), env_values(path, after)
        keys = [key for key in was | now if was.get(key) != now.get(key)]
        differ = f"keys that differ: {', '.join(keys) or 'none'}" if was or now else "read the file itself"
        notes.append(f"values not shown; {differ}")
    else:
        notes += [f"the old version is {old_withheld}"] if old_withheld else []
        shown = [
            as_text(sightings.data(side.data))[0] if side and text else ""
            for side, text in ((old, before), (new, after))
        ]
        notes += ["a secret is masked"] if shown != [before, after] else []
        hunks = "\n".join(list(difflib.unified_diff(_lines(shown[0]), _lines(shown[1]), lineterm=""))[2:])
    if not (hunks or notes) and status == "changed":
        if new and new.mode == "160000":
            notes.append("a submodule: read its changes in its own repository")
        elif old == new:
            notes.append("as at the base on disk, but not in a commit or the index")
        else:
            notes.append("only its line ends or encoding differ")
    return FileDiff(path, status, hunks, "; ".join(notes))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
