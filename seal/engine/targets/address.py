"""An application that no Tilt session deploys. Seal knows at most its address."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from seal.common.scrub import Scrubber
from seal.engine.credentials.resolve import Credentials
from seal.engine.errors import SealError
from seal.engine.project import Project
from seal.engine.runners.interface import Job, Messages
from seal.engine.targets.base import BASE_URL, Target, Values


class AddressTarget(Target):
    def __init__(self, project: Project) -> None:
        self._project = project

    def become_current(self) -> None:
        return

    def resolve(self, env_files: Sequence[Path]) -> tuple[Values, Scrubber]:
        credentials = Credentials(self._project)
        return credentials.resolve(env_files), Scrubber(credentials.known.values())

    def address(self, job: Job, *, from_here: bool) -> contextlib.AbstractContextManager[str | None]:
        return contextlib.nullcontext(os.environ.get(BASE_URL))

    def run_in_pod(self, job: Job) -> Messages:
        raise needs_a_cluster(self._project, job.group.name)


def needs_a_cluster(project: Project, group: str) -> SealError:
    message = f"The group `{group}` runs in a cluster, and {project.root} is no Tilt project."
    return SealError("config", message, "Add a Tiltfile with `seal init`.")
