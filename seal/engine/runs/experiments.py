"""Runs that ask a question about tests. They show progress, and leave no verdict, result or round."""

import contextlib
from collections.abc import Iterator, Sequence

from seal.engine.events import Listener, RunStarted, both
from seal.engine.project import Project
from seal.engine.record.lock import holding
from seal.engine.record.recorder import recording
from seal.engine.record.store import Record


@contextlib.contextmanager
def begin_experiment(
    project: Project, slugs: Sequence[str], listener: Listener
) -> Iterator[tuple[Record, Listener]]:
    with holding(project, listener), recording(project, "experiment", tuple(slugs)) as recorder:
        listener(RunStarted("experiment", tuple(slugs)))
        yield recorder.record, both(recorder, listener)
