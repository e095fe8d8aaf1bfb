"""Scrubbing the files that tests on this machine put among the results themselves."""

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from seal.common.scrub import Scrubber, Unscrubbable
from seal.common.text import read_bounded
from seal.engine.project import Project
from seal.engine.results.directory import ResultsDirectory
from seal.engine.verdicts import PASSED_FILE, STAMP_FILE

_MOST_BYTES = 256 * 1024 * 1024
# A disk's clock is coarser than the system's.
_CLOCK_SLACK_NS = 10**9
_SLUG_DEPTH = 3
_VERDICT_FILES = ((PASSED_FILE,), (STAMP_FILE,))


class Strays:
    """The files that are written from now on."""

    def __init__(self, project: Project, scrubber: Scrubber) -> None:
        self._project, self._scrubber = project, scrubber
        self._outcomes = ResultsDirectory(project.results_dir).directory
        self._since = time.time_ns() - _CLOCK_SLACK_NS
        self._clean: dict[Path, tuple[int, int]] = {}

    def except_for(self, path: Path) -> None:
        """It is scrubbed already, until it is written again."""
        facts = path.lstat()
        self._clean[path] = facts.st_ctime_ns, facts.st_size

    def scrub(self, directory: Path | None = None) -> list[str]:
        """Gives a sentence for each file that had to be removed."""
        if not self._scrubber.secrets:
            return []
        # Outside the project, the directory around the outcomes may be shared with other programs.
        results = self._project.results_dir
        everything = results if results.is_relative_to(self._project.root) else self._outcomes
        directory, removed = directory or everything, []
        # A link may lead to files that are no results.
        if not directory.resolve().is_relative_to(results.resolve()):
            return []
        for path in self._written(directory):
            with contextlib.suppress(FileNotFoundError):
                try:
                    self._scrub(path)
                except Unscrubbable as why:
                    path.unlink()
                    removed.append(f"`{self._project.relative(path)}` was removed: {why}.")
        return [self._scrubber.text(sentence) for sentence in removed]

    def _written(self, directory: Path) -> Iterator[Path]:
        """Each directory comes after what is in it, as it may be renamed."""
        for parent, directories, files in os.walk(directory, topdown=False):
            for path in (Path(parent, name) for name in (*files, *directories)):
                with contextlib.suppress(FileNotFoundError):
                    facts = path.lstat()
                    is_new = self._clean.get(path) != (facts.st_ctime_ns, facts.st_size)
                    if is_new and facts.st_ctime_ns > self._since and not self._is_seals(path, facts):
                        yield path

    def _is_seals(self, path: Path, facts: os.stat_result) -> bool:
        if not path.is_relative_to(self._outcomes):
            return False
        names = path.relative_to(self._outcomes).parts
        if stat.S_ISDIR(facts.st_mode):
            return len(names) <= _SLUG_DEPTH
        return names[0] in ("run.json", "applications.d") or names[_SLUG_DEPTH:] in _VERDICT_FILES

    def _scrub(self, path: Path) -> None:
        if stat.S_ISREG(path.lstat().st_mode):
            try:
                content = read_bounded(path, _MOST_BYTES)
            except (ValueError, PermissionError):
                raise Unscrubbable("it is too large or unreadable, so it cannot be searched") from None
            if (scrubbed := self._scrubber.file(content)) != content:
                # It may be a hard link to a file that is not Seal's to change.
                path.unlink()
                path.write_bytes(scrubbed)
        name = self._scrubber.text(path.name)
        while name != path.name and os.path.lexists(path.with_name(name)):
            name = f"_{name}"
        self.except_for(path if name == path.name else path.rename(path.with_name(name)))
