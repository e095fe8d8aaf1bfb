"""The `custom` runner: the project's own image, which leaves its verdicts in files."""

import os
from collections.abc import Iterable
from typing import Any

from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.runners.base import Fault, LineOf, Located, RunnerType
from seal.engine.tree.config import CONFIG_NAME, RunnerConfig
from seal.engine.tree.model import QUARANTINE, Tree


class Custom(RunnerType):
    in_cluster = True
    entry_point = "Dockerfile"

    def needed_file(self, runner: RunnerConfig) -> str:
        return runner.dockerfile_path

    def image(self, tree: Tree, runner: RunnerConfig) -> tuple[dict[str, Any], list[str]]:
        dockerfile = str(tree.directory / runner.dockerfile_path)
        context = str(tree.directory / runner.context_path)
        unread = [f"**/{name}" for name in (QUARANTINE, ENV_NAME, "__pycache__")]
        return {"context": context, "dockerfile": dockerfile, "ignore": unread}, [dockerfile]

    def faults(self, tree: Tree, runner: RunnerConfig, line_of: LineOf) -> Iterable[Located]:
        for key, path, exists in (
            ("dockerfile", runner.dockerfile_path, os.path.isfile),
            ("dockerfile_context", runner.context_path, os.path.isdir),
        ):
            if "\0" in path or not tree.holds(path):
                message = (
                    f"`{key}` of `{runner.name}` leaves the outcome tree, where no code owner guards it."
                )
                fix = f"Move {path} into the tree, and set `{key}` from the tree's root."
                yield CONFIG_NAME, Fault("build-path-leaves-tree", message, line_of(key), fix)
            elif not exists(tree.directory / path):
                shown = tree.project.relative(tree.directory / path)
                message = f"The `custom` runner `{runner.name}` is built from {shown}, which is missing."
                fix = f"Create {shown}, or set `{key}` from the tree's root."
                yield CONFIG_NAME, Fault(f"missing-{key.replace('_', '-')}", message, line_of(key), fix)


TYPE = Custom()
