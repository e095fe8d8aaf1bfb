"""The command of a `seal_reset_*` resource."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.common.streaming import ScrubbedStream
from seal.engine.cluster.logs import ending_of
from seal.engine.project import Project
from seal.engine.runners.host.streams import following
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.discovery import env_file_of
from seal.engine.tilt.images import image_target
from seal.engine.tilt.secrets import resolve_in_session
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import LONG_LIVED, State

RESET_SECONDS = 1800
_KEPT_LINES = 300


def run_reset(project: Project, session: Session, name: str, say: Callable[[str], None]) -> None:
    """Run a service's reset script against the session's own cluster, and wait until the service is back."""
    state = session.state()
    reset = next(reset for reset in state.declared.resets if reset.name == name)
    env_file = env_file_of(project, Path(reset.directory).resolve())
    values, scrubber = resolve_in_session(project, state.declared.agent, [env_file])
    environment = {**os.environ, **values[env_file], **session.variables()}
    last: deque[str] = deque(maxlen=_KEPT_LINES)
    with following(reset.command, RESET_SECONDS, cwd=reset.directory, env=environment) as output:
        for line in ScrubbedStream(lambda: scrubber).lines(line for _, line in output):
            last.append(line.decode(errors="replace").rstrip())
            say(last[-1])
        code = output.exit_code()
    if code != 0:
        ending = f"took over {RESET_SECONDS} s" if code is None else f"exited {code}"
        message = "\n  ".join([f"The reset of {name} {ending}.", *ending_of("\n".join(last)).splitlines()])
        raise SealError(
            "environment", message, f"Fix the reset script in {project.relative(reset.directory)}."
        )
    for workload in _workloads(state, name):
        # Asked of the cluster, because Tilt hears of a restart that the script began only a moment later.
        waited = session.cluster.ask(
            "rollout", "status", *workload, f"--timeout={session.readiness_seconds}s", timeout=RESET_SECONDS
        )
        if waited.returncode and b"only available for RollingUpdate" not in waited.stderr:
            message = f"{name} did not become ready after its reset: {process.complaint(waited)}"
            raise SealError("environment", message, f"Look at `{name}` in Tilt.")


def _workloads(state: State, name: str) -> list[tuple[str, str]]:
    """The workloads of the service `name`; all of the application's, if the reset's name is no resource's."""
    resources = [
        resource for resource in state.resources.values() if not resource.name.startswith(OWN_PREFIX)
    ]
    own = [r for r in resources if r.name == name or image_target(name) in r.targets]
    return [
        (f"{obj['kind']}/{obj['metadata']['name']}", f"--namespace={obj['metadata'].get('namespace', '')}")
        for resource in own or resources
        if resource.long_lived and not resource.disabled
        for obj in resource.deployed
        if obj["kind"].lower() in LONG_LIVED
    ]
