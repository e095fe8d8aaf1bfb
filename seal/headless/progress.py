"""A run's events on stderr: one line that keeps changing on a terminal, plain lines anywhere else."""

import shutil
import sys
import threading
import time
from typing import Self

from seal.common.text import one_line
from seal.engine import events
from seal.headless import output
from seal.headless.verdicts import style_of

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """A listener. `plain` is for a terminal that another program is writing to as well."""

    def __init__(self, *, plain: bool = False, prefix: str = "") -> None:
        self._live = sys.stderr.isatty() and not plain
        self._prefix = prefix
        self._total = 0
        self._seen: set[str] = set()
        self._status = ""
        self._since = time.monotonic()
        self._writing = threading.Lock()
        self._over = threading.Event()

    def __enter__(self) -> Self:
        if self._live:
            threading.Thread(target=self._animate, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._over.set()
        with self._writing:
            self._erase()

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted(_, slugs):
                self._total, self._seen = len(slugs), set()
            case events.Waiting(what):
                self._show(f"waiting for {what}")
                if not self._live:
                    self._line(f"waiting for {what}")
            case events.OutcomeStarted(slug):
                self._show(f"{self._count(1)}{slug}")
            case events.ResetFinished(name, seconds):
                self._line((f"reset {name} in {seconds:.1f} s", "dim"))
            case events.VerdictReached(result) if result.slug not in self._seen:
                self._seen.add(result.slug)
                if not self._live or result.verdict.failed:
                    self._line(self._count(0), (result.verdict.lower(), style_of(result)), f" {result.slug}")
            case events.Notice(text):
                self._line((text, "yellow"))
            case events.RunFinished():
                self._show("")

    def _count(self, ahead: int) -> str:
        return f"[{min(len(self._seen) + ahead, self._total)}/{self._total}] " if self._total else ""

    def _show(self, status: str) -> None:
        self._status, self._since = one_line(status), time.monotonic()

    def _line(self, *pieces: output.Piece) -> None:
        with self._writing:
            self._erase()
            output.note(self._prefix, *pieces)

    def _erase(self) -> None:
        if self._live:
            sys.stderr.write(_ERASE_LINE)
            sys.stderr.flush()

    def _animate(self) -> None:
        while not self._over.wait(0.1):
            with self._writing:
                if self._status and not self._over.is_set():
                    seconds = time.monotonic() - self._since
                    line = f"{_SPINNER[int(seconds * 10) % len(_SPINNER)]} {seconds:.0f}s {self._status}"
                    sys.stderr.write(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1])
                    sys.stderr.flush()
