"""Bringing values that were rotated in their store into a running session."""

from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.credentials.resolve import Credentials
from seal.engine.events import Listener
from seal.engine.project import Project
from seal.engine.tilt.catching_up import CatchUp
from seal.engine.tilt.credential_agent import ask_agent
from seal.engine.tilt.secrets import scrubbed_errors
from seal.engine.tilt.session import require_session
from seal.engine.tilt.state import TILTFILE
from seal.engine.tilt.triggers import run_resource


@dataclass(frozen=True, slots=True)
class Refreshed:
    env_file: str
    changed: int


def refresh_credentials(project: Project, service: str | None, emit: Listener) -> list[Refreshed]:
    """Ask the providers again, for one service or for all that the session holds, and wait for the restarts."""
    if service is not None and not (project.services_dir / service).is_dir():
        names = ", ".join(sorted(path.name for path in project.services_dir.iterdir() if path.is_dir()))
        raise SealError("usage", f"There is no service `{service}`.", f"Name one of: {names}.")
    session = require_session(project, "refreshing credentials")
    agent = session.state().declared.agent
    if agent is None:
        message = "This session was started by `tilt`, so it holds no credentials."
        raise SealError("environment", message, "End it, and start one with `seal up`.")
    kept = ask_agent(agent)
    held = {key.partition("\n")[0] for key in kept.known} - {""}
    names_of_files = (
        [project.relative(project.services_dir / service / ENV_NAME)] if service else sorted(held)
    )
    credentials = Credentials(project, kept.environment)
    credentials.resolve([project.root / name for name in names_of_files])
    changed = [key for key, value in credentials.known.items() if kept.known.get(key) != value]
    if changed:
        ask_agent(agent, credentials.known)
        with scrubbed_errors(lambda: agent):
            run_resource(session, TILTFILE)
            CatchUp(session, lambda state: frozenset(), emit).wait()
    return [Refreshed(name, sum(key.startswith(f"{name}\n") for key in changed)) for name in names_of_files]
