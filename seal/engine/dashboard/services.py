"""How each service of the project's Tilt session is doing, in words, with its secrets masked."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.dashboard.board import sentence
from seal.engine.project import Project
from seal.engine.record.queries import last_resets
from seal.engine.record.store import open_record
from seal.engine.tilt.api import SessionEnded
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.secrets import resolve_in_session
from seal.engine.tilt.session import Session, find_session
from seal.engine.tilt.state import TILTFILE, Resource, State

_POLL_SECONDS = 1.5
_REREAD_SECONDS = 10
_REST_SECONDS = 0.25
_LIVELY_SECONDS = 3
_SCRUBBER_SECONDS = 0.5

Health = Literal["good", "busy", "bad", "off"]
Fact = tuple[Health, str]


@dataclass(frozen=True, slots=True)
class ServiceStatus:
    name: str
    state: Fact
    build: Fact
    built: float | None
    pod: str | None
    ready: tuple[int, int]
    """How many of its containers are ready, and how many it has."""
    restarts: int
    tests: Fact | None
    has_reset: bool
    last_reset: float | None
    errors: tuple[str, ...]
    logs_command: tuple[str, ...]

    @property
    def overall(self) -> Fact:
        """Its state, unless it serves and its own tests failed."""
        failed = self.state[0] == "good" and self.tests and self.tests[0] == "bad"
        return ("bad", "tests failed") if failed else self.state


@dataclass(frozen=True, slots=True)
class SessionStatus:
    port: int | None = None
    """None when the project has no session."""
    services: tuple[ServiceStatus, ...] = ()
    trouble: str | None = None
    agent: str | None = None
    resets: tuple[str, ...] = ()


def follow_session(
    project: Project, publish: Callable[[SessionStatus], object], stop: threading.Event
) -> None:
    """Publish the session's status each time that it changes, comes or goes, until `stop` is set."""
    while not stop.is_set():
        status = SessionStatus()
        try:
            if session := find_session(project):
                with contextlib.closing(session.api):
                    for _ in _changes(session, stop):
                        publish(read_session(project, session))
        except SessionEnded:
            pass
        except (SealError, OSError) as error:
            status = SessionStatus(trouble=sentence(error))
        publish(status)
        stop.wait(_POLL_SECONDS)


def _changes(session: Session, stop: threading.Event) -> Iterator[None]:
    """Yields when Tilt's resources have changed, and now and then for what they do not show."""
    shown, changed, due = None, 0.0, 0.0
    while not stop.is_set():
        resources = {item["metadata"]["name"]: item["status"] for item in session.api.list("uiresources")}
        now = time.monotonic()
        changed = changed if resources == shown else now
        if resources != shown or now > due:
            shown, due = resources, now + _REREAD_SECONDS
            yield
        stop.wait(_REST_SECONDS if now - changed < _LIVELY_SECONDS else _POLL_SECONDS)


def read_session(project: Project, session: Session) -> SessionStatus:
    state = session.state()
    resets = {}
    with contextlib.suppress(SealError), open_record(project) as record:
        resets = {name: finished for name, (finished, _) in last_resets(record).items()}
    scrub = SessionScrubber(project, state.declared.agent)
    services = tuple(
        _status(resource, state, resets, scrub, session)
        for resource in state.resources.values()
        if _is_shown(resource)
    )
    error = session.ask_about_cluster()
    trouble = f"The cluster cannot be reached: {scrub.current().text(error)}" if error else None
    names = tuple(reset.name for reset in state.declared.resets)
    return SessionStatus(session.port, services, trouble, state.declared.agent, names)


class SessionScrubber:
    """Asks again every so often, since a session takes up new secrets while it runs."""

    def __init__(self, project: Project, agent: str | None) -> None:
        self._project, self._agent = project, agent
        self._scrubber, self._expires = Scrubber(()), 0.0

    def current(self) -> Scrubber:
        if time.monotonic() >= self._expires:
            self._scrubber = resolve_in_session(self._project, self._agent, [])[1]
            self._expires = time.monotonic() + _SCRUBBER_SECONDS
        return self._scrubber


def _is_shown(resource: Resource) -> bool:
    """Seal's own resources and the Tiltfile are no services, but a failure of theirs stops a run."""
    if resource.name == TILTFILE or resource.name.startswith(f"{OWN_PREFIX}outcome_tests_"):
        return bool(resource.build_error) or (resource.name == TILTFILE and not resource.builds)
    return not resource.name.startswith(OWN_PREFIX) and resource.name != "uncategorized"


def _status(
    resource: Resource, state: State, resets: dict[str, float], scrub: SessionScrubber, session: Session
) -> ServiceStatus:
    declared, pods = state.declared, resource.split_pods()[0]
    own = [s for s in declared.services if (s.workload or s.name).rpartition("/")[2] == resource.name]
    names = {resource.name, *(service.name for service in own)}
    steps = [state.resources[n] for service in own for n in service.test_resources if n in state.resources]
    own_resets = [reset for reset in declared.resets if reset.name in names]
    # A reset that was started from Tilt's own page is not in the record.
    by_hand = [r.builds[0] for reset in own_resets if (r := state.resources.get(reset.resource)) and r.builds]
    times = [resets[r.name] for r in own_resets if r.name in resets]
    times += [build.finished for build in by_hand if not build.error]
    containers = [container for pod in pods if not pod.ended for container in pod.containers]
    errors = [step.build_error for step in (resource, *steps)] + [e for pod in pods for e in pod.errors]
    return ServiceStatus(
        name=resource.name,
        state=_state(resource),
        build=_build(resource),
        built=resource.builds[0].finished if resource.builds else None,
        pod=pods[-1].name if pods else None,
        ready=(sum(container.ready for container in containers), len(containers)),
        restarts=sum(pod.restarts for pod in pods),
        tests=_tests(steps) if steps else None,
        has_reset=bool(own_resets),
        last_reset=max(times, default=None),
        errors=tuple(scrub.current().text(error) for error in errors if error),
        logs_command=tuple(session.logs_command(resource.name, follow=True)),
    )


def _state(resource: Resource) -> Fact:
    if resource.disabled:
        return "off", "disabled"
    if resource.building:
        return "busy", "building"
    if resource.build_error:
        return "bad", "build failed"
    if resource.pending:
        return "busy", f"after {resource.held_by[0]}" if resource.held_by else "pending"
    if not resource.builds:
        return "off", "not started"
    pods = resource.split_pods()[0]
    if resource.runtime == "error":
        return "bad", next((c.trouble for pod in pods for c in pod.containers if c.trouble), "failing")
    if resource.runtime == "pending":
        return "busy", "not ready"
    finished = bool(pods) and all(pod.ended for pod in pods)
    return "good", "ready" if resource.runtime == "ok" and not finished else "done"


def _build(resource: Resource) -> Fact:
    if resource.building:
        return "busy", "building"
    if not resource.builds:
        return "off", "none"
    last = resource.builds[0]
    return ("bad", "failed") if last.error else ("good", "synced" if last.synced else "built")


def _tests(steps: list[Resource]) -> Fact:
    """`steps` run a service's tests, then read their reports."""
    if any(step.building for step in steps):
        return "busy", "running"
    if any(step.build_error for step in steps):
        return "bad", "failed"
    if not all(step.builds for step in steps):
        return "off", "not run"
    return ("good", "passed") if steps[-1].built >= steps[0].built else ("off", "not judged")
