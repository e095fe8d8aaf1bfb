"""Counts and times, as people read them."""

import time

from seal.common.text import count

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def span(seconds: float) -> str:
    """A length of time in its largest whole unit, such as `3 days`."""
    return next(
        (count(int(seconds // size), unit) for unit, size in _UNITS if seconds >= size), "under a minute"
    )


def ago(timestamp: float) -> str:
    seconds = time.time() - timestamp
    return next(
        (f"{seconds // size:.0f}{unit[0]} ago" for unit, size in _UNITS if seconds >= size), "just now"
    )


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms" if seconds >= 0.001 else "<1ms"
    return f"{seconds:.1f}s" if seconds < 60 else f"{seconds // 60:.0f}m{int(seconds % 60):02}s"


def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(timestamp))
