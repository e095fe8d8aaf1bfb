"""`seal ci`: Tilt runs as its child, and the verdict is what this very process saw."""

import contextlib
import json
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import FindingsError, SealError
from seal.common.text import some
from seal.engine.checks.rules import check_project, uses_overlays
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.events import Listener, Notice
from seal.engine.git.fingerprint import Fingerprint, scope_of, take_fingerprint
from seal.engine.project import Project
from seal.engine.results.overlap import refuse_overlap
from seal.engine.runs.environment import cluster_groups
from seal.engine.runs.gate import Inherited, gate_request, open_gate, pass_gate
from seal.engine.runs.suite import SuiteRun, begin_run, refuse_partial_checkout
from seal.engine.targets.declaration_faults import refuse_unregistered
from seal.engine.targets.session import SessionTarget
from seal.engine.tilt.api import SessionEnded, SessionSilent
from seal.engine.tilt.child import running_tilt, stop_tilt
from seal.engine.tilt.clearing import clear_the_way
from seal.engine.tilt.credential_agent import AGENT_VARIABLE, dismiss_agent
from seal.engine.tilt.declarations import ALONE_RESOURCE, GATE_VARIABLE, OWN_PREFIX
from seal.engine.tilt.discovery import Discovery, discover
from seal.engine.tilt.ending import Ending
from seal.engine.tilt.flags import parse_flags, resource_names, tiltfile_arguments
from seal.engine.tilt.launching import keep_credentials, refuse_taken_address, tilt_environment, with_tiltfile
from seal.engine.tilt.secrets import scrubbed_errors
from seal.engine.tilt.session import Session, find_session
from seal.engine.tilt.tiltfiles import read_tiltfiles
from seal.engine.tree.model import Tree, read_tree
from seal.engine.verdicts import Report

_START_CHECK_SECONDS = 0.05
_ENDING_SECONDS, _SHUTDOWN_SECONDS = 1, 20


@dataclass(frozen=True, slots=True)
class Gate:
    tree: Tree
    report: Report | None
    """None when no promise was run; `unjudged` then says why."""
    unjudged: str | None = None


def run_ci(
    project: Project, arguments: Sequence[str], credentials_env: str | None, listener: Listener
) -> Gate:
    """The whole gate. Raises `SealError` for every failure other than a red report."""
    arguments = with_tiltfile(project, arguments)
    # Only its own arguments can ask for less: tilt_config.json has no code owner.
    wants_suite = parse_flags(tiltfile_arguments(arguments)).run_outcomes is not False
    request = gate_request()
    refuse_overlap(project)
    environment = tilt_environment(project, arguments) | {"SEAL_CI": "1"}
    start = take_fingerprint(project)
    tree = read_tree(project)
    refuse_partial_checkout(project, start)
    discovery = _check_and_discover(project, arguments, credentials_env, environment)
    if (deployed := discovery.declared.k8s_dir) and Path(deployed).resolve() != project.k8s_dir.resolve():
        message = f"The Tiltfile deploys from {project.relative(deployed)}/, which is not what was checked."
        raise SealError("config", message, f"Set SEAL_K8S_DIR={project.relative(deployed)}.")
    left_out, filtered = _left_out(discovery, arguments), not all(each.enabled for each in discovery.planned)
    translated = [outcome for outcome in request.select(tree) if outcome.translated] if wants_suite else []
    groups = list(dict.fromkeys(outcome.group for outcome in translated))
    if groups and (filtered or not discovery.declared.loaded or cluster_groups(tree, groups)):
        refuse_unregistered(discovery.declared, groups[0])
    env_files = [*discovery.env_files, *(tree.groups[group].directory / ENV_NAME for group in groups)]
    agent = keep_credentials(project, credentials_env, env_files)
    environment[AGENT_VARIABLE] = agent
    with contextlib.ExitStack() as stack:
        stack.callback(dismiss_agent, agent)
        stack.enter_context(scrubbed_errors(lambda: agent))
        unjudged = "the project has none translated" if wants_suite else "`--run_outcomes false` was passed"
        if not discovery.declared.loaded or (filtered and discovery.declared.runners is None):
            _require_success(stack.enter_context(running_tilt(project, arguments, environment)))
            return Gate(tree, None, unjudged)
        run = stack.enter_context(begin_run(project, request, listener)) if wants_suite else None
        if run:
            # Entered again here, so that an error is scrubbed before the record keeps it.
            stack.enter_context(scrubbed_errors(lambda: agent))
            run.clear()
            if run.tree.outcomes != tree.outcomes:
                message = f"{project.relative(tree.directory)}/ changed while the gate was starting."
                raise SealError("config", message, "Let nothing in the Tiltfile write to the outcome tree.")
        start = start.within(scope_of(project, discovery.sources))
        emit = run.emit if run else listener
        if left_out:
            emit(Notice(f"The Tiltfile leaves out {some(left_out)}."))
        enabled = [each.name for each in discovery.planned if each.name not in (*left_out, ALONE_RESOURCE)]
        environment[GATE_VARIABLE] = json.dumps({"groups": groups, "enabled": enabled if filtered else None})
        for can_start_over in (True, False):
            since = time.time()
            clear_the_way(project, discovery)
            refuse_taken_address(discovery)
            with running_tilt(project, arguments, environment) as tilt, contextlib.suppress(Inherited):
                session = _await_session(project, tilt)
                in_cluster = cluster_groups(tree, groups)
                target = SessionTarget(
                    tree, session, in_cluster, emit, since=since, sources=discovery.sources
                )
                report = _drive(target, tilt, run, emit, start, can_start_over)
                break
            emit(Notice("Part of the application was left by an earlier session. Starting again without it."))
        return Gate(tree, report, None if report else unjudged)


