"""The record: every run and verdict, in SQLite, where any process can follow them. It decides no verdict."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from seal.common.errors import SealError
from seal.engine.project import Project, make_untracked
from seal.engine.record.verdict_history import RED, mark_of
from seal.engine.verdicts import Result, RunKind

RECORD_NAME = "record.sqlite"

# One script a format version. A released script never changes: a new format appends one.
MIGRATIONS = [
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        branch TEXT NOT NULL,
        selection TEXT,     -- JSON slugs; NULL for a round, which runs them all
        total INTEGER NOT NULL,
        started REAL NOT NULL,
        finished REAL,
        waiting TEXT,       -- while it runs: what for
        current TEXT,       -- while it runs: the promise
        problem TEXT,       -- why it stopped, or why it is not green whatever its verdicts
        application TEXT,   -- what its verdicts are stamped with; NULL if it was edited during the run
        began_with TEXT,    -- the fingerprint's digest before the tests ran
        ended_with TEXT,    -- and after
        unstamped TEXT,     -- identifies the bare results that this round was read from
        listing TEXT,       -- a digest of the files that `snapshot` was made from
        snapshot TEXT,      -- a tree in the snapshot store
        changes TEXT,       -- JSON, since the round before: see `Changes`
        red INTEGER         -- once it has finished: how many promises were
    );
    CREATE INDEX rounds ON runs (branch, id, red) WHERE kind = 'round' AND status = 'finished';
    CREATE INDEX running ON runs (id) WHERE status = 'running';
    CREATE INDEX read_from ON runs (unstamped) WHERE unstamped IS NOT NULL;
    -- A finished run's verdicts once more, a character each, so that 200 runs are 200 rows to read.
    CREATE TABLE sheets (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, roster TEXT NOT NULL, marks TEXT NOT NULL
    );
    CREATE TABLE rosters (digest TEXT PRIMARY KEY, slugs TEXT NOT NULL);
    CREATE TABLE verdicts (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        slug TEXT NOT NULL,
        verdict TEXT NOT NULL,
        quarantined INTEGER NOT NULL,
        confirmed INTEGER,
        seconds REAL,
        test TEXT,
        reason TEXT,
        PRIMARY KEY (run, slug)
    ) WITHOUT ROWID;
    CREATE TABLE resets (name TEXT PRIMARY KEY, finished REAL NOT NULL, seconds REAL NOT NULL);
    CREATE TABLE vettings (
        slug TEXT PRIMARY KEY, test TEXT NOT NULL, finding TEXT NOT NULL, why TEXT NOT NULL
    );
    CREATE TABLE diagnoses (
        slug TEXT PRIMARY KEY, test TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL
    );
    CREATE TABLE read_marks (slug TEXT PRIMARY KEY, digest TEXT NOT NULL);
    """
]

_FIXES = {
    **dict.fromkeys(("FULL", "IOERR"), "Check the disk's free space."),
    **dict.fromkeys(("READONLY", "CANTOPEN", "PERM"), "Make it and its directory writable, with free space."),
    **dict.fromkeys(("BUSY", "LOCKED", "PROTOCOL"), "Close the program that holds it open, then try again."),
}

RunStatus = Literal["running", "finished", "failed", "interrupted", "killed"]
VetFinding = Literal["can-fail", "cannot-fail", "unknown"]


@dataclass(frozen=True, slots=True)
class Vetting:
    """What `seal outcomes vet` found of one version of a test. `why` is a sentence for people."""

    slug: str
    finding: VetFinding
    why: str

    @property
    def summary(self) -> tuple[Literal["good", "bad", "open"], str]:
        if self.finding == "unknown":
            return "open", f"cannot tell: {self.why}"
        return (
            "good" if self.finding == "can-fail" else "bad",
            f"it {self.finding.replace('-', ' ')}: {self.why}",
        )


