"""One run at a time holds a project. The kernel frees the lock however its holder ends."""

import contextlib
import fcntl
import os
import shlex
import sys
from collections.abc import Iterator

from seal.engine.events import Listener, Waiting
from seal.engine.project import Project, make_untracked

LOCK_NAME = "run.lock"


@contextlib.contextmanager
def holding(project: Project, emit: Listener) -> Iterator[None]:
    with (make_untracked(project.workspace) / LOCK_NAME).open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            emit(Waiting(f"another run of this project to finish: {lock.read() or 'it is starting'}"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        lock.write(f"pid {os.getpid()}, `{shlex.join(['seal', *sys.argv[1:6]])}`")
        lock.flush()
        yield


def is_held(project: Project) -> bool:
    """Whether a run is going. An unfinished run in the record whose lock is free was killed."""
    try:
        with (project.workspace / LOCK_NAME).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
