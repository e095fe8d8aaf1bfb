"""`seal outcomes debug`: one translation on this machine, in the hands of its framework's own tools."""

import contextlib
import math
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.events import Listener, Notice
from seal.engine.record.lock import holding
from seal.engine.runners.frameworks import FRAMEWORKS
from seal.engine.runners.host.streams import Output
from seal.engine.runners.mcp.running import grader_command, grader_environment
from seal.engine.runners.tap.running import all_held
from seal.engine.runs.environment import Environment, runner_of
from seal.engine.targets.base import BASE_URL
from seal.engine.targets.opening import open_target
from seal.engine.targets.programs import group_files
from seal.engine.tree.model import Outcome, Tree
from seal.engine.tree.selection import require_translated

_STDOUT, _STDERR = 1, 2


def debug(
    tree: Tree, outcome: Outcome, arguments: Sequence[str], emit: Listener, *, keep_off_stdout: bool
) -> int:
    """Run it on this terminal and give its exit code. Nothing is recorded, and no result is touched."""
    require_translated(outcome)
    config, group = runner_of(tree, outcome.group), tree.groups[outcome.group]
    if config.runner_type == "custom":
        message = f"The `custom` runner of `{group.name}` exists only as an image, so it cannot run on this machine."
        raise SealError(
            "usage", message, f"Run `seal outcomes run {outcome.slug}`, then `seal outcomes explain`."
        )
    purpose = "reaching the application" if config.in_cluster and tree.project.uses_tilt else None
    with contextlib.ExitStack() as stack:
        stack.enter_context(holding(tree.project, emit))
        target = stack.enter_context(open_target(tree, [], emit, purpose=purpose))
        environment = Environment(tree, [group.name], target)
        environment.prepare()
        job = environment.job(group.name, (outcome.name,))
        base_url = stack.enter_context(target.address(job, from_here=True))
        variables = {**({BASE_URL: base_url} if base_url else {}), **job.variables}
        directory, inherited = tree.project.root, dict(os.environ)
        if config.runner_type == "tap":
            command = [str(group.directory / "run"), *arguments, *job.arguments()]
        elif config.runner_type == "mcp":
            command, inherited = [*grader_command(job, outcome.name), *arguments], grader_environment({})
        else:
            framework = FRAMEWORKS[config.runner_type]
            command = framework.debug_command(
                group.directory, outcome.name, [*config.runner_args, *arguments]
            )
            # Frameworks write caches and reports beside the tests, so they are given a copy.
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seal-debug-")))
            for name, source in group_files(group).items():
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (shutil.copytree if source.is_dir() else shutil.copy)(source, directory / name)
        emit(
            Notice(
                f"Running {outcome.slug} against {variables.get(BASE_URL, 'no address')}. Nothing is recorded."
            )
        )
        shown_on = _STDERR if keep_off_stdout else _STDOUT
        # A TAP runner's verdict is in what it prints too.
        stdout = subprocess.PIPE if config.runner_type == "tap" else shown_on
        child = stack.enter_context(
            process.start(command, cwd=directory, env=inherited | variables, stdout=stdout)
        )
        stack.callback(child.terminate)
        # In a debugger, Ctrl-C is the debugger's.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        if config.runner_type != "tap":
            return child.wait()
        shown = stack.enter_context(open(shown_on, "wb", buffering=0, closefd=False))
        held = all_held(job, (line for _, line in Output(child, math.inf, tee=shown.write)))
        return child.wait() or (0 if held else 1)
