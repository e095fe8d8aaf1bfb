"""What tests run against: the project's Tilt session, or just this machine when there is none."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from seal.engine.credentials.resolve import Credentials
from seal.engine.credentials.scrub import Scrubber
from seal.engine.errors import SealError
from seal.engine.events import Listener
from seal.engine.runners.interface import Concluded, Evidence, Job, Messages
from seal.engine.tree.config import CONFIG_NAME, RunnerConfig
from seal.engine.tree.model import Tree

if TYPE_CHECKING:
    from seal.engine.runs.deployment import Deployment

BASE_URL = "SEAL_BASE_URL"


class Environment:
    def __init__(self, tree: Tree, groups: Sequence[str], deployment: "Deployment | None") -> None:
        self._tree = tree
        self._deployment = deployment
        self.runners = {group: runner_of(tree, group) for group in groups}
        project = tree.project
        credentials = deployment.credentials() if deployment else Credentials(project)
        env_files = {group: tree.groups[group].directory / ".env" for group in groups}
        values = credentials.resolve(list(env_files.values()))
        self.variables = {group: values[path] for group, path in env_files.items()}
        self.scrubber = Scrubber(
            deployment.remember(credentials) if deployment else credentials.known.values()
        )

    def prepare(self) -> None:
        """Wait until the code on disk is what serves, and each runner is ready."""
        if self._deployment:
            self._deployment.catch_up()

    def reset(self) -> None:
        if self._deployment:
            self._deployment.reset()

    def disturbances(self) -> list[str]:
        """What happened to the application, since it was last found ready, that voids a green."""
        return self._deployment.disturbances() if self._deployment else []

    def run(self, group: str, names: tuple[str, ...]) -> Messages:
        config = self.runners[group]
        with self._base_url(config) as base_url:
            variables = ({BASE_URL: base_url} if base_url else {}) | self.variables[group]
            yield from self._start(Job(self._tree.groups[group], config, names, variables))

    def what_services_did(self, failures: Sequence[Concluded]) -> Iterator[Evidence]:
        if self._deployment:
            yield from self._deployment.what_services_did(failures)

    def _start(self, job: Job) -> Messages:
        root = self._tree.project.root
        if job.config.in_cluster:
            assert self._deployment
            return self._deployment.run_in_pod(job)
        if job.config.runner_type == "mcp":
            from seal.engine.runners.mcp import run_mcp

            return run_mcp(root, job)
        from seal.engine.runners.tap import run_tap

        return run_tap(root, job)

    def _base_url(self, config: RunnerConfig) -> contextlib.AbstractContextManager[str | None]:
        if self._deployment and self._deployment.base_url:
            if config.in_cluster or BASE_URL in self.variables[config.name]:
                return contextlib.nullcontext(self._deployment.base_url)
            return self._deployment.base_url_from_here()
        return contextlib.nullcontext(os.environ.get(BASE_URL))


@contextlib.contextmanager
def open_environment(
    tree: Tree, groups: Sequence[str], emit: Listener, *, resets: bool
) -> Iterator[Environment]:
    """The environment for running `groups`. Only a runner in the cluster, or a reset, needs a session."""
    project = tree.project
    in_cluster = [group for group in groups if runner_of(tree, group).in_cluster]
    if not project.uses_tilt:
        if in_cluster:
            message = f"The group `{in_cluster[0]}` runs in a cluster, and {project.root} is no Tilt project."
            raise SealError("config", message, "Add a Tiltfile and services/ with `seal init`.")
        yield Environment(tree, groups, None)
        return
    yield Environment(tree, groups, None)


def runner_of(tree: Tree, group: str) -> RunnerConfig:
    runner = tree.runner(group)
    if runner is None:
        config = tree.project.relative(tree.directory / CONFIG_NAME)
        fix = f'Add {{"name": "{group}", "runner_type": "..."}} to `runner` in {config}.'
        raise SealError("config", f"The group `{group}` has tests and no runner.", fix)
    return runner
