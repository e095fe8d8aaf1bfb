"""Running one of Seal's own Tilt resources, and learning why it failed.

Under `tilt ci` a failure ends the session at once, and its logs with it. So the resource's command leaves
its error in a file, where whoever triggered it looks.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from seal.common.errors import SealError
from seal.engine.project import Project, make_untracked
from seal.engine.tilt.api import SessionEnded
from seal.engine.tilt.session import Session
from seal.engine.tilt.triggers import run_resource


def run_step(project: Project, session: Session, resource: str) -> None:
    note = _note(project, resource)
    note.unlink(missing_ok=True)
    try:
        error = run_resource(session, resource).error
    except SessionEnded:
        if not note.exists():
            raise
        error = None
    if note.exists():
        raise SealError(*json.loads(note.read_bytes()))
    if error:
        raise SealError(
            "environment", f"{resource} failed: {error}", f"Read its log: `tilt logs {resource}`."
        )


@contextlib.contextmanager
def leaving_word_of_failure(project: Project, resource: str) -> Iterator[None]:
    try:
        yield
    except SealError as error:
        make_untracked(project.workspace)
        _note(project, resource).write_text(json.dumps([error.kind, error.message, error.fix]))
        raise


def _note(project: Project, resource: str) -> Path:
    return project.workspace / f"{quote(resource, safe='')}.failure"
