"""What a run asks of the thing that it tests."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from seal.common.scrub import Scrubber
from seal.engine.runners.interface import Concluded, Evidence, Job, Messages

BASE_URL = "SEAL_BASE_URL"

Values = Mapping[Path, Mapping[str, str]]
"""The variables of each `.env`, by its path."""


class Target(ABC):
    """The defaults are those of an application that Seal neither deploys nor sees."""

    @abstractmethod
    def become_current(self) -> None:
        """Return once the code on disk is what serves, and each runner is ready."""

    @abstractmethod
    def resolve(self, env_files: Sequence[Path]) -> tuple[Values, Scrubber]:
        """The values of `env_files`, and a scrubber for every secret that the target may show."""

    @abstractmethod
    def address(self, job: Job, *, from_here: bool) -> contextlib.AbstractContextManager[str | None]:
        """Where `job` reaches the application: from this machine, or else from a runner's pod."""

    @abstractmethod
    def run_in_pod(self, job: Job) -> Messages: ...

    @property
    def has_resets(self) -> bool:
        return False

    @property
    def variant(self) -> str:
        """The flags that chose what is deployed."""
        return ""

    @property
    def sources(self) -> list[Path]:
        """The files and directories that it is built and deployed from. Some may lie outside the project."""
        return []

    @property
    def service_names(self) -> list[str]:
        """The names at which a test in the cluster could reach it without being told."""
        return []

    def reset(self) -> None:
        """Put the application's data back to its baseline."""
        return

    def await_routing(self) -> None:
        """Return once its addresses lead to the current code for a program on this machine."""
        return

    def disturbances(self) -> list[str]:
        """What befell it since it was last current, and so voids a green."""
        return []

    def what_services_did(self, failures: Sequence[Concluded]) -> Iterator[Evidence]:
        return iter(())

    def close(self) -> None:
        return
