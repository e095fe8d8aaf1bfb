"""What is known of one promise besides its verdict: its history, experiments on it, and its evidence."""

import os
from dataclasses import dataclass
from pathlib import Path

from seal.engine.history.timeline import History, read_history
from seal.engine.record.store import Vetting, open_record
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import Outcome, Tree

MAX_EVIDENCE_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class RecordedDetails:
    history: History
    diagnosis: tuple[str, str] | None
    """The kind and the summary that `diagnose` gave for this very version of the test."""
    vetting: Vetting | None


def read_recorded_details(tree: Tree, outcome: Outcome) -> RecordedDetails:
    test = Digests(tree).of(outcome)
    with open_record(tree.project) as record:
        query = "SELECT kind, summary FROM diagnoses WHERE slug = ? AND test = ?"
        diagnosis = record.sql.execute(query, (outcome.slug, test)).fetchone()
        vetting = record.vetting(outcome.slug, test)
    return RecordedDetails(read_history(tree.project, outcome.slug), diagnosis, vetting)


def end_of_evidence(path: Path) -> bytes:
    """The end of a file that a test left, or a line that says why it is not shown."""
    # A downloaded artifact can hold a link to any file of this machine.
    if path.is_symlink() or not path.is_file():
        return b"(not a plain file)"
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            skipped = file.seek(max(0, size - MAX_EVIDENCE_BYTES))
            data = file.read(MAX_EVIDENCE_BYTES)
    except OSError as error:
        return f"(unreadable: {error.strerror})".encode()
    if b"\0" in data:
        return f"(binary, {size:,} bytes: open {path})".encode(errors="replace")
    return f"(the first {skipped:,} bytes are left out)\n".encode() + data if skipped else data
