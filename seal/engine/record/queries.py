"""What the record remembers, as values. Every list is oldest first."""

import json
from dataclasses import dataclass, replace
from typing import Any

from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.record.lock import is_held
from seal.engine.record.store import Record, RunStatus
from seal.engine.record.verdict_history import SlugIndex, VerdictMarks
from seal.engine.verdicts import Result, RunKind, Verdict

IS_ROUND = "kind = 'round' AND status = 'finished'"
GAVE_VERDICTS = "kind != 'experiment' AND status = 'finished'"
_NEWEST = 1 << 62


@dataclass(frozen=True, slots=True)
class Changes:
    """The files that changed between the round before and this one, from the project root."""

    files: tuple[str, ...] = ()
    unkept: tuple[str, ...] = ()
    """Those of `files` whose content is not kept, so how they changed is unknown."""
    unknown: str | None = None
    """Why the changed files are unknown."""
    since: str | None = None
    """The snapshot that they are measured from."""


@dataclass(frozen=True, slots=True)
class RecordedRun:
    id: int
    kind: RunKind
    status: RunStatus
    branch: str
    selection: tuple[str, ...]
    """Empty for a round, which runs every promise."""
    total: int
    started: float
    finished: float | None
    waiting: str | None
    current: str | None
    problem: str | None
    unstamped: bool
    listing: str | None
    snapshot: str | None
    changes: Changes
    verdicts: VerdictMarks
    """Empty until the run has finished; `verdicts_of` has those of one that is going."""


@dataclass(frozen=True, slots=True)
class Observation:
    """One promise's verdict in one finished run."""

    run: int
    kind: RunKind
    branch: str
    started: float
    application: str | None
    began_with: str | None
    ended_with: str | None
    result: Result


def current_branch(project: Project) -> str:
    """The branch that a loop belongs to; empty outside git and on a detached head."""
    repository = find_repository(project.root)
    return repository.branch() if repository else ""


def recent_rounds(record: Record, branch: str, most: int) -> list[RecordedRun]:
    return _runs(record, f"branch = ? AND {IS_ROUND}", branch, most=most)


def recent_runs(record: Record, most: int) -> list[RecordedRun]:
    """The last runs that gave verdicts, partial or whole, on any branch."""
    return _runs(record, GAVE_VERDICTS, most=most)


def last_clear_round(record: Record, branch: str, before: int = _NEWEST) -> int:
    """The id of the branch's last round with nothing red and no other reason to fail, or 0."""
    clear = f"{IS_ROUND} AND red = 0 AND problem IS NULL"
    query = f"SELECT id FROM runs WHERE branch = ? AND {clear} AND id < ? ORDER BY id DESC"
    row = record.sql.execute(f"{query} LIMIT 1", (branch, before)).fetchone()
    return int(row[0]) if row else 0


def runs_from(record: Record, project: Project, branch: str, first: int) -> list[RecordedRun]:
    """The branch's runs from the id `first` on, however they ended. Experiments are left out."""
    runs = _runs(record, "id >= ? AND +branch = ? AND kind != 'experiment'", first, branch)
    return [_noticing_a_kill(record, project, run) for run in runs]


def latest_run(record: Record, project: Project) -> RecordedRun | None:
    """The run that is going, or else the last one, of any kind and on any branch."""
    return next((_noticing_a_kill(record, project, run) for run in _runs(record, "1", most=1)), None)


def verdicts_of(record: Record, run: int) -> list[Result]:
    """The verdicts that a run has reached so far."""
    return [
        _result(*row) for row in record.sql.execute(f"SELECT {_RESULT} FROM verdicts WHERE run = ?", (run,))
    ]


def observations(record: Record, slug: str, first: int = 0) -> list[Observation]:
    """Each verdict that a promise got, from the run `first` on."""
    # CROSS JOIN fixes the order: one look-up a run, never a scan of every promise's verdicts.
    query = (
        f"SELECT id, kind, branch, started, application, began_with, ended_with, {_RESULT}"
        f" FROM runs CROSS JOIN verdicts ON run = id AND slug = ?"
        f" WHERE id >= ? AND {GAVE_VERDICTS} ORDER BY id"
    )
    rows = record.sql.execute(query, (slug, first))
    return [Observation(*row[:7], result=_result(*row[7:])) for row in rows]  # type: ignore[misc]


def last_resets(record: Record) -> dict[str, tuple[float, float]]:
    """When each reset last finished, and the seconds that it took."""
    return {
        name: (finished, seconds) for name, finished, seconds in record.sql.execute("SELECT * FROM resets")
    }


_RESULT = "slug, verdict, quarantined, confirmed, seconds, test, reason"
_NO_VERDICTS = VerdictMarks(SlugIndex.of(()), "")


def _result(*row: Any) -> Result:
    slug, verdict, quarantined, confirmed, seconds, test, reason = row
    confirmed = None if confirmed is None else bool(confirmed)
    return Result(slug, Verdict(verdict), bool(quarantined), reason, confirmed, test=test, seconds=seconds)


def _runs(record: Record, condition: str, *values: object, most: int = -1) -> list[RecordedRun]:
    cursor = record.sql.execute(
        "SELECT id, kind, status, branch, selection, total, started, finished, waiting, current, problem,"
        " unstamped IS NOT NULL AS unstamped, listing, snapshot, changes, roster, marks"
        f" FROM runs LEFT JOIN sheets ON run = id WHERE {condition} ORDER BY id DESC LIMIT ?",
        (*values, most),
    )
    names = [column[0] for column in cursor.description]
    rosters: dict[str, SlugIndex] = {}
    runs = []
    for row in cursor:
        fields = dict(zip(names, row, strict=True))
        roster, marks = fields.pop("roster"), fields.pop("marks")
        if roster and roster not in rosters:
            (slugs,) = record.sql.execute("SELECT slugs FROM rosters WHERE digest = ?", (roster,)).fetchone()
            rosters[roster] = SlugIndex.of(json.loads(slugs))
        fields["selection"] = tuple(json.loads(fields["selection"] or "[]"))
        fields["unstamped"] = bool(fields["unstamped"])
        fields["changes"] = _changes(fields["changes"])
        runs.append(
            RecordedRun(**fields, verdicts=VerdictMarks(rosters[roster], marks) if roster else _NO_VERDICTS)
        )
    return runs[::-1]


def _changes(saved: str | None) -> Changes:
    if saved is None:
        return Changes(unknown="no snapshot was taken")
    fields = json.loads(saved)
    return Changes(tuple(fields["files"]), tuple(fields["unkept"]), fields["unknown"], fields["since"])


def _noticing_a_kill(record: Record, project: Project, run: RecordedRun) -> RecordedRun:
    if run.status != "running" or is_held(project):
        return run
    # It may have ended well between the two queries.
    run = next(iter(_runs(record, "id = ?", run.id)), run)
    return replace(run, status="killed", waiting=None, current=None) if run.status == "running" else run
