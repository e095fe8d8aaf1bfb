"""Noticing the edits that could change what a board shows."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.git.listing import path_of, span_under
from seal.engine.git.sources import location_of
from seal.engine.project import Project
from seal.engine.results.directory import ResultsDirectory
from seal.engine.tree.model import is_leaving

_UNWATCHED_SECONDS = 3


def watch_project(project: Project, stop: threading.Event, running: Callable[[], bool]) -> Iterator[None]:
    """Yields whenever the files are worth reading again. Results that are written while `running` are not."""
    from watchfiles import watch

    with contextlib.suppress(OSError, RuntimeError, SealError):
        while not stop.is_set():
            # A run may find that the application is built from other files than the last one did.
            beyond = _beyond_git(project)
            parts = (project.outcomes_dir, project.results_dir, project.k8s_dir, *map(Path, beyond))
            events = watch(
                project.root,
                *(path for path in parts if path.exists() and not path.is_relative_to(project.root)),
                watch_filter=None,
                debounce=300,
                stop_event=stop,
                rust_timeout=500,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for count, changes in enumerate(events):
                paths = [path for _, path in changes]
                # What changed before the watch began was seen by nobody.
                if count == 0 or _is_among(paths, beyond) or _matters(project, paths, running()):
                    yield
                if any(path.endswith("/run.json") for path in paths) and _beyond_git(project) != beyond:
                    break
    # The system has no more watches to give.
    while not stop.wait(_UNWATCHED_SECONDS):
        yield


def _beyond_git(project: Project) -> set[str]:
    """The last run's files that git ignores or Tilt names, and the directories of those above the root."""
    last = ResultsDirectory(project.results_dir).last_application()
    if last is None:
        return set()
    above = {path_of(entry) for entry in last.entries[span_under(last.entries, b"../")]}
    directories = {os.path.dirname(path) if os.path.dirname(path).strip(b"./") else path for path in above}
    named = (path for path in last.scope.sources if not location_of(project.root, path).is_dir())
    tops = (path for path in directories if os.path.dirname(path) not in directories)
    return {str(location_of(project.root, path)) for path in (*tops, *named, *last.scope.ignored)}


def _is_among(paths: Iterable[str], places: set[str]) -> bool:
    starts = tuple(f"{place}/" for place in places)
    return any(f"{path}/".startswith(starts) for path in paths)


def _matters(project: Project, paths: Iterable[str], running: bool) -> bool:
    workspace, results = f"{project.workspace.parent}/", f"{project.results_dir}/"
    others = []
    for path in paths:
        if "/.git/" in path:
            if path.endswith(("/HEAD", "/index")):
                return True
        elif f"{path}/".startswith(results):
            if not running:
                return True
        elif not f"{path}/".startswith(workspace):
            in_tree = path.startswith(f"{project.outcomes_dir}/")
            if path.endswith("/.env") or (in_tree and not any(map(is_leaving, path.split("/")[-2:]))):
                return True
            others.append(os.fsencode(path) + b"\0")
    if not others:
        return False
    command = ["git", "--no-optional-locks", "check-ignore", "--stdin", "-z"]
    ignored = process.run(command, cwd=project.root, stdin=b"".join(others)).stdout
    return ignored.count(b"\0") < len(others)
