"""Resolving `.env` files the way a session does."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.engine.credentials.resolve import Credentials
from seal.engine.project import Project
from seal.engine.tilt.api import SessionEnded
from seal.engine.tilt.keeper import ask_keeper


def resolve_in_session(
    project: Project, keeper: str | None, env_files: Sequence[Path]
) -> tuple[dict[Path, dict[str, str]], Scrubber]:
    """The values of `env_files`, and a scrubber for every secret of the session.

    A session that `seal` did not start has no keeper, and then the providers are asked.
    """
    if keeper is None:
        credentials = Credentials(project)
        return credentials.resolve(env_files), Scrubber(credentials.known.values())
    kept = ask_keeper(keeper)
    credentials = Credentials(project, kept.environment, kept.known)
    values = credentials.resolve(env_files)
    if news := {key: value for key, value in credentials.known.items() if key not in kept.known}:
        kept = ask_keeper(keeper, news)
    return values, Scrubber(kept.secrets)


@contextlib.contextmanager
def scrubbed_errors(find_keeper: Callable[[], str | None]) -> Iterator[None]:
    """Errors may quote a build's or a pod's log, and those may hold a secret."""
    try:
        yield
    except SessionEnded:
        raise
    except SealError as error:
        if keeper := find_keeper():
            error.message = Scrubber(ask_keeper(keeper).secrets).text(error.message)
        raise
