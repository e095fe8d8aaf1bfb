"""Waiting for someone to change the application or a test."""

import os

from watchfiles import watch

from seal.engine.credentials.sightings import Sightings
from seal.engine.git.fingerprint import Fingerprint, take_fingerprint
from seal.engine.git.listing import path_of
from seal.engine.project import Project
from seal.engine.results.directory import ResultsDirectory


class Edits:
    """File events only say when to look: content decides, so a run's own output never starts another."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen = take_fingerprint(project)

    def wait(self) -> list[str]:
        """The paths edited since the last call, as soon as there are any."""
        # What the tests just wrote is no edit; what a person did meanwhile is.
        changed = self._poll(after_tests=True)
        if last := ResultsDirectory(self._project.results_dir).last_application():
            self._seen = self._seen.within(last.scope)
        # Files above the root are looked at each time that the wait runs out.
        events = watch(self._project.root, step=30, rust_timeout=1000, yield_on_timeout=True)
        while not changed:
            next(events)
            changed = self._poll(after_tests=False)
        return changed

    def _poll(self, after_tests: bool) -> list[str]:
        before, now = self._seen, take_fingerprint(self._project, self._seen.scope)
        self._seen = now
        application = now.changed_since(
            before.application(written=before.written_before(now) if after_tests else ())
        )
        tests = {os.fsdecode(path_of(entry)) for entry in self._tree(before) ^ self._tree(now)}
        return list(map(Sightings(self._project).text, sorted({*application, *tests})))

    def _tree(self, fingerprint: Fingerprint) -> set[bytes]:
        prefix = os.fsencode(f"\t{self._project.relative(self._project.outcomes_dir)}/")
        return {entry for entry in fingerprint.listing.entries if prefix in entry}
