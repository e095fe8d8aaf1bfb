"""Choosing the target of a run."""

import contextlib
from collections.abc import Sequence

from seal.common.errors import SealError
from seal.engine.events import Listener, Notice
from seal.engine.targets.address import AddressTarget, needs_a_cluster
from seal.engine.targets.base import Target
from seal.engine.tree.model import Tree


def open_target(
    tree: Tree, in_cluster: Sequence[str], emit: Listener, *, purpose: str | None, runners_only: bool = False
) -> contextlib.closing[Target]:
    """The project's session, if it has one. It must, for the groups `in_cluster` or for a `purpose`."""
    return contextlib.closing(_choose(tree, in_cluster, emit, purpose, runners_only))


def _choose(
    tree: Tree, in_cluster: Sequence[str], emit: Listener, purpose: str | None, runners_only: bool
) -> Target:
    project = tree.project
    if not project.uses_tilt:
        if in_cluster:
            raise needs_a_cluster(project, in_cluster[0])
        return AddressTarget(project)
    from seal.engine.targets.connections import Connections
    from seal.engine.tilt.session import await_start, no_session

    purpose = f"the group `{in_cluster[0]}`" if in_cluster else purpose
    session = await_start(project, emit)
    if session is None:
        if purpose:
            raise no_session(project, purpose)
        if not runners_only:
            emit(Notice("No Tilt session is running, so nothing is deployed or reset for this run."))
        return AddressTarget(project)
    if session.is_ci:
        message = f"The only session of this project is a `tilt ci` (pid {session.pid}), which sees no edits."
        raise SealError("environment", message, "Wait for it to end, then start one with `seal up`.")
    connections = Connections(session)
    if in_cluster:
        connections.open_ahead(in_cluster[0])
    # Imported while kubectl connects.
    from seal.engine.targets.session import SessionTarget

    return SessionTarget(tree, session, in_cluster, emit, runners_only=runners_only, connections=connections)
