"""The changes to files that steer the gate, as the first items of a review."""

from dataclasses import replace

from seal.engine.checks.gate_files import changed_gate_files
from seal.engine.credentials.sightings import Sightings
from seal.engine.git.codeowners import read_codeowners
from seal.engine.project import Project
from seal.engine.review.diffs import Differ, FileDiff
from seal.engine.review.reach import STEERS_THE_GATE, ReviewItem
from seal.engine.tree.touched import Touched


class GateChanges:
    def __init__(self, project: Project, touched: Touched) -> None:
        self._files = changed_gate_files(project, touched)
        touched = replace(touched, changed=tuple(self._files))
        self._differ = Differ(touched, Sightings(project))
        self.items: list[ReviewItem] = []
        owners = read_codeowners(project.root)
        for (path, file), shown in zip(self._files.items(), touched.paths, strict=True):
            changes = (STEERS_THE_GATE, *(() if owners.ownership(path).owners else ("has no code owner",)))
            self.items.append(ReviewItem(f"({shown})", file.role, changes, (path,)))

    def diff(self, path: str) -> FileDiff:
        diff = self._differ.diff(path)
        if diff.text and self._files[path].private:
            return replace(diff, text="", note="it may hold secrets, so it is not shown")
        return diff
