"""The ways a command ends, and the exit code of each."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seal.mcp.wire.messages import Sent


class Exit(IntEnum):
    PASSED = 0
    BELOW_GATE = 1
    BAD_CONFIG = 2
    NOTHING_GRADED = 3
    BROKEN = 4


class GraderError(Exception):
    """The command could not do its job."""

    kind = "environment"
    exit_code = Exit.BROKEN

    def __init__(self, message: str, fix: str = "", quote: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        # The server's own words. They vary between runs, so they are shown but never reported.
        self.quote = quote


class ConfigError(GraderError):
    kind = "config"
    exit_code = Exit.BAD_CONFIG


class UsageError(ConfigError):
    kind = "usage"


class ServerFailure(GraderError):
    """The server did not start, hung, flooded or died."""


class ServerCrash(ServerFailure):
    """The server ended, or dropped a request. Once it has been connected to, that is a finding."""

    def __init__(self, message: str, fix: str = "", quote: str = "") -> None:
        super().__init__(message, fix, quote)
        self.request: Sent | None = None
        self.status: int | None = None
        # False if the server was gone before the request could be sent.
        self.was_sent = True


class ServerGone(ServerFailure):
    """The server crashed, and could not be brought back."""


def nearest(word: str, known: Iterable[str]) -> str:
    """What to write in place of a name that does not exist."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Known: {', '.join(names[:30]) or 'none'}."
