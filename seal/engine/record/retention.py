"""The rule that bounds the record and the snapshot store.

They keep the last `KEPT` rounds, the last `KEPT` other runs, and, however old, the rounds of every branch's
current loop with the round before it. A branch that was deleted has no current loop.
"""

import contextlib
import json

from seal.common.errors import SealError
from seal.engine.git.repo import find_repository
from seal.engine.git.snapshots import Snapshots
from seal.engine.project import Project
from seal.engine.record.queries import IS_ROUND, current_branch, last_clear_round
from seal.engine.record.store import Record

KEPT = 200
TRIM_EVERY = 20
"""Trimming starts git, so most runs are spared it."""


def trim_when_due(project: Project, record: Record, run: int) -> None:
    """Call with the project's lock held."""
    if run % TRIM_EVERY or run <= KEPT:
        return
    rounds = _beyond_the_last(record, IS_ROUND)
    branches = {branch for _, branch in rounds}
    deleted = _deleted(project, branches)
    loop_starts = {branch: last_clear_round(record, branch) for branch in branches - deleted}
    dropped = [(old,) for old, branch in rounds if branch in deleted or old < loop_starts[branch]]
    others = [(old,) for old, _ in _beyond_the_last(record, f"NOT ({IS_ROUND})")]
    with record.sql:
        record.sql.executemany("DELETE FROM runs WHERE id = ?", dropped + others)
        record.sql.execute("DELETE FROM rosters WHERE digest NOT IN (SELECT roster FROM sheets)")
    if dropped or others:
        with contextlib.suppress(SealError, OSError):
            Snapshots(project).keep_only(_snapshots(record))


def _beyond_the_last(record: Record, condition: str) -> list[tuple[int, str]]:
    query = f"SELECT id, branch FROM runs WHERE {condition} ORDER BY id DESC LIMIT -1 OFFSET ?"
    return record.sql.execute(query, (KEPT,)).fetchall()


def _deleted(project: Project, branches: set[str]) -> set[str]:
    """Those of `branches` that git says are gone."""
    others = branches - {"", current_branch(project)}
    repository = find_repository(project.root)
    if not others or repository is None:
        return set()
    existing = repository.answer("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    return set() if existing is None else others - set(existing.split("\n"))


def _snapshots(record: Record) -> set[str]:
    rows = record.sql.execute("SELECT snapshot, changes FROM runs WHERE snapshot IS NOT NULL")
    return {tree for snapshot, changes in rows for tree in (snapshot, json.loads(changes)["since"]) if tree}
