"""The CI job that runs the gate, and the page that tells a coding agent how to work under it."""

import contextlib
import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import jinja2

from seal import install
from seal.engine.credentials.usage import provider_uses
from seal.engine.errors import SealError
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.setup.machine import TILT_VERSION
from seal.engine.setup.ownership import REQUIRED_CHECK
from seal.engine.text import printable, read_text
from seal.engine.tree.model import read_tree

JOB_PATHS = {"github": ".github/workflows/seal.yml", "gitlab": ".gitlab-ci.yml"}

_VERSIONS = {
    "tilt": TILT_VERSION,
    "kind": "0.31.0",
    "kubectl": "1.34.3",
    "kustomize": "5.8.1",
    "docker": "28.5.1",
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
    requirement = install.requirement("mcp" if _grades_mcp(project) else None)
    source_unknown = install.UNKNOWN_SOURCE in requirement
    text = _template(f"{platform}.yml.j2").render(
        check=REQUIRED_CHECK,
        prefix=prefix,
        variables=variables,
        providers=providers,
        to_install=to_install,
        install=f"pip install {shlex.quote(requirement)}",
        source_unknown=source_unknown,
        versions=_VERSIONS,
        shards=shards,
        deploys=_deploys(project),
    )
    to_do = [f"Replace {install.UNKNOWN_SOURCE} with where you install Seal from."] * source_unknown
    to_do += [f"Set up {provider.cli} and its token, where the job says TODO." for provider in providers]
    return Job(text, [*to_do, f"Save it as {JOB_PATHS[platform]}, and require the check `{REQUIRED_CHECK}`."])


def agent_instructions(project: Project) -> str:
    tree = project.relative(project.outcomes_dir)
    return _template("agent.md.j2").render(tree=tree, deploys=_deploys(project))


def runs_the_gate(top: Path) -> bool:
    """Whether some pipeline of the repository seems to."""
    for pattern in (
        ".github/workflows/*.y*ml",
        "*gitlab-ci.yml",
        ".gitlab/**/*.y*ml",
        ".circleci/*.yml",
        "Jenkinsfile",
    ):
        for path in top.glob(pattern):
            with contextlib.suppress(SealError):
                if re.search(r"(?m)^[^#\n]*\bseal (ci|outcomes run)\b", read_text(path)):
                    return True
    return False


def _deploys(project: Project) -> bool:
    """A place with no project yet will get one with a cluster."""
    return project.uses_tilt or not project.outcomes_dir.is_dir()


def _grades_mcp(project: Project) -> bool:
    return any(runner.runner_type == "mcp" for runner in read_tree(project).config.runner)


def _template(name: str) -> jinja2.Template:
    # GitHub has the usual `{{ }}` for itself.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seal.engine.setup"),
        variable_start_string="<<<",
        variable_end_string=">>>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    environment.filters["remark"] = lambda text: " ".join(printable(text).split())
    environment.filters["shell"] = shlex.quote
    return environment.get_template(name)
