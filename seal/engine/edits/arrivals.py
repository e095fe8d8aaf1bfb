"""Noticing files that are created in, written in or moved into some directories, even briefly."""

import contextlib
import ctypes
import errno
import os
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

Arrivals = Callable[[], set[bytes]]
"""Gives the paths that have arrived or been written. It raises `OSError` if some may have been missed."""

_WRITTEN_MOVED_IN_OR_CREATED, _OVERFLOW = 0x8 | 0x80 | 0x100, 0x4000
_EVENT = struct.Struct("iIII")


def hearing_arrivals(root: Path, directories: set[bytes]) -> contextlib.AbstractContextManager[Arrivals]:
    """Paths are from `root`. Entering raises `OSError` if the system has no watches to give."""
    listen = _with_inotify if sys.platform == "linux" else _with_watchfiles
    return listen(bytes(root), directories)


@contextlib.contextmanager
def _with_inotify(root: bytes, directories: set[bytes]) -> Iterator[Arrivals]:
    """Directly, since watchfiles would add its import to every run, and a thread's answer to each directory."""
    libc = ctypes.CDLL(None, use_errno=True)
    if (queue := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        raise OSError(ctypes.get_errno(), "the system allows no more file watchers")
    with open(queue, "rb", buffering=0) as events:
        watched = {}
        for directory in directories:
            watch = libc.inotify_add_watch(queue, b"%b/%b" % (root, directory), _WRITTEN_MOVED_IN_OR_CREATED)
            if watch < 0 and ctypes.get_errno() == errno.ENOSPC:
                raise OSError(errno.ENOSPC, "the system allows no more file watches")
            watched[watch] = directory

        def arrivals() -> set[bytes]:
            paths = set()
            while data := events.read(1 << 16):
                end = 0
                while end < len(data):
                    watch, kind, _, length = _EVENT.unpack_from(data, end)
                    end += _EVENT.size + length
                    if kind & _OVERFLOW:
                        raise OSError(errno.EOVERFLOW, "too many files were written")
                    if kind & _WRITTEN_MOVED_IN_OR_CREATED:
                        paths.add(os.path.join(watched[watch], data[end - length : end].rstrip(b"\0")))
            return paths

        yield arrivals


@contextlib.contextmanager
def _with_watchfiles(root: bytes, directories: set[bytes]) -> Iterator[Arrivals]:
    from watchfiles import Change, watch

    places = {os.fsdecode(os.path.normpath(os.path.join(root, path))): path for path in directories}
    # macOS watches a whole tree at no cost, and starts over for each path that is added.
    tops = [place for place in places if os.path.dirname(place) not in places and os.path.isdir(place)]
    events = watch(*tops, watch_filter=None, debounce=100, step=20, rust_timeout=20, yield_on_timeout=True)

    def arrivals() -> set[bytes]:
        added = (os.path.split(path) for change, path in next(events) if change is not Change.deleted)
        return {os.path.join(places[place], os.fsencode(name)) for place, name in added if place in places}

    with contextlib.closing(events):
        next(events)
        yield arrivals
