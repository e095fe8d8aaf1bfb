"""A type whose tests Seal runs with a program of its own, in an image that it builds."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seal.engine.runners.base import RunnerType
from seal.engine.runners.host.streams import on_terminal
from seal.engine.runners.interface import Job
from seal.engine.runners.pod.build_access import BuildAccess, has_buildkit
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Tree

HOME = "/opt/seal"


class Framework(RunnerType, ABC):
    """Each command is run in a copy of the group's directory, which it may write to."""

    in_cluster = True
    program_dir: Path
    default_base: str
    ca_variables: tuple[str, ...]
    settings_name: str
    """The package manager's settings in a group. They may hold a token, so no image or pod gets the file."""

    def debug(self, root: Path, job: Job, arguments: Sequence[str], stdout: int) -> int:
        command = self.debug_command(job.group.directory, job.names[0], [*job.config.runner_args, *arguments])
        with tempfile.TemporaryDirectory(prefix="seal-debug-") as copy:
            for name, source in job.files().items():
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                (shutil.copytree if source.is_dir() else shutil.copy)(source, Path(copy, name))
            return on_terminal(command, cwd=copy, env={**os.environ, **job.variables}, stdout=stdout)

    def image(self, tree: Tree, runner: RunnerConfig) -> tuple[dict[str, Any], list[str]]:
        group_dir = tree.directory / runner.name
        access, inputs = BuildAccess(), self._inputs(group_dir)
        if has_buildkit():
            self._grant(access, group_dir)
            access.add_network(self.ca_variables)
        steps = self._steps([name for name in inputs if (group_dir / name).is_file()], access)
        # A number, because only then can Kubernetes tell that the user is not root.
        lines = [f"FROM {runner.base_image or self.default_base}", "USER 0", *steps, "USER 1000\n"]
        arguments = {"context": str(group_dir), "dockerfile_contents": "\n".join(lines), "only": inputs}
        watched = [str(group_dir / name) for name in (*inputs, self.settings_name)]
        return arguments | {"secret": access.secrets()}, watched

    @abstractmethod
    def command(self, program_dir: str) -> list[str]:
        """Takes `<runner_args…> -- <epic>/<outcome> …`. `program_dir` is where the program was copied to."""

    @abstractmethod
    def debug_command(self, group_dir: Path, outcome: str, arguments: Sequence[str]) -> list[str]:
        """Runs `<epic>/<outcome>` with the framework that this machine has for the checkout's `group_dir`."""

    @abstractmethod
    def _inputs(self, group_dir: Path) -> list[str]:
        """The files that the build copies if the group has them."""

    @abstractmethod
    def _grant(self, access: BuildAccess, group_dir: Path) -> None:
        """Add the settings that the package manager would use in `group_dir` on this machine."""

    @abstractmethod
    def _steps(self, inputs: list[str], access: BuildAccess) -> list[str]:
        """The Dockerfile's instructions that add whatever the base lacks."""
