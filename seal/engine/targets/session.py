"""The application as a Tilt session has deployed it, seen from a run."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.events import Listener, ResetFinished, Waiting
from seal.engine.results.directory import read_start
from seal.engine.runners.interface import Concluded, Evidence, Job, Messages
from seal.engine.runners.pod.running import Network, run_in_pod
from seal.engine.targets.answering import Listening, Silence
from seal.engine.targets.base import BASE_URL, Target, Values
from seal.engine.targets.connections import Connections
from seal.engine.targets.declaration_faults import refuse_bad_declarations
from seal.engine.targets.programs import custom_program, framework_program
from seal.engine.targets.reaching import Reach
from seal.engine.targets.routes import Address, port_forwards
from seal.engine.targets.survival import find_crashes, server_addresses
from seal.engine.tilt.api import poll
from seal.engine.tilt.catching_up import CatchUp
from seal.engine.tilt.declarations import OWN_PREFIX, Declarations, runner_resource
from seal.engine.tilt.disturbances import disturbances
from seal.engine.tilt.intruders import find_intruder
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.secrets import resolve_in_session, scrubbed_errors
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import TILTFILE, Resource, State
from seal.engine.tilt.steps import run_step
from seal.engine.tree.model import Tree

# kube-proxy takes a second to follow a change of pods, and a pod's time may be a second early.
_ROUTING_SECONDS = 2.5
# Inside the cluster that can be tested in milliseconds, so it is doubted for longer.
_NEWLY_READY_SECONDS = 10
# A server may answer a request and crash a moment later. A gate has the time to wait longer for that.
_CRASH_SECONDS, _GATE_CRASH_SECONDS = 0.3, 1.5
_REPORTING_SECONDS = 4
_LONGEST_TEST_BYTES = 1 << 20


class SessionTarget(Target):
    """`groups` are those that will run in the cluster. With `runners_only` the application may be down.

    A gate gives `since`, when it began to clear the cluster, and the `sources` that it found.
    """

    def __init__(
        self,
        tree: Tree,
        session: Session,
        groups: Sequence[str],
        emit: Listener,
        *,
        runners_only: bool = False,
        since: float | None = None,
        sources: Sequence[Path] = (),
        connections: Connections | None = None,
    ) -> None:
        self._sources = sources
        self.session = session
        self._tree = tree
        self._groups = list(groups)
        self._emit = emit
        self._runners_only = runners_only
        self._catch_up = CatchUp(session, self._named, emit, runners_only, since)
        self._since = since
        self._reach = Reach(session)
        self._is_untested = True
        self._answered: list[tuple[str, str]] = []
        self._connections = connections or Connections(session)
        self._ready: Situation | None = None
        self._with_runners = True
        self._has_run = False

    @property
    def latest(self) -> Situation | None:
        """The session as last seen, ready or not."""
        return self._catch_up.latest

    @property
    def ready(self) -> Situation:
        """The session as it was when it last served the code on disk."""
        assert self._ready
        return self._ready

    @property
    def declared(self) -> Declarations:
        return self.ready.state.declared

    @property
    def has_resets(self) -> bool:
        return bool(self.declared.resets)

    @property
    def variant(self) -> str:
        return self.declared.variant

    @property
    def sources(self) -> list[Path]:
        watched = (Path(path) for watch, _ in self.ready.watches_to_scan() for path in watch.paths)
        return sorted({*self._sources, *watched})

    @property
    def service_names(self) -> list[str]:
        resources = self.ready.state.resources.values()
        return [name for resource in resources for name, kind in resource.objects if kind == "service"]

    @property
    def inherited(self) -> bool:
        return self._catch_up.inherited

    def become_current(self, *, with_runners: bool = True) -> None:
        self._with_runners = with_runners
        self._catch_up_once()
        if not self._runners_only and (silence := self._wait_out(Listening.of_servers)) and silence.cause:
            with self._errors_scrubbed():
                raise SealError("environment", silence.cause, silence.fix)

    def await_aftermath(self) -> None:
        """Return once all that waited for the gate's verdict has run."""

        def named(state: State) -> frozenset[str]:
            return frozenset(r.name for r in state.resources.values() if r.starts_itself and not r.disabled)

        with self._errors_scrubbed():
            CatchUp(self.session, named, self._emit, only_named=True, since=self._since).wait()

    def resolve(self, env_files: Sequence[Path]) -> tuple[Values, Scrubber]:
        return resolve_in_session(self._tree.project, self.declared.agent, env_files, and_the_rest=True)

    def reset(self) -> None:
        for reset in self.declared.resets:
            started = time.monotonic()
            self._emit(Waiting(f"the reset of {reset.name}"))
            run_step(self._tree.project, self.session, reset.resource)
            self.become_current(with_runners=self._with_runners)
            self._emit(ResetFinished(reset.name, time.monotonic() - started))

    def run_in_pod(self, job: Job) -> Messages:
        group, state = job.group.name, self.ready.state
        if bad := [name for name in job.names if name.split() != [name] or not name.isprintable()]:
            raise SealError(
                "config", f"`{group}/{bad[0]}` has a space in its name.", "Rename it; see `seal check`."
            )
        assert self.declared.runners
        resource = state.resources[runner_resource(group)]
        if job.config.has_own_image:
            image = next(state.images[target] for target in resource.targets if target in state.images)
            program = custom_program(self._tree.project, self.session, job, image.local)
        else:
            program = framework_program(job, self.declared.runners)
        connection = self._connections.take(group, next(pod for pod in resource.split_pods()[0] if pod.ready))
        self._has_run = True
        self._connect_ahead(state, self._groups[self._groups.index(group) + 1 :])
        servers = server_addresses(state, self._services(self.ready))
        network = Network() if self._runners_only else self._network(job, list(servers))
        yield from run_in_pod(connection, program, job, network)
        self._answered = [servers[address] for address in network.answered if address in servers]

    def await_routing(self) -> None:
        """For tests on this machine, which cannot try whether each Service leads to its new pods yet."""
        routed = (r.pods_changed for r in self._services(self.ready) if r.service_addresses)
        if (left := max(routed, default=0) + _ROUTING_SECONDS - time.time()) > 0:
            self._emit(Waiting("Services to lead to their new pods"))
            time.sleep(min(left, _ROUTING_SECONDS))

    def address(self, job: Job, *, from_here: bool) -> contextlib.AbstractContextManager[str | None]:
        runners = self.declared.runners
        url = runners.base_url if runners else os.environ.get(BASE_URL)
        if runners and BASE_URL not in job.variables:
            address = Address.of(runners.base_url)
            if silence := self._wait_out(lambda listening: listening.of_address(address, self._namespace)):
                message = f"Nothing serves {address.host}:{address.port}. {silence.cause}"
                with self._errors_scrubbed():
                    raise SealError("config", message, silence.fix)
            url = self._reach.url(self.ready.state, runners.base_url, self._namespace) if from_here else url
        if from_here:
            self._reach.refuse_taken_ports(self.ready.state, job.group.name, _texts_of(job))
            self._answered = []
        self._is_untested = False
        return contextlib.nullcontext(url)

    def what_services_did(self, failures: Sequence[Concluded]) -> Iterator[Evidence]:
        from seal.engine.targets.service_evidence import what_services_did

        before = [r for r in self.ready.needed() if r.name != TILTFILE and not r.name.startswith(OWN_PREFIX)]
        now = self.session.state().resources
        after = [now[resource.name] for resource in before if resource.name in now]
        return what_services_did(self.session, before, after, failures)

    def disturbances(self) -> list[str]:
        if self.session.is_ci or any(r.server or r.containers for r in self.ready.needed()):
            time.sleep(_GATE_CRASH_SECONDS if self.session.is_ci else _CRASH_SECONDS)
        services = self._services(self.ready)
        closed = (
            find_crashes(self.session.cluster, self.ready.state, services, self._answered) if services else []
        )
        for waited in poll(0.1):
            now = self._catch_up.look()
            found = disturbances(self.ready, now) or closed or []
            if found or closed is not None or waited > _REPORTING_SECONDS:
                break
        intruder = None if found else find_intruder(self.session, now.state)
        return [intruder.message] if intruder else found

    def close(self) -> None:
        self._connections.close()
        self._reach.close()
        self.session.api.close()

    @property
    def _namespace(self) -> str:
        """That of the runners' pods."""
        runners, cluster = self.declared.runners, self.session.known_cluster
        return (runners and runners.namespace) or (cluster.namespace if cluster else "")

    def _catch_up_once(self) -> None:
        with self._errors_scrubbed():
            self._ready = self._catch_up.wait()
        self._is_untested = True
        refuse_bad_declarations(self._tree, self._groups, self._ready)
        if self.session.known_cluster is None:
            self.session.ask_about_cluster()

    def _wait_out(self, ask: Callable[[Listening], Silence | None]) -> Silence | None:
        """Gives the silence that outlasted its patience, if one did."""
        said = None
        for waited in poll(0.1):
            silence = ask(Listening(self.session, self.ready.state, self._reach.own_forward))
            if silence is None or waited >= silence.patience:
                break
            if silence.what != said:
                self._emit(Waiting(said := silence.what))
            self._reach.forget()
            # It may have crashed meanwhile. Once a test has run, that is for `disturbances` to tell.
            if self._is_untested:
                self._catch_up_once()
        return silence

    def _network(self, job: Job, servers: list[str]) -> Network:
        state = self.ready.state
        base = Address.of(job.variables[BASE_URL]) if job.variables.get(BASE_URL) else None
        served_here = [port for r in self.ready.needed() if not r.in_cluster for port in r.local_ports]
        if (
            base
            and base.is_local
            and self.declared.runners
            and job.variables[BASE_URL] == self.declared.runners.base_url
        ):
            served_here.append(base.port)
        routes = dict.fromkeys(served_here, "") | {
            port: r.address for port, r in port_forwards(state).items()
        }
        return Network(self._newly_ready_addresses(), routes, partial(self._reach.local_port, state), servers)

    def _named(self, state: State) -> frozenset[str]:
        if not self._has_run:
            self._connect_ahead(state, self._groups)
        runners = frozenset(map(runner_resource, self._groups if self._with_runners else ()))
        if self._runners_only:
            return runners
        deps = state.declared.runners.resource_deps if state.declared.runners else []
        serving = state.serving(state.declared.services)
        return runners | {*serving, *(name for name in deps if not name.startswith(OWN_PREFIX))}

    def _connect_ahead(self, state: State, groups: Sequence[str]) -> None:
        """Start connecting to the next runner's pod now."""
        resource = state.resources.get(runner_resource(groups[0])) if groups else None
        pods = [pod for pod in resource.split_pods()[0] if pod.ready] if resource else []
        if pods:
            self._connections.open(groups[0], pods[0])

    def _services(self, situation: Situation) -> list[Resource]:
        return [r for r in situation.needed() if r.in_cluster and not r.name.startswith(OWN_PREFIX)]

    def _newly_ready_addresses(self) -> list[str]:
        recently = time.time() - _NEWLY_READY_SECONDS
        newly_ready = (r for r in self._services(self.ready) if r.pods_changed > recently)
        return [address for resource in newly_ready for address in resource.service_addresses]

    def _errors_scrubbed(self) -> contextlib.AbstractContextManager[None]:
        return scrubbed_errors(lambda: self.latest.state.declared.agent if self.latest else None)


def _texts_of(job: Job) -> Iterator[str]:
    """Wherever a group may have written an address."""
    yield from job.variables.values()
    for path in job.files().values():
        yield (read_start(str(path), _LONGEST_TEST_BYTES) or b"").decode(errors="replace")
