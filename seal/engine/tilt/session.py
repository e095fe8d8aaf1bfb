"""Finding this project's Tilt session, and no other."""

import contextlib
import os
import re
import ssl
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property

from seal.common import process
from seal.common.errors import SealError
from seal.engine.cluster.api import ClusterApi, is_listening, start_proxy
from seal.engine.cluster.kubectl import LOCAL_CLUSTER, Cluster, moment
from seal.engine.cluster.leftovers import Marks
from seal.engine.events import Listener, Waiting
from seal.engine.manifests.objects import mapping
from seal.engine.project import Project, make_untracked
from seal.engine.tilt.api import Api, SessionEnded, SessionSilent, addresses, poll
from seal.engine.tilt.state import MEMORY, TILTFILE, State, read_state

DEFAULT_READINESS_SECONDS = 300
_FIRST_ANSWER_SECONDS = 8
_STARTING = "starting"
_LONGEST_START_SECONDS = 120


@dataclass
class Session:
    project: Project
    api: Api
    pid: int
    started: float
    is_ci: bool
    known_cluster: Cluster | None = None

    @property
    def port(self) -> int:
        return self.api.address.port

    @property
    def readiness_seconds(self) -> float:
        """How long a resource may take to become ready. It is known only once the Tiltfile has loaded."""
        settings = mapping(self.api.get("sessions", "Tiltfile"), "spec", "ci")
        return _seconds(settings.get("readinessTimeout", "")) or DEFAULT_READINESS_SECONDS

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.project)

    @cached_property
    def cluster_api(self) -> ClusterApi:
        """The first run to ask starts the proxy, which then serves every run of the session."""
        address = mapping(self.api.get("configmaps", MEMORY), "data").get("proxy")
        if not (address and is_listening(address)):
            address = start_proxy(self.cluster, self.pid)
            self._note("proxy", address)
        return ClusterApi(address)

    def state(self) -> State:
        return read_state(self.api)

    def remember(self, state: State, key: str, value: str) -> None:
        """Keep a fact in `state.memory`, for as long as the session lasts."""
        state.memory[key] = value
        self._note(key, value)

    def _note(self, key: str, value: str) -> None:
        note = {"data": {key: value}}
        if not self.api.patch("configmaps", MEMORY, note):
            self.api.create("configmaps", {"metadata": {"name": MEMORY}, **note})

    def arguments(self) -> list[str]:
        """The Tiltfile's arguments, which `tilt args` can change while the session runs."""
        return list((self.api.get("tiltfiles", TILTFILE) or {}).get("spec", {}).get("args") or [])

    @property
    def cluster(self) -> Cluster:
        """The cluster that the session started with: Tilt keeps a kubeconfig frozen at that moment."""
        error = None if self.known_cluster else self.ask_about_cluster()
        if self.known_cluster is None:
            message = f"Tilt is not connected to a cluster: {error or 'it deploys nothing'}"
            raise SealError("environment", message, "Start the cluster; `seal doctor` tests it.")
        return self.known_cluster

    def ask_about_cluster(self) -> str | None:
        """Learn `known_cluster`, and give what Tilt says is wrong with it, if anything."""
        status = (self.api.get("clusters", "default") or {}).get("status", {})
        if connection := (status.get("connection") or {}).get("kubernetes"):
            local = bool(LOCAL_CLUSTER.match(connection.get("cluster", "")))
            self.known_cluster = Cluster(
                connection["context"],
                connection.get("configPath"),
                local,
                connection.get("namespace") or "default",
            )
        return status.get("error") or None

    def variables(self) -> dict[str, str]:
        """What holds a program to this session and its cluster."""
        if self.known_cluster is None and self.api.get("clusters", "default") is None:
            return {"TILT_PORT": str(self.port)}
        if not self.cluster.kubeconfig:
            message = "This Tilt keeps no kubeconfig of its own, so a command could reach another cluster."
            raise SealError("environment", message, process.INSTALL_HINTS["tilt"])
        return {"KUBECONFIG": self.cluster.kubeconfig, "TILT_PORT": str(self.port)}

    def docker(self, *arguments: str, timeout: float = 120) -> subprocess.CompletedProcess[bytes]:
        """Run Docker against the engine that Tilt builds with, which on minikube is not the user's."""
        return process.run(["tilt", "docker", "--", *arguments], env=self.variables(), timeout=timeout)

    def logs_command(self, resource: str, *, follow: bool = False) -> list[str]:
        return ["tilt", "logs", f"--port={self.port}", f"--follow={follow}", "--", resource]

    def last_lines(self, resource: str, count: int = 25) -> str:
        """The end of a resource's log in Tilt. Scrub it before showing it."""
        printed = process.run(self.logs_command(resource), timeout=20).stdout.decode(errors="replace")
        return "\n".join(line for line in printed.splitlines()[-count:] if line.strip())


def find_session(project: Project, pid: int | None = None) -> Session | None:
    """The running session of `project`; given `pid`, only the one that this process is."""
    found, silent = [], None
    for address in addresses():
        try:
            api = Api(address, _FIRST_ANSWER_SECONDS)
            session = api.get("sessions", "Tiltfile")
        except SessionSilent as error:
            silent = error
            continue
        except (SessionEnded, ssl.SSLError, ValueError):
            continue
        spec, status = (session["spec"], session["status"]) if session else ({}, {})
        ours = session and _is_of(project, spec["tiltfilePath"])
        if ours and pid in (None, status["pid"]):
            api.be_patient()
            is_ci = spec.get("exitCondition") == "ci"
            found.append(Session(project, api, status["pid"], moment(status["startTime"]), is_ci))
        else:
            api.close()
    if len(found) > 1:
        sessions = " and ".join(f"pid {session.pid} on port {session.port}" for session in found)
        message = (
            f"This project has several Tilt sessions ({sessions}), and each undoes what the other deploys."
        )
        raise SealError("environment", message, "End all but one.")
    # It cannot say whose it is, so it may be this project's.
    if silent and not found:
        raise silent
    return found[0] if found else None


def _is_of(project: Project, tiltfile: str) -> bool:
    """Asked of the disk, on which a path may have another spelling, or another case."""
    with contextlib.suppress(OSError):
        return any(
            os.path.samefile(os.path.dirname(tiltfile), own)
            for own in (project.tiltfile.parent, project.root)
        )
    return False


def announce_start(project: Project) -> None:
    """Have runs wait for the session that this process is about to become."""
    (make_untracked(project.workspace) / _STARTING).write_text(str(os.getpid()))


def await_start(project: Project, emit: Listener) -> Session | None:
    """The project's session, waiting for one that has been announced."""
    waiting = False
    for _ in poll(0.1):
        if (session := find_session(project)) or not _is_starting(project):
            break
        if not waiting:
            emit(Waiting("the session to start"))
        waiting = True
    return session


def _is_starting(project: Project) -> bool:
    note = project.workspace / _STARTING
    try:
        os.kill(int(note.read_bytes()), 0)
        return time.time() - note.stat().st_mtime < _LONGEST_START_SECONDS
    except (OSError, ValueError):
        return False


def require_session(project: Project, purpose: str) -> Session:
    session = find_session(project)
    if session is None:
        raise no_session(project, purpose)
    return session


def no_session(project: Project, purpose: str) -> SealError:
    message = f"No Tilt session is running for {project.root}, and {purpose} needs one."
    return SealError("environment", message, "Start one with `seal up` in another terminal.")


def _seconds(duration: str) -> float:
    """A Go duration, such as `5m0s`."""
    units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+)(ms|h|m|s)", duration))
