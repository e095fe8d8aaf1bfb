"""Resolving `.env` files the way a session does."""

import base64
import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.credentials.resolve import Credentials
from seal.engine.manifests.objects import mapping
from seal.engine.project import Project
from seal.engine.tilt.api import SessionEnded
from seal.engine.tilt.credential_agent import DEPLOYED, Kept, ask_agent
from seal.engine.tilt.state import State

_SECRET_KEY = re.compile(r"pass|secret|token|key$|credential", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_PLAIN_WORD = re.compile(r".{0,5}|[a-z]{1,12}")


def resolve_in_session(
    project: Project, agent: str | None, env_files: Sequence[Path], *, and_the_rest: bool = False
) -> tuple[dict[Path, dict[str, str]], Scrubber]:
    """The values of `env_files`, and a scrubber for every secret of the session.

    A session that `seal` did not start has no agent, and then the providers are asked.
    """
    kept = ask_agent(agent) if agent else Kept(None, {})
    credentials = Credentials(project, kept.environment, kept.known)
    values = credentials.resolve(env_files)
    if and_the_rest:
        credentials.learn_the_rest()
    if not agent:
        return values, Scrubber(credentials.known.values())
    if news := {key: value for key, value in credentials.known.items() if key not in kept.known}:
        kept = ask_agent(agent, news)
    return values, Scrubber(kept.secrets)


@contextlib.contextmanager
def scrubbed_errors(find_agent: Callable[[], str | None]) -> Iterator[None]:
    """Errors may quote a build's or a pod's log, and those may hold a secret."""
    try:
        yield
    except SessionEnded:
        raise
    except SealError as error:
        if agent := find_agent():
            error.message = Scrubber(ask_agent(agent).secrets).text(error.message)
        raise


def tell_secrets(state: State, told: set[str]) -> None:
    """Have the passwords in the Secrets that a session deploys masked too, wherever they came from."""
    found = set()
    for secret in (obj for r in state.resources.values() for obj in r.deployed if obj["kind"] == "Secret"):
        for key, encoded in mapping(secret, "data").items():
            value = base64.b64decode(encoded or "").decode(errors="replace").strip()
            found |= set(_URL_PASSWORD.findall(value)) or ({value} if _SECRET_KEY.search(key) else set())
    # A sample password such as `postgres` is a word that logs are full of.
    if state.declared.agent and (
        news := {value for value in found - told if not _PLAIN_WORD.fullmatch(value)}
    ):
        ask_agent(state.declared.agent, {f"{DEPLOYED}{value}": value for value in news})
    told |= found