class Record:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection

    def start_run(self, kind: RunKind, branch: str, slugs: tuple[str, ...]) -> int:
        """Call with the project's lock held: any other unfinished run must then have been killed."""
        selection = None if kind == "round" else json.dumps(slugs)
        with self.sql:
            self.sql.execute("UPDATE runs SET status = 'killed' WHERE status = 'running'")
            cursor = self.sql.execute(
                "INSERT INTO runs (kind, status, branch, selection, total, started)"
                " VALUES (?, 'running', ?, ?, ?, ?)",
                (kind, branch, selection, len(slugs), time.time()),
            )
        return cursor.lastrowid or 0

    def update_run(self, run: int, **columns: object) -> None:
        assignments = ", ".join(f"{column} = :{column}" for column in columns)
        with self.sql:
            self.sql.execute(f"UPDATE runs SET {assignments} WHERE id = :id", {**columns, "id": run})

    def end_run(self, run: int, status: RunStatus, problem: str | None = None) -> None:
        red = self._save_marks(run) if status == "finished" else None
        self.update_run(
            run, status=status, problem=problem, red=red, finished=time.time(), waiting=None, current=None
        )

    def _save_marks(self, run: int) -> int:
        """Leaves its transaction open, so that a run and its marks are finished together."""
        query = "SELECT slug, verdict, quarantined, confirmed FROM verdicts WHERE run = ? ORDER BY slug"
        rows = self.sql.execute(query, (run,)).fetchall()
        slugs = json.dumps([row[0] for row in rows])
        marks = "".join(mark_of(*row[1:]) for row in rows)
        roster = hashlib.sha256(slugs.encode()).hexdigest()[:32]
        self.sql.execute("INSERT OR IGNORE INTO rosters VALUES (?, ?)", (roster, slugs))
        self.sql.execute("REPLACE INTO sheets VALUES (?, ?, ?)", (run, roster, marks))
        return sum(map(marks.count, RED))

    def save_verdicts(self, run: int, results: Iterable[Result]) -> None:
        rows = (
            (run, r.slug, r.verdict, r.quarantined, r.confirmed, r.seconds, r.test, r.reason) for r in results
        )
        with self.sql:
            self.sql.executemany("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def save_reset(self, name: str, seconds: float) -> None:
        with self.sql:
            self.sql.execute("REPLACE INTO resets VALUES (?, ?, ?)", (name, time.time(), seconds))

    def save_vetting(self, vetting: Vetting, test: str) -> None:
        with self.sql:
            row = (vetting.slug, test, vetting.finding, vetting.why)
            self.sql.execute("REPLACE INTO vettings VALUES (?, ?, ?, ?)", row)

    def vetting(self, slug: str, test: str) -> Vetting | None:
        """What `vet` found, if it saw this very version of the test."""
        query = "SELECT slug, finding, why FROM vettings WHERE slug = ? AND test = ?"
        row = self.sql.execute(query, (slug, test)).fetchone()
        return Vetting(*row) if row else None

    def save_diagnosis(self, slug: str, test: str, kind: str, summary: str) -> None:
        with self.sql:
            self.sql.execute("REPLACE INTO diagnoses VALUES (?, ?, ?, ?)", (slug, test, kind, summary))

    def has_round_from(self, unstamped: str) -> bool:
        query = "SELECT 1 FROM runs WHERE unstamped = ? AND status = 'finished'"
        return bool(self.sql.execute(query, (unstamped,)).fetchone())


@contextlib.contextmanager
def open_record(project: Project, *, create: bool = False) -> Iterator[Record]:
    """The project's record. Without `create`, a project that has none reads as empty and gains no file."""
    path = project.workspace / RECORD_NAME
    if create:
        make_untracked(project.workspace)
    try:
        database = path if create or path.exists() else ":memory:"
        with contextlib.closing(sqlite3.connect(database, timeout=30)) as sql:
            _upgrade(sql, project.relative(path))
            sql.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
            yield Record(sql)
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.DatabaseError as error:
        # Text that is not UTF-8 is refused by Python, and has no name from SQLite.
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
        fix = _FIXES.get(cause, "Move it away; it holds history, and no verdict.")
        raise SealError("environment", f"The record {path} cannot be used: {error}.", fix) from None


def _upgrade(sql: sqlite3.Connection, name: str) -> None:
    while (version := _version(sql)) < len(MIGRATIONS):
        try:
            sql.execute("PRAGMA journal_mode = WAL")
            sql.executescript(
                f"BEGIN IMMEDIATE; {MIGRATIONS[version]}; PRAGMA user_version = {version + 1}; COMMIT"
            )
        except sqlite3.OperationalError as error:
            sql.rollback()
            # Another process may be upgrading it at this moment.
            if _version(sql) == version and error.sqlite_errorname != "SQLITE_BUSY":
                raise
    if version > len(MIGRATIONS):
        raise SealError("environment", f"{name} was written by a newer Seal.", "Upgrade Seal to open it.")


def _version(sql: sqlite3.Connection) -> int:
    return int(sql.execute("PRAGMA user_version").fetchone()[0])
