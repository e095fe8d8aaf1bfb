"""The application's files that a listing of the project lacks: above its root, behind links, or ignored."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from seal.common import process
from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.git.leavings import TOOL_DIRECTORY, is_leaving
from seal.engine.git.listing import LINK, Listing, entry_on_disk, list_files, path_of, span_of, span_under
from seal.engine.git.repo import find_repository, split_paths
from seal.engine.project import Project


def name_from(root: Path, location: Path) -> bytes:
    """The path from `root`. It goes by the top of their repository, so a whole listing shares one start."""
    repository = find_repository(root)
    if repository and location.is_relative_to(repository.top) and not location.is_relative_to(root):
        climb = "../" * repository.prefix.count("/")
        return os.fsencode(os.path.normpath(f"{climb}{location.relative_to(repository.top)}"))
    return os.fsencode(os.path.relpath(location, root))


def location_of(root: Path, path: bytes) -> Path:
    return Path(os.path.normpath(root / os.fsdecode(path)))


def own_directories(project: Project) -> tuple[Path, ...]:
    """Where Seal writes."""
    return project.results_dir, project.workspace


def name_sources(project: Project, sources: Iterable[Path]) -> tuple[bytes, ...]:
    """What a target is built from, as paths from the root. A link stays, and so does what it leads to."""
    found = {
        Path(real)
        for source in sources
        for real in (os.path.realpath(source), os.path.join(os.path.realpath(source.parent), source.name))
    }
    return tuple(sorted(name_from(project.root, path) for path in found if not _is_seals(project, path)))


def env_files(project: Project) -> list[Path]:
    """Where an application's own `.env` is or may come to be. Nearly every project has git ignore it."""
    places = [project.root, *project.services_dir.glob("*/")]
    files = [*(place / ".env" for place in places), *project.root.glob("*/.env")]
    # A Python environment may have the same name.
    return [file for file in files if not os.path.isdir(file)]


def ignored_within(project: Project, sources: Iterable[bytes]) -> tuple[bytes, ...]:
    """What git ignores in the directories of `sources`, less what tools leave and what Docker ignores."""
    by_top: dict[Path, list[Path]] = defaultdict(list)
    for directory in (location_of(project.root, source) for source in sources):
        if os.path.isdir(directory) and (repository := find_repository(directory)):
            by_top[repository.top].append(directory)
    found: set[Path] = set()
    for top, directories in by_top.items():
        ignored = [
            top / path
            for path in ignored_in(top, "--exclude-standard", "--", *map(str, directories))
            if not _is_a_tools(os.fsencode(path)) and not _is_seals(project, top / path)
        ]
        for directory in directories:
            inside = [path for path in ignored if directory in path.parents]
            if inside and (unsent := _not_sent_to_docker(directory)):
                inside = [path for path in inside if unsent.isdisjoint((path, *path.parents))]
            # An image with the whole project as its context seldom takes what is kept beside it, as `data/`.
            if project.root.is_relative_to(directory):
                inside = [path for path in inside if not (path.parent == directory and path.is_dir())]
            found.update(inside)
    return tuple(sorted(name_from(project.root, path) for path in found))


class Widened(NamedTuple):
    listing: Listing
    local: frozenset[bytes]
    """The files that a clone would not have."""
    linked: frozenset[bytes]
    """What links lead to."""


def widen(project: Project, listing: Listing, paths: Iterable[bytes]) -> Widened:
    """`listing` with the files at `paths` and behind its links."""
    root, local = project.root, set[bytes]()
    linked = _link_targets(root, listing.entries)
    wanted = {location_of(root, path) for path in paths} | linked
    done: set[Path] = set()
    while wanted := {path for path in wanted - done if not _is_seals(project, path, but_the_tree=True)}:
        done |= wanted
        shared = _from_the_repository(project, wanted)
        listing = _joined(listing, shared)
        names = {name_from(root, location): location for location in wanted}
        others = [
            _from_the_disk(project, listing, name, location)
            for name, location in names.items()
            if not (
                listing.entries[span_of(listing.entries, name)] or _is_listed(listing, name, location, root)
            )
        ]
        local.update(path_of(entry) for other in others for entry in other.entries)
        listing = _joined(listing, others)
        wanted = {target for part in (*shared, *others) for target in _link_targets(root, part.entries)}
        linked |= wanted
    return Widened(listing, frozenset(local), frozenset(name_from(root, path) for path in linked))


