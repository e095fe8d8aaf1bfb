"""The listener that writes a run into the record as it happens."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator

from seal.common.errors import SealError
from seal.engine import events
from seal.engine.git.fingerprint import Fingerprint, written_since
from seal.engine.git.listing import list_files, path_of
from seal.engine.git.sources import own_directories
from seal.engine.project import Project
from seal.engine.record.changes import RoundSnapshot
from seal.engine.record.masking import Masking, tracked_with_secrets
from seal.engine.record.queries import current_branch, recent_rounds
from seal.engine.record.retention import trim_when_due
from seal.engine.record.store import Record, open_record
from seal.engine.verdicts import Verdict


@contextlib.contextmanager
def recording(
    project: Project, start: events.RunStarted, listener: events.Listener
) -> Iterator[events.Listener]:
    """Start a run whose events go to the record and to `listener`. Call with the project's lock held."""
    with open_record(project, create=True) as record:
        recorder = _Recorder(project, record, start)

        def emit(event: events.Event) -> None:
            recorder(event)
            listener(event)

        try:
            trim_when_due(project, record, recorder.run)
            emit(start)
            yield emit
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
            recorder.mask_leaks()


class _Recorder:
    def __init__(self, project: Project, record: Record, start: events.RunStarted) -> None:
        self._project, self._record, self._kind = project, record, start.kind
        self._branch = current_branch(project)
        self._testing: events.TestingStarted | None = None
        self._snapshot: RoundSnapshot | None = None
        self.run = record.start_run(start.kind, self._branch, start.slugs)
        self.problem: str | None = None

    def __call__(self, event: events.Event) -> None:
        record, run = self._record, self.run
        match event:
            case events.RunStarted(unstamped=str(identity)):
                record.update_run(run, unstamped=identity)
            case events.Waiting(what, slug):
                record.update_run(run, waiting=what, current=slug)
            case events.ResetFinished(name, seconds):
                record.save_reset(name, seconds)
            case events.TestingStarted(files, scrubber):
                self._testing = event
                record.update_run(run, began_with=files.digest)
                if self._kind == "round":
                    previous = next(iter(recent_rounds(record, self._branch, 1)), None)
                    self._snapshot = RoundSnapshot(files, Masking(self._project, scrubber), previous)
            case events.OutcomeStarted(slug):
                record.update_run(run, waiting=None, current=slug)
            case events.VerdictReached(result) if self._kind != "experiment":
                record.save_verdicts(run, [result])
            case events.RunFinished():
                self._finish(event)

    def mask_leaks(self, after: Fingerprint | None = None) -> None:
        """However the tests ended, note where the checkout shows a secret, for later commands to mask."""
        if self._snapshot:
            self._snapshot.wait()
        project, testing, self._testing = self._project, self._testing, None
        if testing and testing.scrubber.secrets:
            with contextlib.suppress(SealError, OSError):
                listing = after.listing if after else list_files(project.root, own_directories(project))
                tree = os.fsencode(f"{project.relative(project.outcomes_dir)}/")
                paths = {path for path in listing.edited if path.startswith(tree)}
                if listing.in_git:
                    paths |= listing.edited - testing.files.output
                    paths.update(written_since(project.root, listing.edited, testing.files.taken))
                    paths.update(tracked_with_secrets(project, testing.scrubber))
                entries = (*listing.entries, *(after or testing.files).beyond)
                Masking(project, testing.scrubber).learn(paths, map(path_of, entries))

    def _finish(self, end: events.RunFinished) -> None:
        report = end.report
        self.mask_leaks(end.files)
        self._record.save_verdicts(
            self.run, (r for r in report.results if r.verdict is not Verdict.UNTRANSLATED)
        )
        # After an edit during the run, it is unknown which code a verdict is about.
        edited = any(result.changed for result in report.results if result.stamped)
        self._record.update_run(
            self.run,
            application=None if edited else end.application,
            ended_with=end.files.digest if end.files else None,
            **(self._snapshot.columns() if self._snapshot else {}),
        )
        self.problem = " ".join(report.problems) or None
        if not (self.problem or report.green or any(result.red for result in report.results)):
            self.problem = "The application changed after its tests began."
