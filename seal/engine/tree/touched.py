"""What a change reaches in the outcome tree."""

import os
from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.git.base import Base, find_base
from seal.engine.git.placement import Placement, place
from seal.engine.git.repo import Repository, find_repository, split_paths
from seal.engine.project import Project
from seal.engine.tree.model import is_leaving

_EVERY_PATH = ("-z", "--no-renames", "--ignore-submodules=none")


@dataclass(frozen=True, slots=True)
class Touched:
    """`changed` starts at the repository's top, as git names paths; `paths` is the same from the project."""

    repository: Repository
    placement: Placement
    base: Base
    changed: tuple[str, ...]

    @property
    def paths(self) -> list[str]:
        return [os.path.relpath(f"/{path}", f"/{self.repository.prefix}") for path in self.changed]

    def everywhere(self) -> tuple[str, ...]:
        """What differs from the base in the whole repository."""
        return _changed(self.repository, self.base, Placement((), ""))

    def text_at_base(self, path: str) -> str | None:
        if self.base.commit is None:
            return None
        done = self.repository.ask("cat-file", "blob", f"{self.base.commit}:{path}")
        return None if done.returncode else done.stdout.decode("utf-8-sig", errors="replace")


def find_touched(project: Project, since: str | None = None) -> Touched:
    """Every path in the tree that differs from the base: committed, staged, unstaged or untracked."""
    repository = find_repository(project.root)
    if repository is None:
        message = f"{project.root} is not in a git repository, so there is no change to measure."
        raise SealError("environment", message, "Run `git init`, and commit the project.")
    placement = place(repository.top, project.outcomes_dir)
    if placement.prefix is None and not placement.in_submodule:
        message = f"The outcome tree {project.outcomes_dir} is outside the repository {repository.top}."
        raise SealError("config", message, "Move the tree into the repository.")
    base = find_base(repository, since)
    return Touched(repository, placement, base, _changed(repository, base, placement))


def _changed(repository: Repository, base: Base, placement: Placement) -> tuple[str, ...]:
    within = placement.paths
    changed = set()
    for entry in split_paths(
        repository.output("status", "--porcelain", "-uall", *_EVERY_PATH, "--", *within)
    ):
        path = entry[3:].rstrip("/")
        inside = path.removeprefix(placement.prefix or "")
        if not (entry.startswith("??") and any(map(is_leaving, inside.split("/")))):
            changed.add(path)
    if base.commit:
        committed = ("diff-tree", "-r", "--name-only", *_EVERY_PATH, base.commit, "HEAD", "--", *within)
        changed.update(split_paths(repository.output(*committed)))
    return tuple(sorted(changed))
