"""`seal outcomes debug`: one translation on this machine, in the hands of its framework's own tools."""

import contextlib
from collections.abc import Sequence

from seal.common.errors import SealError
from seal.engine.events import Listener, Notice
from seal.engine.record.lock import holding
from seal.engine.runs.environment import Environment, runner_of
from seal.engine.targets.base import BASE_URL
from seal.engine.targets.opening import open_target
from seal.engine.tree.model import Outcome, Tree
from seal.engine.tree.selection import require_translated

_STDOUT, _STDERR = 1, 2


def debug(
    tree: Tree, outcome: Outcome, arguments: Sequence[str], emit: Listener, *, keep_off_stdout: bool
) -> int:
    """Run it on this terminal and give its exit code. Nothing is recorded, and no result is touched."""
    require_translated(outcome)
    config, group = runner_of(tree, outcome.group), tree.groups[outcome.group]
    if config.has_own_image:
        message = f"The `{config.runner_type}` runner of `{group.name}` exists only as an image"
        fix = f"Run `seal outcomes run {outcome.slug}`, then `seal outcomes explain`."
        raise SealError("usage", f"{message}, so it cannot run on this machine.", fix)
    purpose = "reaching the application" if config.in_cluster and tree.project.uses_tilt else None
    with contextlib.ExitStack() as stack:
        stack.enter_context(holding(tree.project, emit))
        target = stack.enter_context(open_target(tree, [], emit, purpose=purpose))
        environment = Environment(tree, [group.name], target)
        environment.prepare()
        job = environment.job(group.name, (outcome.name,))
        job = job.against(stack.enter_context(target.address(job, from_here=True)))
        address = environment.scrubber.text(job.variables.get(BASE_URL, "no address"))
        emit(Notice(f"Running {outcome.slug} against {address}. Nothing is recorded."))
        return config.type.debug(tree.project.root, job, arguments, _STDERR if keep_off_stdout else _STDOUT)
