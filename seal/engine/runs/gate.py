"""The gate inside a session: ready, reset, service tests, reset, outcomes.

Tilt is held open meanwhile by a resource that waits for `seal_outcomes`, which only a green gate starts.
"""

import contextlib
import os

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.events import Listener, Waiting
from seal.engine.git.fingerprint import Fingerprint, take_fingerprint, written_since
from seal.engine.git.listing import path_of
from seal.engine.project import Project
from seal.engine.runs.environment import Environment, cluster_groups
from seal.engine.runs.suite import Request, SuiteRun, begin_run
from seal.engine.targets.session import SessionTarget
from seal.engine.tilt.api import SessionEnded
from seal.engine.tilt.declarations import HOLD_RESOURCE, VERDICT_RESOURCE
from seal.engine.tilt.intruders import refuse_leftovers
from seal.engine.tilt.observing import command_spans
from seal.engine.tilt.session import Session
from seal.engine.tilt.steps import run_step
from seal.engine.tilt.triggers import disable_resource, run_resource
from seal.engine.tree.model import Tree
from seal.engine.tree.shards import asked_shard
from seal.engine.verdicts import Report


def gate_request() -> Request:
    return Request(shard=asked_shard())


class Inherited(Exception):
    """The session began on something that was there before it, and its Jobs may have run against that."""


def pass_gate(
    project: Project,
    target: SessionTarget,
    run: SuiteRun | None,
    emit: Listener,
    start: Fingerprint,
    *,
    can_start_over: bool = False,
) -> Report | None:
    """Take a session through the gate. Without a `run`, that is all but the outcomes.

    `start` is the code that the session began with.
    """
    try:
        # The runners' pods go on starting while resets and service tests run.
        target.become_current(with_runners=False)
    except SealError:
        if not (can_start_over and target.inherited):
            raise
    if can_start_over and target.inherited:
        raise Inherited
    steps = [service.test_resources for service in target.declared.services if service.test_resources]
    if steps:
        target.reset()
        # Every service's tests run before any is judged: a failed verdict ends `tilt ci`.
        for resource in (resource for same_step in zip(*steps, strict=True) for resource in same_step):
            emit(Waiting(resource))
            run_step(project, target.session, resource)
    if run and run.outcomes:
        target.reset()
    environment = Environment(run.tree, run.groups, target) if run else None
    (environment.prepare if environment else target.become_current)()
    refuse_leftovers(target.session, target.ready.state)
    refuse_edits_since(project, start, target)
    return run.perform(environment) if run and environment else None


def open_gate(session: Session) -> None:
    """Let `tilt ci` end, which it does at once unless something else waits for the verdict."""
    with contextlib.suppress(SessionEnded):
        # Running the hold would cost a quarter of a second, and disabling it as it runs would fail it.
        disable_resource(session, HOLD_RESOURCE)
        run_resource(session, VERDICT_RESOURCE)


def gate_alone(project: Project, session: Session, listener: Listener) -> tuple[Tree, Report]:
    """The gate of a session that `seal ci` did not start, asked for with `--run_outcomes true`."""
    start = take_fingerprint(project)
    with begin_run(project, gate_request(), listener) as run:
        run.clear()
        groups = cluster_groups(run.tree, run.groups)
        with contextlib.closing(SessionTarget(run.tree, session, groups, run.emit)) as target:
            report = pass_gate(project, target, run, run.emit, start)
    assert report
    if report.green:
        open_gate(session)
    return run.tree, report


def refuse_edits_since(project: Project, start: Fingerprint, target: SessionTarget) -> None:
    """`tilt ci` watches no files, so an image built before an edit would be tested as if it had it."""
    now = take_fingerprint(project, start.scope)
    # A build may generate files; it is those that were there that must be as they were.
    edited = set(map(path_of, set(start.without_what_a_run_wrote(now)) - set(now.entries)))
    # One that changed and changed back counts too, unless a command of the Tiltfile may have written it again.
    spans = command_spans(target.session, target.ready.state)
    for path in written_since(
        project.root, filter(now.tracks, map(path_of, now.entries)), int(target.session.started * 1e9)
    ):
        written = os.lstat(project.root / os.fsdecode(path)).st_ctime
        edited |= set() if any(began <= written <= ended for began, ended in spans) else {path}
    if edited:
        names = some(sorted(map(os.fsdecode, edited)))
        message = f"{names} changed while the application was being built, so it is unknown which code runs."
        raise SealError(
            "environment", message, "Run the gate again. If a build writes it, commit the result."
        )
