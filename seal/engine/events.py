"""A run is a stream of these. The record and the progress display both listen to it."""

from collections.abc import Callable
from dataclasses import dataclass

from seal.engine.verdicts import Result, RunKind


@dataclass(frozen=True, slots=True)
class RunStarted:
    kind: RunKind
    slugs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Waiting:
    """What the run cannot go on without, such as `api to be rebuilt`."""

    what: str


@dataclass(frozen=True, slots=True)
class ResetFinished:
    name: str
    seconds: float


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


Event = RunStarted | Waiting | ResetFinished | OutcomeStarted | VerdictReached | Notice
Listener = Callable[[Event], None]


def both(first: Listener, second: Listener) -> Listener:
    def listen(event: Event) -> None:
        first(event)
        second(event)

    return listen
