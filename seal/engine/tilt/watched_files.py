"""Edits that Tilt has not noticed yet. It hears of one about 200 ms late, and looks idle until then."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from seal.engine.tilt.state import Watch

# Tilt reports a file after 200 ms of quiet, so a change this close before an event was not part of it.
_TOO_LATE_FOR_AN_EVENT = 0.1
# The editors' files that Tilt never reports.
_EPHEMERAL = (
    *("**/*___jb_old___", "**/*___jb_tmp___", "**/.idea", "**/.#*", "**/#*#", "**/flymake_*.*", "**/4913"),
    *("**/*~", "**/.*.sw[pxon]", "**/.*.kate-swp", "**/*-go-tmp-umask"),
)
_GLOB_PART = re.compile(r"\*\*/?|\*|\?|\[[^\]]+\]|\\?.")


@dataclass(frozen=True, slots=True)
class Edit:
    path: str
    time: float
    certain: bool
    """False when only a directory changed: a file was deleted from it, or an ignored one came or went."""


def unseen_edit(watch: Watch, built: float) -> Edit | None:
    """The newest change under a watch that came after its last event and build. A file's outranks a directory's."""
    seen = max(built, watch.last_event - _TOO_LATE_FOR_AN_EVENT)
    rules = [_Ignore.of(ignore["basePath"], tuple(ignore.get("patterns") or ())) for ignore in watch.ignores]
    rules.append(_Ignore.of("/", _EPHEMERAL))
    edits = (edit for path in watch.paths for edit in _edits(path, seen, rules, top=True))
    return max(edits, key=lambda edit: (edit.certain, edit.time), default=None)


def _edits(path: str, seen: float, rules: list["_Ignore"], top: bool = False) -> Iterator[Edit]:
    try:
        facts = os.stat(path, follow_symlinks=top)
        if not stat.S_ISDIR(facts.st_mode):
            # Unlike the modification time, this one also moves when an older file is copied or renamed in.
            if facts.st_ctime > seen and not any(rule.matches(path) for rule in rules):
                yield Edit(path, facts.st_ctime, certain=True)
        elif not any(rule.covers(path) for rule in rules):
            if facts.st_mtime > seen:
                yield Edit(path, facts.st_mtime, certain=False)
            for name in os.listdir(path):
                yield from _edits(f"{path}/{name}", seen, rules)
    except OSError:
        return


@dataclass(frozen=True, slots=True)
class _Ignore:
    """One set of `.dockerignore` patterns. The last to match a path, or a directory above it, decides."""

    patterns: tuple[tuple[re.Pattern[str], bool], ...]
    exceptions: tuple[str, ...]
    """The fixed start of each `!` pattern."""

    @staticmethod
    @cache
    def of(base: str, patterns: tuple[str, ...]) -> "_Ignore":
        compiled, exceptions = [], []
        for pattern in (pattern.strip() for pattern in patterns or (".",)):
            glob = os.path.normpath(pattern.removeprefix("!"))
            lead = "" if os.path.isabs(glob) else base.rstrip("/") + ("" if glob == "." else "/")
            glob = "" if glob == "." else glob
            if pattern:
                expression = re.escape(lead) + "".join(map(_translate, _GLOB_PART.findall(glob)))
                compiled.append((re.compile(f"{expression}(?:/|$)", re.DOTALL), not pattern.startswith("!")))
            if pattern.startswith("!"):
                exceptions.append(lead + re.split(r"[*?\[]", glob)[0])
        return _Ignore(tuple(compiled), tuple(exceptions))

    def matches(self, path: str) -> bool:
        return next((ignores for pattern, ignores in reversed(self.patterns) if pattern.match(path)), False)

    def covers(self, directory: str) -> bool:
        inside = f"{directory}/"
        excepted = any(start.startswith(inside) or inside.startswith(start) for start in self.exceptions)
        return not excepted and self.matches(directory)


def _translate(part: str) -> str:
    if part.startswith("[") and len(part) > 2:
        return part
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part[-1])
