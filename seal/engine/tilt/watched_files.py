"""Edits that Tilt has not noticed yet. It hears of one about 200 ms late, and looks idle until then."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from seal.common import process
from seal.engine.git.repo import find_repository, split_paths
from seal.engine.tilt.api import Object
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
    overlooked: bool = False


def unseen_edit(watch: Watch, built: float) -> Edit | None:
    """The newest change under a watch that came after its last event and build. A file's outranks a directory's."""
    seen = max(built, watch.last_event - _TOO_LATE_FOR_AN_EVENT)
    edits = list(_scan(watch, seen, watch.ignores))
    if watch.overlooked:
        edits += _overlooked_edits(watch, built)
    return max(edits, key=lambda edit: (edit.certain, edit.time), default=None)


def _overlooked_edits(watch: Watch, built: float) -> list[Edit]:
    """Files that an image holds and Tilt does not watch. Those that git ignores too are no one's edits."""
    others = [ignore for ignore in watch.ignores if ignore not in watch.overlooked]
    rules = _rules(watch.overlooked)
    hidden = {
        e.path: e for e in _scan(watch, built, others) if e.certain and any(r.matches(e.path) for r in rules)
    }
    repository = find_repository(Path(watch.paths[0])) if hidden else None
    if repository is None:
        return []
    asked = b"".join(os.fsencode(path) + b"\0" for path in hidden)
    # Unlike most of git, this command refuses the setting that takes paths literally.
    ignored = process.run(["git", "check-ignore", "-z", "--stdin"], cwd=repository.top, stdin=asked).stdout
    return [replace(hidden[path], overlooked=True) for path in hidden.keys() - set(split_paths(ignored))]


def _scan(watch: Watch, seen: float, ignores: Iterable[Object]) -> Iterator[Edit]:
    rules = [*_rules(ignores), Ignore.of("/", _EPHEMERAL)]
    return (edit for path in watch.paths for edit in _edits(path, seen, rules, top=True))


def _rules(ignores: Iterable[Object]) -> list["Ignore"]:
    return [Ignore.of(ignore["basePath"], tuple(ignore.get("patterns") or ())) for ignore in ignores]


def _edits(path: str, seen: float, rules: list["Ignore"], top: bool = False) -> Iterator[Edit]:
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
class Ignore:
    """One set of `.dockerignore` patterns. The last to match a path, or a directory above it, decides."""

    patterns: tuple[tuple[re.Pattern[str], bool], ...]
    exceptions: tuple[str, ...]
    """The fixed start of each `!` pattern."""

    @staticmethod
    @cache
    def of(base: str, patterns: tuple[str, ...]) -> "Ignore":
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
        return Ignore(tuple(compiled), tuple(exceptions))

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
