"""The application's fingerprint: which code a verdict is about."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from seal.engine.git.leavings import (
    TOOL_DIRECTORY,
    could_be_a_report,
    is_code,
    is_leaving,
    is_named_as_output,
)
from seal.engine.git.listing import Listing, list_files, path_of, span_of, span_under
from seal.engine.git.sources import (
    Widened,
    env_files,
    ignored_within,
    name_from,
    name_sources,
    own_directories,
    widen,
)
from seal.engine.project import Project

_EMPTY = b" e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 "


@dataclass(frozen=True, slots=True)
class Scope:
    """Where an application's files are, besides the project as git lists it. Paths are from its root."""

    sources: tuple[bytes, ...] = ()
    """The files and directories that Tilt builds from."""
    ignored: tuple[bytes, ...] = ()
    """What git ignored inside those directories when the run began."""


@dataclass(frozen=True, slots=True)
class Application:
    """The files that a run tested, as results keep them."""

    entries: list[bytes]
    scope: Scope = field(default_factory=Scope)
    written: frozenset[bytes] = frozenset()
    """Files that its tests wrote, which are no part of it."""
    local: frozenset[bytes] = frozenset()
    """Those of its files that another checkout need not have: ignored, stray or outside the repository."""
    home: bytes = b""
    """Stands for the checkout and the results directory of the run."""

    def records(self) -> list[bytes]:
        """The entries, after lines such as `+source<tab><path>`. No entry starts with a plus."""
        tagged = {
            b"source": self.scope.sources,
            b"ignored": self.scope.ignored,
            b"written": sorted(self.written),
            b"local": sorted(self.local),
            b"home": [self.home],
        }
        return [b"+%b\t%b" % (tag, path) for tag, paths in tagged.items() for path in paths] + self.entries

    @classmethod
    def of(cls, records: list[bytes]) -> "Application":
        start = next((n for n, record in enumerate(records) if not record.startswith(b"+")), len(records))
        tagged: dict[bytes, list[bytes]] = defaultdict(list)
        for record in records[:start]:
            tagged[record[1:].partition(b"\t")[0]].append(path_of(record))
        scope = Scope(tuple(tagged[b"source"]), tuple(tagged[b"ignored"]))
        written, local = frozenset(tagged[b"written"]), frozenset(tagged[b"local"])
        return cls(records[start:], scope, written, local, b"".join(tagged[b"home"]))


