"""Noticing the edits that could change what a board shows."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator

from seal.engine import process
from seal.engine.errors import SealError
from seal.engine.project import Project
from seal.engine.tree.model import is_leaving

_UNWATCHED_SECONDS = 3


def watch_project(project: Project, stop: threading.Event, running: Callable[[], bool]) -> Iterator[None]:
    """Yields whenever the files are worth reading again. Results that are written while `running` are not."""
    from watchfiles import watch

    parts = (project.outcomes_dir, project.results_dir, project.k8s_dir)
    outside = [path for path in parts if path.is_dir() and not path.is_relative_to(project.root)]
    events = watch(
        project.root,
        *outside,
        watch_filter=None,
        debounce=300,
        stop_event=stop,
        rust_timeout=500,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with contextlib.suppress(OSError, RuntimeError, SealError):
        for count, changes in enumerate(events):
            # What changed before the watch began was seen by nobody.
            if count == 0 or _matters(project, (path for _, path in changes), running()):
                yield
    # The system has no more watches to give.
    while not stop.wait(_UNWATCHED_SECONDS):
        yield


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
