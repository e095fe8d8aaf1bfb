"""Results go to stdout, progress and errors to stderr. All text passes through here and leaves harmless."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Mapping
from typing import NotRequired, TextIO

from typing_extensions import TypedDict

from seal.common.errors import ErrorKind, SealError
from seal.common.text import printable
from seal.wording.failure import FAILURE_FILE_VARIABLE

SCHEMA = 1

# Taken out, so that the programs that this command starts do not answer in its place.
_FAILURE_FILE = os.environ.pop(FAILURE_FILE_VARIABLE, None)
_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "cyan": "36"}

Piece = str | tuple[str, str]
"""Plain text, or `(text, style)` with a style out of bold, dim, red, green, yellow and cyan."""


class ErrorDocument(TypedDict):
    kind: ErrorKind
    message: str
    fix: str


class Envelope(TypedDict):
    """What every `--json` object holds."""

    schema: int
    ok: bool
    error: NotRequired[ErrorDocument]


def say(*pieces: Piece) -> None:
    """One line, or several, of a command's result."""
    _write(sys.stdout, pieces)


def note(*pieces: Piece) -> None:
    """Progress, a warning or the reason for a failure."""
    sys.stdout.flush()
    _write(sys.stderr, pieces)


def complain(reason: str, fix: str | None = None) -> None:
    """Why a command fails."""
    note(("seal: ", "red"), reason)
    if fix is not None:
        note(("fix: ", "bold"), fix)
        if _FAILURE_FILE:
            with contextlib.suppress(OSError), open(_FAILURE_FILE, "wb") as file:
                file.write(f"{reason} {fix}".encode(errors="replace"))


def emit(document: Mapping[str, object], *, ok: bool = True) -> int:
    """Print a command's one JSON object, and give the exit code that goes with it."""
    text = json.dumps({"schema": SCHEMA, "ok": ok, **document})
    sys.stdout.write(text.replace("##[", "##\\u005b") + "\n")
    return 0 if ok else 1


def fail(error: SealError, *, as_json: bool) -> int:
    complain(error.message, error.fix)
    if as_json:
        emit({"error": ErrorDocument(kind=error.kind, message=error.message, fix=error.fix)}, ok=False)
    return 1


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _write(stream: TextIO, pieces: tuple[Piece, ...]) -> None:
    colour = _colourful(stream)
    parts = []
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = printable(text)
        parts.append(f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and style else text)
    stream.write(_without_workflow_commands("".join(parts)) + "\n")


def _without_workflow_commands(text: str) -> str:
    """GitHub Actions obeys a line that starts with `::`, and `##[` anywhere, whoever's words they are."""
    if not in_github_actions():
        return text
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")
