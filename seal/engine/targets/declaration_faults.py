"""Refusing a session whose Tiltfile does not give a run what it needs."""

from collections.abc import Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.engine.tilt.declarations import OWN_PREFIX, Declarations
from seal.engine.tilt.obstacles import Situation
from seal.engine.tree.model import Tree


def refuse_bad_declarations(tree: Tree, groups: Sequence[str], ready: Situation) -> None:
    """`groups` are those that will run in the cluster."""
    state = ready.state
    runners = state.declared.runners
    if groups:
        refuse_unregistered(state.declared, groups[0])
        if runners and Path(runners.outcomes_dir) != tree.directory:
            message = f"The session's runners were built from {runners.outcomes_dir}, another outcome tree."
            raise SealError("config", message, "Start `seal up` with the same SEAL_OUTCOMES_DIR.")
    for name in sorted(ready.named):
        if name not in state.resources and name.startswith(OWN_PREFIX):
            message = f"The session has no resource {name}, so that group cannot run."
            raise SealError("config", message, "Put right what `seal check` finds in the outcome tree.")
        if name not in state.resources:
            message = f"`resource_deps` of `register_outcome_runner()` names `{name}`, which is no resource."
            raise SealError("config", message, f"Name some of: {', '.join(state.resources)}.")
        if state.resources[name].disabled:
            message = f"{name} is disabled in Tilt, and the tests need it."
            raise SealError("environment", message, f"Enable it: `tilt enable {name}`.")


def refuse_unregistered(declared: Declarations, group: str) -> None:
    if declared.runners is None:
        message = f"The Tiltfile never calls `register_outcome_runner()`, so the group `{group}` cannot run."
        fix = "Add register_outcome_runner(base_url='http://<service>:<port>') to the root Tiltfile."
        raise SealError("config", message, fix)
