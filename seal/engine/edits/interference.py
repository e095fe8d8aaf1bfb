"""Edits while tests run. After one, even if it was undone, it is unknown which code a test saw."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from seal.common import process
from seal.common.text import some
from seal.engine.edits.arrivals import Arrivals, hearing_arrivals
from seal.engine.git.fingerprint import Fingerprint, take_fingerprint, written_since
from seal.engine.git.leavings import is_code
from seal.engine.git.listing import OPAQUE, SUBMODULE, list_files, path_of
from seal.engine.git.sources import location_of, name_from, own_directories
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import Outcome, Tree, is_leaving


@dataclass(frozen=True, slots=True)
class Interference:
    after: Fingerprint
    edited: list[str]
    """Files of the application or the tests that changed meanwhile, or were at least written."""
    written: frozenset[bytes]
    """Files that are taken for the tests' own."""

    def problems(self) -> list[str]:
        if not self.edited:
            return []
        return [
            f"{some(self.edited)} changed or was saved while the tests ran, so it is unknown which code they saw. "
            "Run them again. If a test writes it, put it where git ignores it, outside the outcome tree."
        ]


class EditWatcher:
    """Starts at once. A file's own times show a change that was undone; events name a file that came and went."""

    def __init__(self, before: Fingerprint, tree: Tree, outcomes: Sequence[Outcome]) -> None:
        self._before = before
        self._root = root = before.project.root
        self._tree = name_from(root, tree.directory) + b"/"
        tests = Digests(tree).files_of(outcomes)
        lead = f"{tree.directory}/"
        self._tests = {self._tree + os.fsencode(file[len(lead) :]) for file in tests if file.startswith(lead)}
        self._paths = [*_files(root, before.entries), *self._tests]
        directories = {path.rpartition(b"/")[0] for path in self._paths}
        self._directories = {above for directory in directories for above in _with_parents(directory)}
        self._open = contextlib.ExitStack()
        self._arrivals: Arrivals = set
        self.notes: list[str] = []
        with self._or_note():
            self._arrivals = self._open.enter_context(hearing_arrivals(root, self._directories))

    def close(self) -> None:
        self._open.close()

    @contextlib.contextmanager
    def _or_note(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            why = error.strerror or error
            self.notes.append(f"A file that came and went during this run would have gone unseen: {why}.")

    def check(self) -> Interference:
        before = self._before
        with ThreadPoolExecutor(1) as pool:
            listing_again = pool.submit(take_fingerprint, before.project, before.scope)
            touched = set(written_since(self._root, self._paths, before.taken))
        arrivals: set[bytes] = set()
        with self._or_note():
            arrivals = self._arrivals()
        if not self.notes:
            touched -= self._only_relabelled(touched, arrivals)
        after = listing_again.result()
        own = {path for path in touched - self._tests if before.may_be_a_tests(path)}
        written = before.written_before(after) | own
        edited = {*after.changed_since(before.application(written=written))}
        edited.update(map(os.fsdecode, (touched | self._came_and_went(arrivals)) - written))
        return Interference(after, sorted(edited), written)

    def _only_relabelled(self, touched: set[bytes], arrivals: set[bytes]) -> set[bytes]:
        """Those that nobody wrote or moved: a `chmod` or a new hard link moves a file's time of change too."""
        # By name alone, since a directory that is reached in two ways is heard under one.
        heard, quiet = set(map(os.path.basename, arrivals)), set()
        for path in touched:
            directory, name = os.path.split(path)
            with contextlib.suppress(OSError):
                is_old = location_of(self._root, path).lstat().st_mtime_ns <= self._before.taken
                if is_old and directory in self._directories and name not in heard:
                    quiet.add(path)
        return quiet

    def _came_and_went(self, arrivals: set[bytes]) -> set[bytes]:
        """Files that came and went, and directories that were moved away and back."""
        root, own = self._root, own_directories(self._before.project)
        moved, gone = set(), set()
        for path in arrivals:
            location = location_of(root, path)
            if path in self._directories:
                inside = (each for each in self._paths if each.startswith(path + b"/"))
                if any(each in self._tests or not self._before.may_be_a_tests(each) for each in inside):
                    moved.add(path)
            elif not (os.path.lexists(location) or any(map(location.is_relative_to, own))):
                gone.update([path] if self._would_count(path) else [])
        if gone:
            # git gives up at the first path outside its repository.
            nearest_first = sorted(gone, key=lambda path: path.count(b"../"))
            asked = b"".join(b"%b\0%b/\0" % (path, path) for path in nearest_first)
            command = ["git", "--no-optional-locks", "check-ignore", "--no-index", "--stdin", "-z"]
            ignored = process.run(command, cwd=root, stdin=asked).stdout.split(b"\0")
            gone -= {path.rstrip(b"/") for path in ignored}.difference(self._before.scope.sources)
        return moved | gone

    def _would_count(self, path: bytes) -> bool:
        directory, _, name = path.rpartition(b"/")
        # An event does not say whether it was a file or a directory.
        if any(map(self._before.is_output, (path, path + b"/"))):
            return False
        if path.startswith(self._tree):
            return is_code(path) and not is_leaving(os.fsdecode(name))
        return is_code(path) or bool(directory.strip(b"./"))


def _files(root: Path, entries: list[bytes]) -> Iterator[bytes]:
    """The paths of `entries`, with a submodule's files in its place."""
    for entry in entries:
        path = path_of(entry)
        if entry[:6] in (SUBMODULE, OPAQUE) and (inner := location_of(root, path)).is_dir():
            listing = list_files(inner)
            tracked = [each for each in listing.entries if path_of(each) not in listing.untracked]
            yield from (b"%b/%b" % (path, each) for each in _files(inner, tracked))
        else:
            yield path


def _with_parents(directory: bytes) -> Iterator[bytes]:
    """Up to the project's root, or to the first directory of a path that leaves it."""
    if not directory.endswith(b".."):
        yield directory
        if directory:
            yield from _with_parents(directory.rpartition(b"/")[0])
