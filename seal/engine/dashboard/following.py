"""Keeping a board current while other processes run tests and people edit files."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from seal.common.errors import SealError
from seal.engine.dashboard.board import UNREADABLE, Board, read_board, with_history
from seal.engine.dashboard.file_events import watch_project
from seal.engine.project import Project
from seal.engine.record import queries
from seal.engine.record.lock import is_held
from seal.engine.record.store import RECORD_NAME, Record, open_record
from seal.engine.results.directory import ResultsDirectory
from seal.engine.results.reading import Judge
from seal.engine.verdicts import Result

_POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = 0.15
_DRAWING_SECONDS = 0.4
_WORTH_READING_ALONE = 200


class Follower:
    """Calls `publish` with each new board. With `artifact`, this machine's runs did not make the results."""

    def __init__(self, project: Project, publish: Callable[[Board], object], *, artifact: bool) -> None:
        self._project, self._publish, self._artifact = project, publish, artifact
        self._edited, self._stop = threading.Event(), threading.Event()
        self._watcher = threading.Thread(target=self._watch_files, daemon=True)
        self._record = _OpenRecord(project)
        self._board: Board | None = None
        self._judge: Judge | None = None
        self._recorded: dict[str, Result] = {}
        self._rested = 0.0

    def follow(self) -> None:
        """Returns after `stop`."""
        with contextlib.closing(self._record):
            self._record.changed()
            board = self._read()
            self._watcher.start()
            while not self._stop.wait(_POLL_SECONDS if board.going else _IDLE_POLL_SECONDS):
                killed = board.going and not is_held(self._project)
                if self._record.changed() or killed:
                    board = self._catch_up(board)
                if self._edited.is_set() and time.monotonic() > self._rested:
                    board = self._read()
        self._watcher.join()

    def stop(self) -> None:
        self._stop.set()

    def read_again(self) -> None:
        self._edited.set()

    def _read(self) -> Board:
        self._edited.clear()
        began = time.monotonic()
        # The record goes first: a verdict that arrives meanwhile is then seen by the next poll.
        run, self._recorded = self._progress(unless_finished=True)
        edition = self._board.edition + 1 if self._board else 1
        board = replace(
            read_board(self._project), run=run, reached=frozenset(self._recorded), edition=edition
        )
        self._judge = None
        board = self._show(board if self._artifact else with_history(board))
        # Files that never stop changing must not keep a core busy.
        self._rested = 2 * time.monotonic() - began
        return board

    def _catch_up(self, board: Board) -> Board:
        """Read just the verdicts that the record says are new, and everything once the run is over."""
        run, recorded = self._progress()
        if run and board.run and (board.run.id, board.run.status) == (run.id, "finished"):
            return self._read()
        known = self._recorded if run and board.run and run.id == board.run.id else {}
        fresh = [slug for slug, result in recorded.items() if known.get(slug) != result]
        going = run is not None and run.status == "running"
        if run and (going or 0 < len(fresh) <= _WORTH_READING_ALONE):
            self._recorded = recorded
            try:
                board = self._with_fresh(board, fresh)
            except UNREADABLE:
                return self._read()
            # Until everything has been read again, the suite has no verdict to show.
            board = self._show(
                replace(board, run=replace(run, status="running"), reached=frozenset(recorded))
            )
        return board if going else self._read()

    def _with_fresh(self, board: Board, slugs: list[str]) -> Board:
        if not (slugs and board.report):
            return board
        self._judge = self._judge or Judge(board.tree, ResultsDirectory(self._project.results_dir))
        outcomes = board.tree.outcomes
        fresh = {slug: self._judge.read(outcomes[slug]) for slug in slugs if slug in outcomes}
        return replace(board, report=replace(board.report, results=list((board.results | fresh).values())))

    def _progress(
        self, *, unless_finished: bool = False
    ) -> tuple[queries.RecordedRun | None, dict[str, Result]]:
        if self._artifact:
            return None, {}
        with contextlib.suppress(SealError), open_record(self._project) as record:
            if run := queries.latest_run(record, self._project):
                if unless_finished and run.status == "finished":
                    return run, {}
                return run, {result.slug: result for result in queries.verdicts_of(record, run.id)}
        return None, {}

    def _show(self, board: Board) -> Board:
        self._board = board
        self._publish(board)
        return board

    def _watch_files(self) -> None:
        # Setting up the watches holds the interpreter's lock throughout, so the first board is drawn first.
        self._stop.wait(_DRAWING_SECONDS)
        for _ in watch_project(self._project, self._stop, lambda: bool(self._board and self._board.going)):
            self._edited.set()


class _OpenRecord:
    """A connection that stays open, and so can tell in microseconds that another one has written."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = str(project.workspace / RECORD_NAME)
        self._held = contextlib.ExitStack()
        self._record: Record | None = None
        self._file: int | None = None
        self._version: int | None = None

    def changed(self) -> bool:
        before = (self._file, self._version)
        try:
            file = os.stat(self._path).st_ino
        except OSError:
            file = None
        if file != self._file:
            self.close()
            self._file = file
            with contextlib.suppress(SealError):
                self._record = self._held.enter_context(open_record(self._project)) if file else None
        if self._record:
            try:
                self._version = self._record.sql.execute("PRAGMA data_version").fetchone()[0]
            except sqlite3.DatabaseError:
                self._version = None
        return (self._file, self._version) != before

    def close(self) -> None:
        self._held.close()
        self._record = None
