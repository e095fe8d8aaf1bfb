"""An application that no Tilt session deploys. Seal knows at most its address."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.credentials.resolve import Credentials
from seal.engine.project import Project
from seal.engine.runners.interface import Job, Messages
from seal.engine.targets.base import BASE_URL, Target, Values

_ADDRESS = re.compile(
    r"(?!file:)[a-z][a-z0-9+.:-]*://[^/]|[\w.-]*[a-z.][\w.-]*:\d{2,5}(/|$)|localhost$|\d+(\.\d+){3}$", re.I
)
_NAMES_AN_ADDRESS = re.compile(r"(^|_|PG)(URL|HOST|HOSTNAME|ADDR|ADDRESS|ENDPOINT|PORT)$", re.I)


class AddressTarget(Target):
    def __init__(self, project: Project) -> None:
        self._project = project
        self._unseen: dict[str, str] = {}

    def become_current(self) -> None:
        return

    def resolve(self, env_files: Sequence[Path]) -> tuple[Values, Scrubber]:
        credentials = Credentials(self._project)
        values = credentials.resolve(env_files)
        credentials.learn_the_rest()
        return values, Scrubber(credentials.known.values())

    def address(self, job: Job, *, from_here: bool) -> contextlib.AbstractContextManager[str | None]:
        keys = [key for key, value in job.variables.items() if _is_address(key, value)]
        if keys and self._project.uses_tilt:
            self._unseen[job.group.name] = keys[0]
        return contextlib.nullcontext(os.environ.get(BASE_URL))

    def disturbances(self) -> list[str]:
        """What answers at an address of a Tilt project may be what an ended session left running."""
        return [
            f"The group `{group}` has an address in {key}, and no Tilt session is running, "
            "so it is unknown which code answers there. Start one with `seal up`."
            for group, key in self._unseen.items()
        ]

    def run_in_pod(self, job: Job) -> Messages:
        raise needs_a_cluster(self._project, job.group.name)


def _is_address(key: str, value: str) -> bool:
    return bool(
        _ADDRESS.match(value) or (_NAMES_AN_ADDRESS.search(key) and value and not re.search("[@ /]", value))
    )


def needs_a_cluster(project: Project, group: str) -> SealError:
    message = f"The group `{group}` runs in a cluster, and {project.root} is no Tilt project."
    return SealError("config", message, "Add a Tiltfile with `seal init`.")
