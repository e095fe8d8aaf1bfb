"""Something in the way of a run, and what would clear it."""

from dataclasses import dataclass
from enum import Enum, auto

from seal.engine.cluster.kubectl import Pod

# How long Tilt gets to act by itself. It is no wait: it ends as soon as the state moves.
STALL_SECONDS = 3


class Remedy(Enum):
    WAIT = auto()
    """Tilt is working on it, for as long as a build takes."""
    AWAIT_READY = auto()
    """The cluster is working on it, within the readiness timeout."""
    FINISH = auto()
    """A Job is at work, which may take longer than that."""
    ENABLE = auto()
    TRIGGER = auto()
    REBUILD = auto()
    """Build its images again, although Tilt holds them up to date."""
    REDEPLOY = auto()
    """Undo what others did to its objects, and apply them again."""
    REPLACE_PODS = auto()
    RESTART_CONTAINERS = auto()
    GIVE_UP = auto()


@dataclass(frozen=True, slots=True)
class Obstacle:
    resource: str
    what: str
    remedy: Remedy
    patience: float = 0
    """The remedy is for when Tilt has been idle this long with the obstacle still there."""
    pods: tuple[Pod, ...] = ()
    fix: str | None = None
    """What a person can do about it, if that is more than to read the resource's log."""
