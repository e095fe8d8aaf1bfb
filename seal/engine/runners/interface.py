"""What every runner is given, and what it may say back. Runners write no results themselves."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.tree.model import Group
from seal.engine.verdicts import Verdict

if TYPE_CHECKING:
    from seal.engine.tree.config import RunnerConfig

MAX_LOG_BYTES = 4 * 1024 * 1024
MAX_LINE_BYTES = 64 * 1024
MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_GROUP_BYTES = 1024 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Job:
    group: Group
    config: "RunnerConfig"
    names: tuple[str, ...]
    """`<epic>/<outcome>` of each outcome to run, in order."""
    variables: Mapping[str, str]
    answer_empty: bool = False
    """Whether a runner in a pod gets, beside it, a server that answers every request with an empty 200."""

    def arguments(self) -> list[str]:
        return [*self.config.runner_args, "--", *self.names]

    def against(self, base_url: str | None) -> "Job":
        return replace(self, variables={"SEAL_BASE_URL": base_url, **self.variables}) if base_url else self

    def files(self) -> dict[str, Path]:
        """The group's helpers and translations, by their paths in it. Its `.env` arrives as variables."""
        group = self.group
        tests = (f"{outcome.name}/{path}" for outcome in group.outcomes for path in outcome.files)
        return {path: group.directory / path for path in (*group.shared_files, *tests) if path != ENV_NAME}

    @property
    def timed_out(self) -> str:
        return f"timed out: no verdict within {self.config.timeout_seconds:g} s (`timeout_seconds`)"


@dataclass(frozen=True, slots=True)
class Concluded:
    """A verdict, timed by the clock where the test ran. A later one for the same name replaces it."""

    name: str
    verdict: Verdict
    reason: str | None
    started: float
    ended: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """A file for one outcome, or for the group when `name` is None."""

    name: str | None
    path: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    fails_the_run: bool = False


@dataclass(frozen=True, slots=True)
class Visited:
    """The server that stood in for the application was asked for something."""


Message = Concluded | Evidence | Remark | Visited
Messages = Generator[Message, None, None]


class Log:
    """Output kept within `MAX_LOG_BYTES`: its end, where a failure is. Only whole lines are dropped."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > 2 * MAX_LOG_BYTES:
            self._trim()

    def content(self) -> bytes:
        if len(self._kept) > MAX_LOG_BYTES:
            self._trim()
        return (b"[earlier output dropped: a log keeps its last 4 MiB]\n" if self._cut else b"") + self._kept

    def _trim(self) -> None:
        # A secret cut in two would no longer be recognised and scrubbed.
        line_end = self._kept.find(b"\n", len(self._kept) - MAX_LOG_BYTES)
        del self._kept[: line_end + 1 if line_end >= 0 else len(self._kept)]
        self._cut = True
