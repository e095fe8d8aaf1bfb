"""Where the tree and its config can drift apart: every group needs a runner that can start."""

import os
from collections.abc import Iterator
from functools import partial

from seal.common.config_file import line_of
from seal.common.text import read_text
from seal.engine.runners.base import Fault, Located
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.editing import runner_needed
from seal.engine.tree.model import Tree


def faults(tree: Tree) -> Iterator[Located]:
    """Each fault with its path from the tree's root. Raises `FindingsError` when the config is broken."""
    runners = tree.config.runner
    own = [runner for runner in runners if runner.has_own_image]
    builds = {os.path.normpath(p).split("/")[0] for r in own for p in (r.dockerfile_path, r.context_path)}
    for name, group in tree.groups.items():
        if not tree.runner(name) and (group.outcomes or (group.shared_files and name not in builds)):
            fix = runner_needed(tree, name)
            yield name, Fault("group-without-runner", f"Nothing runs the group `{name}`.", None, fix)
    text = read_text(tree.directory / CONFIG_NAME) if runners else ""
    for index, runner in enumerate(runners):
        line = partial(lambda at, field: line_of(text, ("runner", at, field)), index)
        if runner.name in tree.groups:
            yield from runner.type.faults(tree, runner, line)
        else:
            message = f"The runner `{runner.name}` has no group directory."
            fix = f"Correct its `name`, remove it, or write the first promise of `{runner.name}`."
            yield CONFIG_NAME, Fault("runner-without-group", message, line("name"), fix)
