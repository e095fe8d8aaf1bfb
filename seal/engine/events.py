"""A run is a stream of these, from `RunStarted` to `RunFinished`. The record and the progress display listen."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from seal.engine.verdicts import Report, Result, RunKind

if TYPE_CHECKING:
    from seal.common.scrub import Scrubber
    from seal.engine.git.fingerprint import Fingerprint


class RunStarted(NamedTuple):
    kind: RunKind
    slugs: tuple[str, ...]
    unstamped: str | None = None
    """Identifies the unstamped results, for a round that is read from them."""


class Waiting(NamedTuple):
    """What the run cannot go on without, such as `api to be rebuilt`."""

    what: str
    slug: str | None = None


class ResetFinished(NamedTuple):
    name: str
    seconds: float


class TestingStarted(NamedTuple):
    """The files that the tests are about to run on, and the secrets that they are given."""

    files: "Fingerprint"
    scrubber: "Scrubber"


class OutcomeStarted(NamedTuple):
    slug: str


class VerdictReached(NamedTuple):
    """A later one for the same promise replaces it, as when a failure is confirmed."""

    result: Result


class Notice(NamedTuple):
    text: str
    slug: str | None = None


class RunFinished(NamedTuple):
    """The final verdicts, which replace all earlier ones. An experiment has none."""

    report: Report
    application: str | None
    """The digest of the code that they are about. None if it was edited meanwhile."""
    files: "Fingerprint | None" = None


Event = (
    RunStarted
    | Waiting
    | ResetFinished
    | TestingStarted
    | OutcomeStarted
    | VerdictReached
    | Notice
    | RunFinished
)
Listener = Callable[[Event], None]


def only(listener: Listener, *kinds: type[Event]) -> Listener:
    return lambda event: listener(event) if isinstance(event, kinds) else None