def _is_listed(listing: Listing, name: bytes, directory: Path, root: Path) -> bool:
    repository = find_repository(root)
    if directory in root.parents:
        return listing.in_git and repository is not None and directory.is_relative_to(repository.top)
    span = span_under(listing.entries, name + b"/")
    return directory == root or span.start < span.stop


def _from_the_repository(project: Project, wanted: Iterable[Path]) -> list[Listing]:
    """One question to git for all that lies beside or above the project."""
    root, repository = project.root, find_repository(project.root)
    if repository is None:
        return []
    beside = [
        path
        for path in wanted
        if not path.is_relative_to(root)
        and (around := find_repository(path))
        and around.top == repository.top
    ]
    if not beside:
        return []
    listing = list_files(repository.top, (root, *own_directories(project)), only=beside)
    return [_under(name_from(root, repository.top), listing)]


def _from_the_disk(project: Project, listing: Listing, name: bytes, location: Path) -> Listing:
    if os.path.isdir(location) and not os.path.islink(location):
        inner = [path for path in (project.root, *own_directories(project)) if location in path.parents]
        return _under(name, list_files(location, inner))
    is_file = os.path.isfile(location) or os.path.islink(location)
    entry = entry_on_disk(project.root, name, listing.algorithm) if is_file else None
    return Listing([entry] if entry else [], frozenset(), frozenset([name] if entry else []), False)


def _under(directory: bytes, listing: Listing) -> Listing:
    lead = b"\t%b/" % directory
    return replace(
        listing,
        entries=[entry.replace(b"\t", lead, 1) for entry in listing.entries],
        untracked=frozenset(b"%b/%b" % (directory, path) for path in listing.untracked),
    )


def _joined(listing: Listing, others: Sequence[Listing]) -> Listing:
    if not any(other.entries for other in others):
        return listing
    by_path = {path_of(entry): entry for part in (*others, listing) for entry in part.entries}
    return replace(
        listing,
        entries=[by_path[path] for path in sorted(by_path)],
        untracked=listing.untracked.union(*(other.untracked for other in others)),
    )


def _link_targets(root: Path, entries: list[bytes]) -> set[Path]:
    links = [path_of(entry) for entry in entries if entry[:6] == LINK]
    # Such as an environment's link to the machine's Python.
    followed = (link for link in links if b"venv/" not in link and b"node_modules/" not in link)
    return {Path(os.path.realpath(location_of(root, link))) for link in followed}


def _is_seals(project: Project, location: Path, *, but_the_tree: bool = False) -> bool:
    tree = () if but_the_tree else (project.outcomes_dir,)
    return any(location.is_relative_to(directory) for directory in (*own_directories(project), *tree))


def _is_a_tools(path: bytes) -> bool:
    """`path` is ignored, and ends in a slash if it is a directory."""
    if not path.endswith(b"/"):
        return is_leaving(path)
    name = os.path.basename(path[:-1])
    return name.startswith(b".") or bool(TOOL_DIRECTORY.match(name + b"/"))


def _not_sent_to_docker(context: Path) -> set[Path]:
    """A pattern of `.dockerignore` means what git's does with a slash before it."""
    try:
        lines = [line.strip() for line in read_text(context / ".dockerignore").splitlines()]
    except SealError:
        return set()
    patterns = [
        f"--exclude={'!' * line.startswith('!')}/{os.path.normpath(line.lstrip('!')).lstrip('/')}"
        for line in lines
        if line and not line.startswith("#")
    ]
    return {context / path for path in ignored_in(context, *patterns)} if patterns else set()


def ignored_in(directory: Path, *arguments: str) -> list[str]:
    """What the patterns of `arguments` ignore. A directory that is all ignored ends in a slash."""
    git = ["git", "--no-optional-locks", "--literal-pathspecs", f"--work-tree={directory}"]
    command = [*git, "ls-files", "-z", "--others", "--ignored", "--directory", *arguments]
    return split_paths(process.run(command, cwd=directory).stdout)
