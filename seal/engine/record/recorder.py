"""The listener that writes a run into the record as it happens."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from seal.engine.errors import SealError
from seal.engine.events import Event, OutcomeStarted, ResetFinished, VerdictReached, Waiting
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.record.store import Record, open_record
from seal.engine.verdicts import Report, RunKind, Verdict


@dataclass
class Recorder:
    record: Record
    run: int
    kind: RunKind
    branch: str
    problem: str | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case Waiting(what):
                self.record.update_run(self.run, waiting=what, current=None)
            case OutcomeStarted(slug):
                self.record.update_run(self.run, waiting=None, current=slug)
            case ResetFinished(name, seconds):
                self.record.save_reset(name, seconds)
            case VerdictReached(result) if self.kind != "experiment":
                self.record.save_verdicts(self.run, [result])

    def conclude(self, report: Report, application: str | None) -> None:
        """Keep the verdicts as the report gives them, so that the record never tells another story."""
        self.record.save_verdicts(
            self.run, (r for r in report.results if r.verdict is not Verdict.UNTRANSLATED)
        )
        self.record.update_run(self.run, application=application)
        self.problem = " ".join(report.problems) or None


@contextlib.contextmanager
def recording(project: Project, kind: RunKind, slugs: tuple[str, ...]) -> Iterator[Recorder]:
    """Record a run, and how it ended. Call with the project's lock held."""
    branch = current_branch(project)
    with open_record(project, create=True) as record:
        recorder = Recorder(record, record.start_run(kind, branch, slugs), kind, branch)
        try:
            yield recorder
        except BaseException as error:
            cause = error.message if isinstance(error, SealError) else None
            # On a full disk this fails too, and the first error is the one to report.
            with contextlib.suppress(sqlite3.Error):
                record.end_run(
                    recorder.run, "failed" if isinstance(error, Exception) else "interrupted", cause
                )
            raise
        record.end_run(recorder.run, "finished", recorder.problem)


def current_branch(project: Project) -> str:
    """The branch that a loop belongs to; empty outside git and on a detached head."""
    repository = find_repository(project.root)
    return repository.branch() if repository else ""
