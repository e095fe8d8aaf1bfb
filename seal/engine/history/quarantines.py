"""Each quarantine with its evidence: how old it is, and how its test has done since."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from seal.common import process
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.record import queries
from seal.engine.record.queries import Observation
from seal.engine.record.store import open_record
from seal.engine.tree.model import QUARANTINE, Tree

ROUNDS_TO_LIFT = 10
RUNS_TO_CALL_BROKEN = 3


@dataclass(frozen=True, slots=True)
class Quarantine:
    slug: str
    reason: str
    since: float
    """When the commit that added it was written; if there is none yet, when it was first seen here."""
    may_be_older: bool
    """A shallow clone's history ends before the commit that added it."""
    runs: list[Observation]

    @property
    def passed(self) -> int:
        return sum(not seen.result.verdict.failed for seen in self.runs)

    @property
    def held_rounds(self) -> int:
        """The rounds that it has passed since it last failed, in a run of any kind."""
        streak = takewhile(lambda seen: not seen.result.verdict.failed, reversed(self.runs))
        return sum(seen.kind == "round" for seen in streak)

    @property
    def ready_to_lift(self) -> bool:
        return self.held_rounds >= ROUNDS_TO_LIFT

    @property
    def always_fails(self) -> bool:
        """A test that never passes is not flaky: its quarantine hides a bug."""
        return len(self.runs) >= RUNS_TO_CALL_BROKEN and not self.passed


def read_quarantines(tree: Tree) -> list[Quarantine]:
    project = tree.project
    files = {f"{o.location}/{QUARANTINE}": o for o in tree.outcomes.values() if o.quarantined}
    if not files:
        return []
    commits, branch = _additions(project, list(files)), queries.current_branch(project)
    quarantines = []
    with open_record(project) as record:
        for path, outcome in files.items():
            since, may_be_older = commits.get(path) or (os.lstat(path).st_mtime, False)
            runs = _runs_under_it(queries.observations(record, outcome.slug), branch, since)
            if runs and path not in commits:
                since = min(since, runs[0].started)
            quarantines.append(Quarantine(outcome.slug, outcome.quarantine or "", since, may_be_older, runs))
    return quarantines


def _runs_under_it(seen: Sequence[Observation], branch: str, since: float) -> list[Observation]:
    """Leaves out those under an earlier quarantine. A branch that lacks this one does not interrupt it."""
    runs: list[Observation] = []
    for observation in seen:
        if observation.result.quarantined:
            runs.append(observation)
        elif observation.branch == branch or observation.started < since:
            runs.clear()
    return runs


def _additions(project: Project, paths: list[str]) -> dict[str, tuple[float, bool]]:
    """For each of `paths` that is committed: when it was added, and whether history was cut there."""
    repository = find_repository(project.outcomes_dir)
    if repository is None:
        return {}
    wanted = {os.fsencode(os.path.relpath(path, repository.top)): path for path in paths}
    command = ["git", "-c", "core.quotePath=false", "-c", "log.follow=false", "--literal-pathspecs", "log"]
    command += ["--root", "--no-show-signature", "--no-color", "--no-renames", "--diff-filter=AD"]
    command += ["--name-status", "--format=@%at %D", "--", *map(os.fsdecode, wanted)]
    added, commit = {}, (0.0, False)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with process.start(command, cwd=repository.top, env={**os.environ, "GIT_FLUSH": "1"}, **pipes) as log:
        for line in log.stdout or ():
            if line.startswith(b"@"):
                written, _, names = line[1:].rstrip().partition(b" ")
                commit = (float(written), b"grafted" in names.split(b", "))
            elif (path := wanted.pop(line[2:-1], None)) and line.startswith(b"A"):
                added[path] = commit
            if not wanted:
                # The rest of a long history could take seconds to walk.
                log.kill()
                break
    return added
