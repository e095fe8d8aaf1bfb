"""A run is a stream of these, from `RunStarted` to `RunFinished`. The record and the progress display listen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seal.engine.verdicts import Report, Result, RunKind

if TYPE_CHECKING:
    from seal.common.scrub import Scrubber
    from seal.engine.git.fingerprint import Fingerprint


@dataclass(frozen=True, slots=True)
class RunStarted:
    kind: RunKind
    slugs: tuple[str, ...]
    unstamped: str | None = None
    """Identifies the unstamped results, for a round that is read from them."""


@dataclass(frozen=True, slots=True)
class Waiting:
    """What the run cannot go on without, such as `api to be rebuilt`."""

    what: str
    slug: str | None = None


@dataclass(frozen=True, slots=True)
class ResetFinished:
    name: str
    seconds: float


@dataclass(frozen=True, slots=True)
class TestingStarted:
    """The files that the tests are about to run on, and the secrets that they are given."""

    files: "Fingerprint"
    scrubber: "Scrubber"


@dataclass(frozen=True, slots=True)
class OutcomeStarted:
    slug: str


@dataclass(frozen=True, slots=True)
class VerdictReached:
    """A later one for the same promise replaces it, as when a failure is confirmed."""

    result: Result


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    slug: str | None = None


@dataclass(frozen=True, slots=True)
class RunFinished:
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
