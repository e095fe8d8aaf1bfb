"""The ways a command ends, and the exit code of each."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from typing import TYPE_CHECKING

from seal.common.errors import SealError

if TYPE_CHECKING:
    from seal.mcp.wire.messages import Request


class Exit(IntEnum):
    PASSED = 0
    BELOW_GATE = 1
    BAD_CONFIG = 2
    NOTHING_GRADED = 3
    BROKEN = 4


class ServerFailure(SealError):
    """The server did not start, hung, flooded or died."""

    def __init__(self, message: str, fix: str = "", quote: str = "") -> None:
        super().__init__("environment", message, fix)
        # The server's own words. They vary between runs, so they are shown but never reported.
        self.quote = quote


class ServerCrash(ServerFailure):
    """The server ended, or dropped a request. After the first connection, that fails the `crash` check."""

    request: "Request | None" = None
    status: int | None = None
    # False if the server was gone before the request could be sent.
    was_sent = True


class ServerRefusal(ServerFailure):
    """The server refused the caller, so there is nothing to grade."""


class ServerGone(ServerFailure):
    """The server crashed, and could not be brought back."""


def exit_code(error: SealError) -> Exit:
    if isinstance(error, ServerRefusal):
        return Exit.NOTHING_GRADED
    return Exit.BROKEN if error.kind == "environment" else Exit.BAD_CONFIG


def nearest(word: str, known: Iterable[str]) -> str:
    """What to write in place of a name that does not exist."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Known: {', '.join(names[:30]) or 'none'}."