@dataclass(frozen=True)
class Fingerprint:
    """The application's files: the project's outside the outcome tree, and those of its scope."""

    project: Project
    listing: Listing
    """Every file of the project, the tree's among them."""
    taken: int
    """Just before it was listed, in nanoseconds."""
    scope: Scope = field(default_factory=Scope)

    def __post_init__(self) -> None:
        # What lies beyond the project's listing must be read now, and not when it is first asked for.
        _ = self.entries

    def within(self, scope: Scope) -> "Fingerprint":
        """For another scope, without listing the project again."""
        return self if scope == self.scope else replace(self, scope=scope)

    @cached_property
    def entries(self) -> list[bytes]:
        entries = self._all.entries.copy()
        del entries[span_under(entries, self._tree)]
        return [entry for entry in entries if entry not in self._left] if self._left else entries

    @cached_property
    def output(self) -> frozenset[bytes]:
        """The untracked files that are no part of the application."""
        outside_the_tree = (path for path in self._all.untracked if not path.startswith(self._tree))
        return frozenset(filter(self.is_output, outside_the_tree))

    @cached_property
    def beyond(self) -> list[bytes]:
        """The entries that the project's listing lacks: outside its root, or ignored."""
        return [] if self._all is self.listing else sorted(set(self.entries).difference(self.listing.entries))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"\0".join(self.entries)).hexdigest()[:32]

    def application(self, written: Iterable[bytes] = (), home: bytes = b"") -> Application:
        """Without those of the files in `written` that may be a test's own."""
        left = frozenset(filter(self.may_be_a_tests, written)) | self._awaiting_output
        entries = [entry for entry in self.entries if path_of(entry) not in left] if left else self.entries
        return Application(entries, self.scope, left, self._local, home)

    def changed_since(self, earlier: Application, *, elsewhere: bool = False) -> list[str]:
        """The paths that differ. From `elsewhere`, a local file counts only if both sides have it."""
        if earlier.entries == self.entries:
            return []
        then, now = set(earlier.entries), set(self.entries)
        gone_or_edited = {path_of(entry) for entry in then - now - self._left}
        new_or_edited = {path_of(entry) for entry in now - then} - (earlier.written & self._all.untracked)
        changed = gone_or_edited | (new_or_edited - self._awaiting_output)
        if elsewhere:
            changed -= (earlier.local - new_or_edited) | (self._local - gone_or_edited)
        return sorted(map(os.fsdecode, changed))

    def written_before(self, after: "Fingerprint") -> frozenset[bytes]:
        """The files that came, went or changed between this and `after`, and that tests may have written."""
        if self.entries == after.entries:
            return frozenset()
        paths = {path_of(entry) for entry in set(self.entries) ^ set(after.entries)}
        return frozenset(path for path in paths if self.may_be_a_tests(path) and after.may_be_a_tests(path))

    def without_what_a_run_wrote(self, after: "Fingerprint") -> list[bytes]:
        return self.application(written=self.written_before(after)).entries

    def may_be_a_tests(self, path: bytes) -> bool:
        """Whether a file is taken for a test's own if it is written while tests run."""
        if not self._could_be_written(path):
            return False
        if self._tracks_nothing or _at_or_under(path, self.scope.ignored) or path in self._awaiting_output:
            return True
        # Nothing says who wrote a file, so one that could be a source is taken for one.
        is_program = any(entry.startswith(b"100755") for entry in self._entries_of(path))
        return not is_program and (self._lies_apart(path) or is_named_as_output(path))

    def _could_be_written(self, path: bytes) -> bool:
        if self.tracks(path) or path in self.scope.sources or path in self._widened.linked:
            return False
        is_ignored = _at_or_under(path, self.scope.ignored)
        return is_ignored or not (is_code(path) or self._is_built_from(path))

    def _entries_of(self, path: bytes) -> list[bytes]:
        return self._all.entries[span_of(self._all.entries, path)]

    def tracks(self, path: bytes) -> bool:
        return path not in self._all.untracked and bool(self._entries_of(path))

    def is_output(self, path: bytes) -> bool:
        """Whether an untracked file at `path` is what a person or a program left beside the application."""
        if path in self.scope.sources:
            return False
        for match in TOOL_DIRECTORY.finditer(path):
            if match["built"] or (match["scratch"] and is_code(path)):
                continue
            directory = path[: match.end()]
            named = any(_at_or_under(source, [directory]) for source in self.scope.sources)
            if not (named or self._holds_tracked(directory)):
                return True
        if is_leaving(path):
            return True
        # With no extension, it may be a program.
        is_report = could_be_a_report(path) and (b"." in os.path.basename(path) or is_named_as_output(path))
        return is_report and self._lies_apart(path) and not _at_or_under(path, self._linked_parts)

    @cached_property
    def _tree(self) -> bytes:
        return name_from(self.project.root, self.project.outcomes_dir) + b"/"

    @property
    def _tracks_nothing(self) -> bool:
        return len(self.listing.untracked) == len(self.listing.entries)

    @cached_property
    def _awaiting_output(self) -> frozenset[bytes]:
        """A shell creates the file of `> name` empty, before Seal starts."""
        others = self._all.untracked - self.output
        empty = (path for path in others if any(_EMPTY in entry for entry in self._entries_of(path)))
        return frozenset(path for path in empty if could_be_a_report(path) and self._could_be_written(path))

    @cached_property
    def _widened(self) -> Widened:
        return widen(self.project, self.listing, (*self.scope.sources, *self.scope.ignored))

    @property
    def _all(self) -> Listing:
        return self._widened.listing

    @cached_property
    def _left(self) -> set[bytes]:
        return {entry for path in self.output for entry in self._entries_of(path)}

    @cached_property
    def _local(self) -> frozenset[bytes]:
        """What a fresh clone lacks, other than new files among the sources."""
        return (self._widened.local | frozenset(filter(self._lies_apart, self._all.untracked))) - self.output

    def _lies_apart(self, path: bytes) -> bool:
        """At the top, or in a directory there with nothing tracked. Where nothing at all is, nothing does."""
        if self._tracks_nothing or self._is_built_from(path):
            return False
        inside = path
        while inside.startswith(b"../"):
            inside = inside[3:]
        first, slash, _ = inside.partition(b"/")
        return not (slash and self._holds_tracked(path.removesuffix(inside) + first))

    def _is_built_from(self, path: bytes) -> bool:
        """A source that holds the whole project says nothing of any one file."""
        return _at_or_under(path, self._narrow_sources)

    @cached_property
    def _narrow_sources(self) -> list[bytes]:
        return [source for source in self.scope.sources if source.strip(b"./")]

    @cached_property
    def _linked_parts(self) -> list[bytes]:
        return [target for target in self._widened.linked if target.strip(b"./")]

    @cached_property
    def _tracked_directories(self) -> dict[bytes, bool]:
        return {}

    def _holds_tracked(self, directory: bytes) -> bool:
        if directory not in self._tracked_directories:
            entries, untracked = self._all.entries, self._all.untracked
            span = span_under(entries, directory + b"/")
            paths = (path_of(entries[index]) for index in range(span.start, span.stop))
            self._tracked_directories[directory] = any(path not in untracked for path in paths)
        return self._tracked_directories[directory]


def take_fingerprint(project: Project, scope: Scope | None = None) -> Fingerprint:
    taken = time.time_ns()
    listing = list_files(project.root, own_directories(project))
    return Fingerprint(project, listing, taken, scope or Scope())


def scope_of(project: Project, sources: Iterable[Path]) -> Scope:
    """The scope of an application that is built from `sources`."""
    names = name_sources(project, (*sources, *env_files(project)))
    return Scope(names, ignored_within(project, names))


def written_since(root: Path, paths: Iterable[bytes], moment: int) -> Iterator[bytes]:
    """Those of `paths` that were written, replaced or renamed after `moment`, whatever they hold now."""
    directory = os.open(root, os.O_RDONLY)
    try:
        for path in paths:
            try:
                changed = os.lstat(path, dir_fd=directory).st_ctime_ns
            except OSError:
                continue
            # No program can set this time back. One in the future is a clock's doing.
            if changed > moment and changed <= time.time_ns():
                yield path
    finally:
        os.close(directory)


def _at_or_under(path: bytes, places: Iterable[bytes]) -> bool:
    return (path + b"/").startswith(tuple(place + b"/" for place in places))
