"""A project's files as they are on disk now, named by content, the way git would name them."""

import hashlib
import os
import re
import stat
import subprocess
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.git.repo import find_repository

MAX_HASHED_BYTES = 32 * 1024 * 1024
LINK, SUBMODULE = b"120000", b"160000"
OPAQUE = b"000000"
"""The mode of a file that is too large to hash, or unreadable, or a repository with changes of its own."""

# Running or merely opening a file leaves these, whether or not the project ignores them.
_LEAVING = re.compile(rb"(?:^|/)(?:__pycache__/|\.pytest_cache/|\.DS_Store$|\.[^/]*\.sw[op]$)")
_NEVER_WALKED = frozenset(
    {".git", ".workspace", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".DS_Store"}
)


@dataclass(frozen=True, slots=True)
class Listing:
    """Tracked and untracked files, ignored ones left out, with paths from the directory listed."""

    entries: list[bytes]
    """`<mode> <object id> 0<tab><path>`, sorted by path, as `git ls-files --stage` prints them."""
    edited: frozenset[bytes]
    """The paths that were hashed from disk, so git may not hold their content."""
    untracked: frozenset[bytes]
    in_git: bool
    left_out: frozenset[bytes] = frozenset()
    """Tracked paths that are not on disk although git sees no deletion, as in a sparse checkout."""

    @property
    def algorithm(self) -> str:
        return _algorithm(self.entries)


def list_files(directory: Path, leave_out: Iterable[Path] = (), only: Sequence[Path] = ()) -> Listing:
    """List `directory`, without the directories in `leave_out`. Outside git every file is untracked.

    With `only`, it lists just what git sees of those paths.
    """
    skipped = {str(path) for path in leave_out}
    repository = find_repository(directory)
    entries: list[bytes] = []
    edited: set[bytes] = set()
    untracked: set[bytes] = set()
    hidden: set[bytes] = set()
    if repository:
        paths = [f":(literal){os.path.relpath(path, directory)}" for path in only]
        inner = [os.path.relpath(path, directory) for path in skipped if path.startswith(f"{directory}/")]
        paths += [f":(exclude,literal){path}" for path in inner] if only else ["."]
        entries, hidden, edited, untracked = _ask_git(directory, repository.prefix, paths)
    # An enclosing repository that ignores the whole project sees nothing of it.
    in_git = bool(entries or untracked)
    if not (in_git or only):
        untracked = _walk(directory, skipped)
    algorithm = _algorithm(entries)
    prefixes = tuple(os.fsencode(f"{os.path.relpath(path, directory)}/") for path in skipped)
    edited = {path for path in edited | hidden | untracked if not path.startswith(prefixes)}
    for path in sorted(edited):
        entry = entry_on_disk(directory, path, algorithm)
        entries[span_of(entries, path)] = [entry] if entry else []
    for prefix in prefixes:
        del entries[span_under(entries, prefix)]
    left_out = frozenset(path for path in hidden if not entries[span_of(entries, path)])
    return Listing(entries, frozenset(edited), frozenset(untracked & edited), in_git, left_out)


def path_of(entry: bytes) -> bytes:
    return entry.partition(b"\t")[2]


def span_of(entries: list[bytes], path: bytes) -> slice:
    """Where the entry of `path` is, or would go."""
    return _span(entries, path, path + b"\0")


def span_under(entries: list[bytes], prefix: bytes) -> slice:
    """Where the entries under `prefix`, which ends in a slash, are."""
    return _span(entries, prefix, prefix[:-1] + b"0")  # "0" follows "/"


def _algorithm(entries: list[bytes]) -> str:
    return "sha256" if entries and entries[0].index(b"\t") > 64 else "sha1"


def _span(entries: list[bytes], first: bytes, beyond: bytes) -> slice:
    return slice(bisect_left(entries, first, key=path_of), bisect_left(entries, beyond, key=path_of))


def _ask_git(
    directory: Path, prefix: str, paths: list[str]
) -> tuple[list[bytes], set[bytes], set[bytes], set[bytes]]:
    """The index's entries; and the paths that git overlooks, that it sees as edited, and that are untracked."""
    git = ["git", "--no-optional-locks"]
    status = [*git, "status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=none"]
    pipe = subprocess.PIPE
    with process.start([*status, "--", *paths], cwd=directory, stdout=pipe, stderr=pipe) as asking:
        # Reading the index takes a fraction of the time of `git status`, so it happens meanwhile.
        index = process.run([*git, "ls-files", "--stage", "-v", "-z", "--", *paths], cwd=directory)
        entries, hidden = _read_index(index.stdout)
        changes, complaint = asking.communicate()
    if asking.returncode or index.returncode:
        message = (
            f"git cannot list {directory}: {(complaint or index.stderr).decode(errors='replace').strip()}"
        )
        raise SealError("environment", message, "Put right what git reports, then try again.")
    edited: set[bytes] = set()
    untracked: set[bytes] = set()
    for change in changes.split(b"\0")[:-1]:
        path = change[3 + len(os.fsencode(prefix)) :].rstrip(b"/")
        if change.startswith(b"??"):
            untracked.update([] if _LEAVING.search(path) else [path])
        elif change[1:2] != b" ":
            edited.add(path)
    return entries, hidden, edited, untracked


def _read_index(output: bytes) -> tuple[list[bytes], set[bytes]]:
    """The index's entries, and the paths that git was told not to look at (`--assume-unchanged`)."""
    # Stripping the usual tag in one pass is what keeps 50,000 files near the cost of `git status`.
    plain = (b"\0" + output).replace(b"\0H ", b"\0")
    entries = plain.split(b"\0")[1:-1]
    if len(output) + 1 - len(plain) == 2 * len(entries):
        return entries, set()
    hidden = {path_of(entry) for entry in entries if entry[1:2] == b" "}
    return [entry[2:] if entry[1:2] == b" " else entry for entry in entries], hidden


def _walk(directory: Path, skipped: set[str]) -> set[bytes]:
    paths: set[bytes] = set()
    for parent, directories, files in os.walk(directory):
        directories[:] = [d for d in directories if d not in _NEVER_WALKED and f"{parent}/{d}" not in skipped]
        # A link to a directory is a file here, as it is to git.
        files += [name for name in directories if os.path.islink(f"{parent}/{name}")]
        lead = f"{parent}/"[len(str(directory)) + 1 :]
        paths.update(os.fsencode(lead + name) for name in files if name not in _NEVER_WALKED)
    return paths


def entry_on_disk(directory: Path, path: bytes, algorithm: str) -> bytes | None:
    location = directory / os.fsdecode(path)
    try:
        facts = location.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    mode, content = OPAQUE, f"{facts.st_size} {facts.st_mtime_ns}".encode()
    if stat.S_ISLNK(facts.st_mode):
        mode, content = LINK, os.fsencode(os.readlink(location))
    elif stat.S_ISDIR(facts.st_mode):
        if not (location / ".git").exists():
            return None
        content = b"\0".join(list_files(location).entries)
    elif stat.S_ISREG(facts.st_mode) and facts.st_size <= MAX_HASHED_BYTES and os.access(location, os.R_OK):
        mode, content = b"100755" if facts.st_mode & stat.S_IXUSR else b"100644", location.read_bytes()
    identity = hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return b"%b %b 0\t%b" % (mode, identity.hexdigest().encode(), path)
