"""The application's fingerprint: which code a verdict is about."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property

from seal.engine.git.listing import Listing, list_files, path_of, span_of, span_under
from seal.engine.project import Project

_REPORT_ENDINGS = (b".log", b".out", b".txt", b".md", b".json", b".xml", b".html", b".tap", b".zip")
_EMPTY_FILE = b" e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 "


@dataclass(frozen=True)
class Fingerprint:
    """The project's files outside the outcome tree."""

    listing: Listing
    """Every file of the project, the tree's among them."""
    entries: list[bytes]
    loose: frozenset[bytes]
    """Untracked paths that nothing deploys. One that appears is no change to the application."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"\0".join(self.entries)).hexdigest()[:32]

    def changed_since(self, earlier: list[bytes]) -> list[str]:
        """The paths that differ from the entries of an earlier fingerprint."""
        if earlier == self.entries:
            return []
        then, now = set(earlier), set(self.entries)
        gone_or_edited = {path_of(entry) for entry in then - now}
        new_or_edited = {path_of(entry) for entry in now - then}
        return sorted(map(os.fsdecode, gone_or_edited | (new_or_edited - self.loose)))

    def portable(self) -> "Fingerprint":
        """Without this machine's loose files, for holding against a checkout on another."""
        if len(self.listing.untracked) == len(self.listing.entries):
            return self
        return replace(self, entries=[entry for entry in self.entries if path_of(entry) not in self.loose])

    def without_what_a_run_wrote(self, after: "Fingerprint") -> list[bytes]:
        """These entries, less the loose files that changed while tests ran, which are the tests' own."""
        if not self.loose or self.entries == after.entries:
            return self.entries
        kept = set(after.entries)
        return [entry for entry in self.entries if entry in kept or path_of(entry) not in self.loose]


def take_fingerprint(project: Project) -> Fingerprint:
    listing = list_files(project.root, leave_out=(project.results_dir, project.workspace))
    entries = listing.entries.copy()
    del entries[span_under(entries, _prefix(project, project.outcomes_dir))]
    deployed = (b"services/", b"third-party/", _prefix(project, project.k8s_dir))
    loose = frozenset(path for path in listing.untracked if not path.startswith(deployed))
    # Where nothing is tracked, a `.json` or `.html` may as well be the application.
    reports = _REPORT_ENDINGS if len(listing.untracked) < len(listing.entries) else ()
    directories = {path.rpartition(b"/")[0] for path in loose} - {b""}
    # Beside tracked files in a directory of their own, such a file is more likely part of what they are.
    among_sources = {directory for directory in directories if _holds_tracked(listing, directory + b"/")}
    for path in loose:
        span = span_of(entries, path)
        endings = () if path.rpartition(b"/")[0] in among_sources else reports
        entries[span] = [entry for entry in entries[span] if not _is_saved_output(entry, endings)]
    return Fingerprint(listing, entries, loose)


def _holds_tracked(listing: Listing, prefix: bytes) -> bool:
    span = span_under(listing.entries, prefix)
    return any(
        path_of(listing.entries[index]) not in listing.untracked for index in range(span.start, span.stop)
    )


def _is_saved_output(entry: bytes, reports: tuple[bytes, ...]) -> bool:
    """A shell creates the file of `> out` empty before Seal starts, and a report is saved over the last."""
    return entry.endswith(reports) or _EMPTY_FILE in entry


def _prefix(project: Project, directory: os.PathLike[str]) -> bytes:
    return os.fsencode(f"{project.relative(directory)}/")