def _left_out(discovery: Discovery, arguments: Sequence[str]) -> list[str]:
    """The resources that the Tiltfile chooses not to run. Only it may choose: it has a code owner."""
    left_out = [
        each.name for each in discovery.planned if not (each.enabled or each.name.startswith(OWN_PREFIX))
    ]
    words = tiltfile_arguments(arguments)
    if not all(each.enabled for each in discovery.planned) and (
        resource_names(arguments) or resource_names(words)
    ):
        names = some(left_out) or "the tests"
        message = f"The gate tests the whole application, and this session leaves out {names}."
        raise SealError("usage", message, "Name no resources on the command line.")
    return left_out


def _check_and_discover(
    project: Project, arguments: Sequence[str], credentials_env: str | None, environment: dict[str, str]
) -> Discovery:
    with ThreadPoolExecutor(1) as pool:
        discovery = pool.submit(discover, project, arguments, environment)
        if findings := check_project(project, credentials_env):
            raise FindingsError(findings)
        found = discovery.result()
    # The Tiltfile may reach its overlay in a way that reading it does not show.
    unforeseen = found.declared.k8s_dir and not uses_overlays(project, read_tiltfiles(project))
    if unforeseen and (findings := check_project(project, credentials_env, overlays=True)):
        raise FindingsError(findings)
    return found


def _drive(
    target: SessionTarget,
    tilt: subprocess.Popen[bytes],
    run: SuiteRun | None,
    emit: Listener,
    start: Fingerprint,
    can_start_over: bool,
) -> Report | None:
    session, project = target.session, target.session.project
    with contextlib.closing(target), Ending(session) as ending:
        try:
            report = pass_gate(project, target, run, emit, start, can_start_over=can_start_over)
            if report is None or report.green:
                _finish(target, tilt, emit)
            else:
                emit(Notice("The gate is red. Stopping Tilt, which will say that it was canceled."))
        except SessionSilent:
            raise
        except SessionEnded:
            stop_tilt(tilt)
            raise ending.explain(target.latest, tilt.returncode) from None
    return report


def _finish(target: SessionTarget, tilt: subprocess.Popen[bytes], emit: Listener) -> None:
    """Let what waits for a green verdict run, and see Tilt end."""
    open_gate(target.session)
    try:
        target.await_aftermath()
        patience = _ENDING_SECONDS
    except SessionEnded:
        patience = _SHUTDOWN_SECONDS
    try:
        if tilt.wait(patience):
            raise SessionEnded(f"Tilt exited {tilt.returncode}")
    except subprocess.TimeoutExpired:
        if patience == _SHUTDOWN_SECONDS:
            raise SessionSilent(target.session.port) from None
        # It would wait for ever for a workload that rightly has no pod, such as a CronJob.
        emit(Notice("All has run. Stopping Tilt, which will say that it was canceled."))


def _await_session(project: Project, tilt: subprocess.Popen[bytes]) -> Session:
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = tilt.wait(_START_CHECK_SECONDS)
            message = f"Tilt exited {code} before the gate had begun, so no promise was seen to hold."
            raise SealError("environment", message, "Read what Tilt said above.")
        # A `tilt` on PATH may be a wrapper that starts the real one, so its pid says nothing.
        if session := find_session(project):
            return session


def _require_success(tilt: subprocess.Popen[bytes]) -> None:
    if tilt.wait():
        raise SealError("environment", f"Tilt exited {tilt.returncode}.", "Read what Tilt said above.")
