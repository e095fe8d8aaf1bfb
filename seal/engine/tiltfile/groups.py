"""The Tilt resources of the outcome tree's groups."""

import json
from typing import Any

from seal.common.errors import SealError
from seal.engine.cluster.leftovers import Marks
from seal.engine.project import Project
from seal.engine.runners.pod.manifest import PodSettings, runner_deployment, runner_image
from seal.engine.tilt.declarations import driving_gate, runner_resource
from seal.engine.tree.config import CONFIG_NAME, RunnerConfig
from seal.engine.tree.model import NAME, Tree, read_tree


def groups_plan(project: Project, settings: PodSettings) -> dict[str, Any]:
    """A broken tree is a warning here: it must not keep the application from starting."""
    plan: dict[str, Any] = {
        "outcomes_dir": str(project.outcomes_dir),
        "watch": [str(project.outcomes_dir / CONFIG_NAME)],
        "groups": [],
        "warnings": [],
    }
    try:
        tree = read_tree(project)
        runners = tree.config.runner
    except SealError as error:
        plan["warnings"].append(f"{error.message} {error.fix}")
        return plan
    wanted = (driving_gate() or {}).get("groups", [])
    # Two checkouts with a namespace each may still have their runners in the same one.
    owner = Marks(project).of_project if settings.namespace else Marks(project).of_checkout
    for runner in runners:
        group: dict[str, Any] = {"name": runner.name, "resource": runner_resource(runner.name), "build": None}
        if runner.in_cluster:
            build, inputs = runner.type.image(tree, runner)
            plan["watch"] += inputs
            if fault := _fault(tree, runner):
                plan["warnings"].append(
                    f"The group `{runner.name}` cannot run: {fault}. `seal check` says more."
                )
                continue
            deployment = runner_deployment(runner.name, owner, settings)
            workload = deployment["metadata"]["name"]
            group |= {
                "build": build | {"ref": runner_image(runner.name)},
                "yaml": json.dumps(deployment),
                "workload": workload,
            }
        plan["groups"].append(group | {"starts": runner.name in wanted})
    return plan


def _fault(tree: Tree, runner: RunnerConfig) -> str | None:
    if not NAME.fullmatch(runner.name):
        return "its name is not lowercase letters, digits and hyphens"
    if runner.name not in tree.groups:
        return "it has no directory"
    if (file := runner.type.needed_file(runner)) and not (tree.directory / file).is_file():
        return f"{file} is missing"
    return None
