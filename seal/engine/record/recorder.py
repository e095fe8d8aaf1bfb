"""The listener that writes a run into the record as it happens."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.events import Event, OutcomeStarted, ResetFinished, VerdictReached, Waiting
from seal.engine.git.fingerprint import Fingerprint
from seal.engine.project import Project
from seal.engine.record.changes import RoundSnapshot
from seal.engine.record.masking import Masking
from seal.engine.record.queries import current_branch, recent_rounds
from seal.engine.record.retention import trim_when_due
from seal.engine.record.store import Record, open_record
from seal.engine.verdicts import Report, RunKind, Verdict


@dataclass
class Recorder:
    project: Project
    record: Record
    run: int
    kind: RunKind
    branch: str
    problem: str | None = None
    snapshot: RoundSnapshot | None = None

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

    def testing(self, fingerprint: Fingerprint, scrubber: Scrubber) -> None:
        """Note which files the tests are about to run on. A round keeps a snapshot of them."""
        self.record.update_run(self.run, began_with=fingerprint.digest)
        if self.kind == "round":
            previous = next(iter(recent_rounds(self.record, self.branch, 1)), None)
            self.snapshot = RoundSnapshot(fingerprint, Masking(self.project, scrubber), previous)

    def await_snapshot(self) -> None:
        if self.snapshot:
            self.snapshot.wait()

    def conclude(self, report: Report, application: str | None, after: Fingerprint | None = None) -> None:
        """Keep the verdicts as the report gives them, so that the record never tells another story."""
        self.record.save_verdicts(
            self.run, (r for r in report.results if r.verdict is not Verdict.UNTRANSLATED)
        )
        # After an edit during the run, there is no saying which code a verdict is about.
        edited = any(result.changed for result in report.results if result.stamped)
        self.record.update_run(
            self.run,
            application=None if edited else application,
            ended_with=after.digest if after else None,
            **(self.snapshot.columns() if self.snapshot else {}),
        )
        self.problem = " ".join(report.problems) or None
        if not (self.problem or report.green or any(result.red for result in report.results)):
            self.problem = "The application changed after its tests began."


@contextlib.contextmanager
def recording(project: Project, kind: RunKind, slugs: tuple[str, ...]) -> Iterator[Recorder]:
    """Record a run, and how it ended. Call with the project's lock held."""
    branch = current_branch(project)
    with open_record(project, create=True) as record:
        recorder = Recorder(project, record, record.start_run(kind, branch, slugs), kind, branch)
        try:
            trim_when_due(project, record, recorder.run)
            yield recorder
        except BaseException as error:
            cause = error.message if isinstance(error, SealError) else None
            # On a full disk this fails too, and the first error is the one to report.
            with contextlib.suppress(sqlite3.Error):
                record.end_run(
                    recorder.run, "failed" if isinstance(error, Exception) else "interrupted", cause
                )
            raise
        else:
            record.end_run(recorder.run, "finished", recorder.problem)
        finally:
            recorder.await_snapshot()
