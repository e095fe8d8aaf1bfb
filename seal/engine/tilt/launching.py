"""All that comes before starting Tilt: its arguments, its variables and its credentials."""

import contextlib
import os
import shlex
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.credentials.resolve import Credentials
from seal.engine.project import TREE_CONFIG, Project, make_untracked
from seal.engine.tilt.credential_agent import AGENT_VARIABLE, Kept, start_agent
from seal.engine.tilt.declarations import GATE_VARIABLE, OWN_PREFIX
from seal.engine.tilt.discovery import Discovery, discover
from seal.engine.tilt.extension import extension_url
from seal.engine.tilt.flags import (
    parse_flags,
    refuse_misplaced_flags,
    saved_flags,
    tilt_option,
    tiltfile_arguments,
)
from seal.engine.tilt.layout import localhost_port
from seal.engine.tilt.session import announce_start


def tilt_environment(project: Project, arguments: Sequence[str]) -> dict[str, str]:
    """The variables through which the extension finds its way back to this Seal."""
    refuse_misplaced_flags(arguments)
    flags = parse_flags(tiltfile_arguments(arguments), saved_flags(project))
    return {
        "SEAL_CLI": shlex.join(process.SEAL),
        "SEAL_EXTENSION_URL": extension_url(),
        "SEAL_ALLOWED_K8S_CONTEXTS": ",".join(flags.allowed_k8s_contexts),
        # The Tiltfile's first line runs `seal`, which `path/to/seal up` has not put on PATH.
        "PATH": os.pathsep.join([*_launcher_directory(project), os.environ.get("PATH", os.defpath)]),
        # These describe one session, so none is inherited from another.
        **{name: "" for name in (AGENT_VARIABLE, GATE_VARIABLE, "SEAL_CI") if name in os.environ},
    }


def with_tiltfile(project: Project, arguments: Sequence[str]) -> list[str]:
    """Tilt's arguments, naming the project's Tiltfile unless Tilt would find it or they name another."""
    if tilt_option(arguments, "-f", "--file") or project.tiltfile == project.root / "Tiltfile":
        return list(arguments)
    if not project.tiltfile.is_file():
        message = f"`tiltfile` in {TREE_CONFIG} names {project.relative(project.tiltfile)}, which is no file."
        raise SealError("config", message, "Give it the main Tiltfile's path, from the project's root.")
    return [f"--file={project.tiltfile}", *arguments]


def refuse_taken_address(discovery: Discovery) -> None:
    """A `serve_cmd` that finds its port taken may move to another, and the tests would reach a stranger."""
    port = localhost_port(discovery.declared.runners.base_url) if discovery.declared.runners else None
    only_serves = not any(
        each.in_cluster and not each.name.startswith(OWN_PREFIX) for each in discovery.planned
    )
    if (
        not port
        or port in discovery.forwarded_ports
        or any(each.compose_project for each in discovery.planned)
    ):
        return
    if any(each.serves and (only_serves or port in each.ports) for each in discovery.planned):
        with contextlib.suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
            message = f"Something already answers at localhost:{port}, where this session is to serve."
            raise SealError("environment", message, "End it, or give this checkout another port.")


def keep_credentials(project: Project, environment: str | None, env_files: Sequence[Path]) -> str:
    """Resolve `env_files` now, while a provider can still prompt, and give the address of their agent."""
    credentials = Credentials(project, environment)
    credentials.resolve(env_files)
    return start_agent(Kept(credentials.environment, credentials.known))


def prepare_up(project: Project, arguments: Sequence[str], credentials_env: str | None) -> dict[str, str]:
    """The variables to start `tilt up` with, in this very process: the agent lives as long as it does."""
    announce_start(project)
    environment = tilt_environment(project, arguments)
    discovery = discover(project, arguments, environment)
    refuse_taken_address(discovery)
    return environment | {AGENT_VARIABLE: keep_credentials(project, credentials_env, discovery.env_files)}


def _launcher_directory(project: Project) -> list[str]:
    """A directory with only this `seal` in it. The one that it is in may hold a `python` that is not the user's."""
    launcher = Path(process.SEAL[0]).with_name("seal")
    if not launcher.exists() or shutil.which("seal") == str(launcher):
        return []
    link = make_untracked(project.workspace) / "bin" / "seal"
    link.parent.mkdir(exist_ok=True)
    if link.resolve() != launcher.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(launcher)
    return [str(link.parent)]
