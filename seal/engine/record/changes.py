"""What a round changed: a snapshot taken while its tests run, compared with the round before."""

import hashlib
import json
import threading
from dataclasses import asdict

from seal.common.errors import SealError
from seal.engine.git.fingerprint import Fingerprint
from seal.engine.git.listing import Listing
from seal.engine.git.snapshots import Snapshots
from seal.engine.record.masking import Masking
from seal.engine.record.queries import Changes, RecordedRun


class RoundSnapshot:
    """Starts at once, in the background. Whatever goes wrong, the round's changes are merely unknown."""

    def __init__(self, fingerprint: Fingerprint, masking: Masking, previous: RecordedRun | None) -> None:
        listing = fingerprint.listing
        self._masking, self._beyond = masking, fingerprint.beyond
        self._store = Snapshots(fingerprint.project, masking)
        self._listed = hashlib.sha256(b"\0".join(listing.entries + self._beyond)).hexdigest()[:32]
        self._snapshot: str | None = None
        self._changes = Changes(unknown="no snapshot was taken")
        self._thread: threading.Thread | None = None
        before = previous.snapshot if previous else None
        if before and not self._store.exists(before):
            before = None
        if not listing.in_git:
            # With no .gitignore to go by, a snapshot would keep what was never meant to be kept.
            self._changes = Changes(unknown="the project is not in git")
        elif before and previous and previous.listing == self._listed:
            self._snapshot, self._changes = before, Changes(since=before)
        else:
            why = "the round before it has no snapshot" if previous else "it is the branch's first round"
            work = (listing, self._store.read_edits(listing, fingerprint.output), before, why)
            self._thread = threading.Thread(target=self._take, args=work, daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def columns(self) -> dict[str, str | None]:
        """What the record keeps of it."""
        self.wait()
        changes = json.dumps(asdict(self._changes))
        return {"listing": self._listed, "snapshot": self._snapshot, "changes": changes}

    def _take(self, listing: Listing, edits: dict[bytes, bytes], before: str | None, why_none: str) -> None:
        try:
            self._snapshot = self._store.take(listing, edits, self._beyond)
            if before:
                files, unkept = self._store.keep_changes(before, self._snapshot)
                self._changes = Changes(tuple(files), tuple(unkept), since=before)
            else:
                self._changes = Changes(unknown=why_none)
            self._masking.save()
        except SealError as error:
            self._changes = Changes(unknown=" ".join(f"{error.message} {error.fix}".split()))
        except OSError as error:
            self._changes = Changes(unknown=f"the snapshot could not be saved: {error.strerror}")
