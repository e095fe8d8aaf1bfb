"""What a run's tests are given: their target, their variables and their runners."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.credentials.env_file import ENV_NAME, declares_providers
from seal.engine.events import Listener
from seal.engine.runners.interface import Concluded, Evidence, Job, Messages
from seal.engine.targets.base import Target
from seal.engine.targets.opening import open_target
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Tree


class Environment:
    def __init__(self, tree: Tree, groups: Sequence[str], target: Target) -> None:
        self.tree = tree
        self.target = target
        self.scrubber = Scrubber(())
        self.problems: list[str] = []
        self._runners = {group: runner_of(tree, group) for group in groups}
        self._variables: dict[str, Mapping[str, str]] = {}

    def prepare(self) -> None:
        """Wait until the code on disk is what serves and each runner is ready, and resolve the groups' `.env`."""
        env_files = {group: self.tree.groups[group].directory / ENV_NAME for group in self._runners}
        self.target.become_current()
        values, scrubber = self.target.resolve(list(env_files.values()))
        self.scrubber.add(scrubber.secrets)
        self._variables = {group: values[path] for group, path in env_files.items()}

    def reset(self) -> None:
        self.target.reset()

    def disturbances(self) -> list[str]:
        """What a runner reported, or befell the application since it was found ready, that voids a green."""
        return [*self.problems, *self.target.disturbances()]

    def job(self, group: str, names: tuple[str, ...]) -> Job:
        """With the group's own variables only: `run` adds the application's address."""
        return Job(self.tree.groups[group], self._runners[group], names, self._variables[group])

    def run(self, group: str, names: tuple[str, ...]) -> Messages:
        job = self.job(group, names)
        with self.target.address(job, from_here=not job.config.in_cluster) as base_url:
            yield from self.start(job.against(base_url))

    def start(self, job: Job) -> Messages:
        if job.config.in_cluster:
            return self.target.run_in_pod(job)
        self.target.await_routing()
        if declares_providers(self.tree.project):
            return self._run_and_listen(job)
        return job.config.type.run_here(self.tree.project.root, job)

    def _run_and_listen(self, job: Job) -> Messages:
        from seal.engine.credentials.hearing import hearing_secrets

        with hearing_secrets(self.scrubber) as variables:
            job = replace(job, variables={**job.variables, **variables})
            yield from job.config.type.run_here(self.tree.project.root, job)

    def what_services_did(self, failures: Sequence[Concluded]) -> Iterator[Evidence]:
        return self.target.what_services_did(failures)


@contextlib.contextmanager
def open_environment(
    tree: Tree, groups: Sequence[str], emit: Listener, *, resets: bool
) -> Iterator[Environment]:
    """The prepared environment for running `groups`."""
    purpose = "--reset" if resets else None
    with open_target(tree, cluster_groups(tree, groups), emit, purpose=purpose) as target:
        environment = Environment(tree, groups, target)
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
