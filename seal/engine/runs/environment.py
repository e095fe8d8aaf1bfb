"""What tests run against: the project's Tilt session, or just this machine when there is none."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.credentials.resolve import Credentials
from seal.engine.credentials.scrub import Scrubber
from seal.engine.errors import SealError
from seal.engine.events import Listener, Notice
from seal.engine.runners.interface import Concluded, Evidence, Job, Messages
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Tree

if TYPE_CHECKING:
    from seal.engine.runs.deployment import Deployment

BASE_URL = "SEAL_BASE_URL"


class Environment:
    def __init__(self, tree: Tree, groups: Sequence[str], deployment: "Deployment | None") -> None:
        self.tree = tree
        self.deployment = deployment
        self.scrubber = Scrubber(())
        self.problems: list[str] = []
        self._runners = {group: runner_of(tree, group) for group in groups}
        self._variables: dict[str, Mapping[str, str]] = {}

    def prepare(self) -> None:
        """Wait until the code on disk is what serves and each runner is ready, and resolve the groups' `.env`."""
        env_files = {group: self.tree.groups[group].directory / ENV_NAME for group in self._runners}
        if self.deployment:
            self.deployment.catch_up()
            values, self.scrubber = self.deployment.resolve(list(env_files.values()))
        else:
            credentials = Credentials(self.tree.project)
            values = credentials.resolve(list(env_files.values()))
            self.scrubber = Scrubber(credentials.known.values())
        self._variables = {group: values[path] for group, path in env_files.items()}

    def reset(self) -> None:
        if self.deployment:
            self.deployment.reset()

    def disturbances(self) -> list[str]:
        """What a runner reported, or befell the application since it was found ready, that voids a green."""
        return [*self.problems, *(self.deployment.disturbances() if self.deployment else [])]

    def job(self, group: str, names: tuple[str, ...]) -> Job:
        """With the group's own variables only: `run` adds the application's address."""
        return Job(self.tree.groups[group], self._runners[group], names, self._variables[group])

    def run(self, group: str, names: tuple[str, ...]) -> Messages:
        job = self.job(group, names)
        with self.base_url(job, from_here=not job.config.in_cluster) as base_url:
            yield from self.start(
                replace(job, variables={**({BASE_URL: base_url} if base_url else {}), **job.variables})
            )

    def start(self, job: Job) -> Messages:
        root = self.tree.project.root
        if job.config.in_cluster:
            assert self.deployment
            return self.deployment.run_in_pod(job)
        if self.deployment:
            self.deployment.await_routing()
        if job.config.runner_type == "mcp":
            from seal.engine.runners.mcp import run_mcp

            return run_mcp(root, job)
        from seal.engine.runners.tap import run_tap

        return run_tap(root, job)

    def base_url(self, job: Job, *, from_here: bool) -> contextlib.AbstractContextManager[str | None]:
        """The address that the Tiltfile registered. Without one, that of Seal's own environment."""
        if self.deployment is None or self.deployment.wiring.runners is None:
            return contextlib.nullcontext(os.environ.get(BASE_URL))
        if from_here and BASE_URL not in job.variables:
            return self.deployment.base_url_from_here()
        return contextlib.nullcontext(self.deployment.wiring.runners.base_url)

    def what_services_did(self, failures: Sequence[Concluded]) -> Iterator[Evidence]:
        if self.deployment:
            yield from self.deployment.what_services_did(failures)


@contextlib.contextmanager
def open_deployment(
    tree: Tree, groups: Sequence[str], emit: Listener, *, purpose: str | None, runners_only: bool = False
) -> Iterator["Deployment | None"]:
    """The project's session, if it has one. It must, for a runner in the cluster or for a `purpose`."""
    project = tree.project
    in_cluster = cluster_groups(tree, groups)
    if not project.uses_tilt:
        if in_cluster:
            message = f"The group `{in_cluster[0]}` runs in a cluster, and {project.root} is no Tilt project."
            raise SealError("config", message, "Add a Tiltfile and services/ with `seal init`.")
        yield None
        return
    from seal.engine.runs.deployment import Deployment
    from seal.engine.tilt.session import await_start, require_session

    purpose = f"the group `{in_cluster[0]}`" if in_cluster else purpose
    session = await_start(project, emit) or (require_session(project, purpose) if purpose else None)
    if session is None:
        if not runners_only:
            emit(Notice("No Tilt session is running, so nothing is deployed or reset for this run."))
        yield None
        return
    if session.is_ci:
        message = f"The only session of this project is a `tilt ci` (pid {session.pid}), which sees no edits."
        raise SealError("environment", message, "Wait for it to end, then start one with `seal up`.")
    with contextlib.closing(
        Deployment(tree, session, in_cluster, emit, runners_only=runners_only)
    ) as deployment:
        yield deployment


@contextlib.contextmanager
def open_environment(
    tree: Tree, groups: Sequence[str], emit: Listener, *, resets: bool
) -> Iterator[Environment]:
    """The prepared environment for running `groups`."""
    with open_deployment(tree, groups, emit, purpose="--reset" if resets else None) as deployment:
        environment = Environment(tree, groups, deployment)
        environment.prepare()
        yield environment


def cluster_groups(tree: Tree, groups: Sequence[str]) -> list[str]:
    return [group for group in groups if runner_of(tree, group).in_cluster]


def runner_of(tree: Tree, group: str) -> RunnerConfig:
    runner = tree.runner(group)
    if runner is None:
        from seal.engine.tree.editing import runner_needed

        raise SealError("config", f"The group `{group}` has tests and no runner.", runner_needed(tree, group))
    return runner
