"""Where the tree and its config can drift apart: every group needs a runner that can start."""

import os
from collections.abc import Iterator

from seal.common.config_file import line_of
from seal.common.process import FIRST_LINE_FIX, first_line_fault
from seal.common.text import read_text
from seal.engine.checks.translations import Fault
from seal.engine.tree.config import CONFIG_NAME, RunnerConfig
from seal.engine.tree.editing import runner_needed
from seal.engine.tree.model import Tree, is_leaving
from seal.engine.tree.requirements import REQUIREMENTS, is_outside, requirement_files


def faults(tree: Tree) -> list[tuple[str, Fault]]:
    """Each fault with its path from the tree's root. Raises `FindingsError` when the config is broken."""
    found = []
    runners = tree.config.runner
    custom = [runner for runner in runners if runner.runner_type == "custom"]
    builds = {os.path.normpath(p).split("/")[0] for r in custom for p in (r.dockerfile_path, r.context_path)}
    for name, group in tree.groups.items():
        if not tree.runner(name) and (group.outcomes or (group.shared_files and name not in builds)):
            fix = runner_needed(tree, name)
            found.append(
                (name, Fault("group-without-runner", f"Nothing runs the group `{name}`.", None, fix))
            )
    text = read_text(tree.directory / CONFIG_NAME) if runners else ""
    for index, runner in enumerate(runners):
        if runner.name not in tree.groups:
            message = f"The runner `{runner.name}` has no group directory."
            fix = f"Correct its `name`, remove it, or write the first promise of `{runner.name}`."
            line = line_of(text, ("runner", index, "name"))
            found.append((CONFIG_NAME, Fault("runner-without-group", message, line, fix)))
        elif runner.runner_type == "custom":
            found += _of_build(tree, runner, text, index)
        elif runner.runner_type == "tap":
            found += ((f"{runner.name}/run", fault) for fault in _of_run(tree, runner))
        elif runner.runner_type == "pytest":
            for name in filter(is_outside, requirement_files(tree.directory / runner.name)):
                message = f"This includes {name}, which is outside the group, so the runner's build lacks it."
                fault = Fault("build-path-leaves-tree", message, None, f"Copy {name} into {runner.name}/.")
                found.append((f"{runner.name}/{REQUIREMENTS}", fault))
    return found


def stays_inside(tree: Tree, path: str) -> bool:
    """Whether `path`, from the tree's root and with links followed, is among what the tree's checks see."""
    root = os.path.join(os.path.realpath(tree.directory), "")
    target = f"{os.path.realpath(os.path.join(root, path))}/"
    return target.startswith(root) and not any(map(is_leaving, target.removeprefix(root).split("/")))


def _of_build(tree: Tree, runner: RunnerConfig, config: str, index: int) -> Iterator[tuple[str, Fault]]:
    for key, path, exists in (
        ("dockerfile", runner.dockerfile_path, os.path.isfile),
        ("dockerfile_context", runner.context_path, os.path.isdir),
    ):
        line = line_of(config, ("runner", index, key))
        if "\0" in path or not stays_inside(tree, path):
            message = f"`{key}` of `{runner.name}` leaves the outcome tree, where no code owner guards it."
            fix = f"Move {path} into the tree, and set `{key}` from the tree's root."
            yield CONFIG_NAME, Fault("build-path-leaves-tree", message, line, fix)
        elif not exists(tree.directory / path):
            shown = tree.project.relative(tree.directory / path)
            message = f"The `custom` runner `{runner.name}` is built from {shown}, which is missing."
            fix = f"Create {shown}, or set `{key}` from the tree's root."
            yield CONFIG_NAME, Fault(f"missing-{key.replace('_', '-')}", message, line, fix)


def _of_run(tree: Tree, runner: RunnerConfig) -> Iterator[Fault]:
    run = tree.directory / runner.name / "run"
    shown = tree.project.relative(run)
    if not run.is_file():
        fix = f"Write {shown}: an executable that prints one TAP point for each outcome it is given."
        yield Fault("missing-run", f"The `tap` group `{runner.name}` has no `run`.", None, fix)
    elif not os.access(run, os.X_OK):
        yield Fault("run-not-executable", "`run` is not executable.", None, f"Run `chmod +x {shown}`.")
    elif fault := first_line_fault(str(run)):
        yield Fault("run-cannot-start", f"`run` {fault}.", 1, f"Save {shown} {FIRST_LINE_FIX}.")
