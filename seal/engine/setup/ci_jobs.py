"""The CI job that runs the gate, and the page that tells a coding agent how to work under it."""

import re
from dataclasses import dataclass
from pathlib import Path

from seal.common.ci_templates import render_job, templates
from seal.common.errors import SealError
from seal.engine.credentials.usage import provider_uses
from seal.engine.git import pipelines
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.setup.job_needs import find_needs
from seal.engine.setup.machine import TILT_VERSION
from seal.engine.setup.ownership import REQUIRED_CHECK
from seal.engine.tree.model import read_tree

JOB_PATHS = {"github": ".github/workflows/seal.yml", "gitlab": pipelines.GITLAB_FILE}

_VERSIONS = {
    "tilt": TILT_VERSION,
    "kind": "0.32.0",
    # The image that this release of kind was built with, and the kubectl of its Kubernetes.
    "node": "kindest/node:v1.36.1@sha256:3489c7674813ba5d8b1a9977baea8a6e553784dab7b84759d1014dbd78f7ebd5",
    "kubectl": "1.36.1",
    "kustomize": "5.8.1",
    "helm": "4.2.4",
    "docker": "28.5.1",
    "compose": "2.40.3",
}
# Both platforms expand variables and globs in a path, and neither has a way to quote one.
_PLAIN_PATH = re.compile(r"[\w .,/@+=-]*")


@dataclass(frozen=True, slots=True)
class Job:
    text: str
    to_do: list[str]


def ci_job(project: Project, platform: str, shards: int) -> Job:
    repository = find_repository(project.root)
    prefix = repository.prefix if repository else ""
    named = {
        "SEAL_OUTCOMES_DIR": (project.relative(project.outcomes_dir), "outcomes"),
        "SEAL_K8S_DIR": (project.relative(project.k8s_dir), "k8s"),
    }
    variables = {name: path for name, (path, default) in named.items() if path != default}
    for path in (prefix, *variables.values()):
        if not _PLAIN_PATH.fullmatch(path):
            message = (
                f"The directory `{path}` has a name that a CI job would read as a pattern or a variable."
            )
            raise SealError("config", message, "Rename it with letters, digits, spaces, `.`, `_` and `-`.")
    providers = [use.provider for use in provider_uses(project) if use.env_files]
    # A CLI that is named by its path is part of the checkout.
    to_install = [
        provider for provider in providers if "/" not in provider.cli or provider.cli.startswith("/")
    ]
    top = repository.top if repository else project.root
    pipeline = pipelines.gitlab_settings(top)
    text, to_do = render_job(
        "seal.engine.setup",
        platform,
        _extras(project) or None,
        check=REQUIRED_CHECK,
        prefix=prefix,
        variables=variables,
        providers=providers,
        to_install=to_install,
        versions=_VERSIONS,
        shards=shards,
        deploys=_deploys(project),
        needs=find_needs(project),
        stage=_stage(pipeline.get("stages")),
        workflow=pipelines.SHARED_WORKFLOW if pipelines.splits_pipelines(pipeline) else "",
    )
    to_do += [f"Set up {provider.cli} and its token, where the job says TODO." for provider in providers]
    if platform == "gitlab" and not pipeline and any(pipelines.on_disk(top)(pipelines.GITLAB_FILE)):
        to_do.append(f"{pipelines.GITLAB_FILE} has no valid YAML that this job could be fitted to: check it.")
    return Job(text, [*to_do, f"Save it as {JOB_PATHS[platform]}, and require the check `{REQUIRED_CHECK}`."])


def agent_instructions(project: Project) -> str:
    tree = project.relative(project.outcomes_dir)
    return (
        templates("seal.engine.setup")
        .get_template("agent.md.j2")
        .render(tree=tree, deploys=_deploys(project))
    )


def runs_the_gate(top: Path) -> bool:
    """Whether some pipeline of the repository seems to."""
    texts = pipelines.on_disk(top)
    files = (*pipelines.pipeline_files(top), *pipelines.gitlab_files(top, texts))
    return any(pipelines.RUNS_THE_GATE.search(text) for file in files for text in texts(file))


def _stage(listed: object) -> str | None:
    """One of the project's stages, if they leave out `test`, which a job is otherwise in."""
    stages = [stage for stage in pipelines.strings(listed) if not stage.startswith(".")]
    return stages[0] if stages and "test" not in stages else None


def _deploys(project: Project) -> bool:
    """A place with no project yet will get one with a cluster."""
    return project.uses_tilt or not project.outcomes_dir.is_dir()


def _extras(project: Project) -> str:
    return ",".join(sorted({runner.type.extra for runner in read_tree(project).config.runner} - {""}))
