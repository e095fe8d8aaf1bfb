"""Snapshots of a project's files, as trees in a git directory of Seal's own.

A tree names every file. The store holds content only for files that were edited or that changed between two
snapshots, which is all that a diff needs. The user's repository is only ever read.
Content is stored with its secrets masked, under the id of the original: git does not compare the two.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import subprocess
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote_to_bytes

from seal.common import process
from seal.common.errors import SealError
from seal.engine.git.listing import OPAQUE, SUBMODULE, Listing, path_of, span_of
from seal.engine.git.repo import find_repository
from seal.engine.project import Project

MAX_FILE_BYTES = 1024 * 1024
MAX_ROUND_BYTES = 16 * 1024 * 1024

_NAME_ONLY = SUBMODULE
"""Git looks for no content behind a submodule's mode, so it serves for any file whose content is not kept."""
_ABSENT = b"000000"
_BEYOND = b".seal-beyond/"
"""Where a tree names files outside the project's listing, since it can hold no `..`."""
_PATHS_A_COMMAND = 400
_SECRET_ENDINGS = (
    *(".env", ".envrc", ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pip.conf", "pip.ini", ".pypirc"),
    *(
        ".netrc",
        "_netrc",
        ".git-credentials",
        ".pgpass",
        ".my.cnf",
        ".htpasswd",
        ".dockercfg",
        "nuget.config",
    ),
    *(
        ".docker/config.json",
        ".aws/credentials",
        ".gem/credentials",
        ".cargo/credentials.toml",
        ".kube/config",
    ),
    *(".m2/settings.xml", ".key", ".pem", "id_rsa", "id_ecdsa", "id_ed25519"),
)


def holds_secrets(path: str) -> bool:
    """Whether this file is named, and never stored or shown."""
    path = path.lower()
    return path.endswith(_SECRET_ENDINGS) or path.rpartition("/")[2].startswith(".env.")


class Snapshots:
    """Write only with the project's lock held, and with a `mask` that takes the secrets out of content."""

    def __init__(self, project: Project, mask: Callable[[bytes], bytes] = bytes) -> None:
        self._mask = mask
        self._root = project.root
        self._directory = project.workspace / "snapshots"
        self._room = MAX_ROUND_BYTES

    def exists(self, snapshot: str) -> bool:
        return self._holds(snapshot.encode())

    def read_edits(self, listing: Listing, output: frozenset[bytes] = frozenset()) -> dict[bytes, bytes]:
        """The content that only the disk has, by its id. Call it before a test can change the files.

        Of the files in `output` it gives a placeholder: they are where a test's passwords end up.
        """
        contents: dict[bytes, bytes] = {}
        for path in sorted(listing.edited):
            for entry in listing.entries[span_of(listing.entries, path)]:
                mode, identity, _ = entry.split(b" ", 2)
                if mode == OPAQUE or holds_secrets(os.fsdecode(path)):
                    continue
                with contextlib.suppress(OSError):
                    location = os.path.join(os.fsencode(self._root), path)
                    facts = os.lstat(location)
                    if stat.S_ISLNK(facts.st_mode):
                        contents |= _verified(identity, os.readlink(location))
                    elif path in output and facts.st_size:
                        if not self._holds(identity):
                            contents.setdefault(identity, b"(output, which is not kept: %b)\n" % identity[:8])
                    elif stat.S_ISREG(facts.st_mode) and self._make_room(facts.st_size):
                        contents |= _verified(identity, Path(os.fsdecode(location)).read_bytes())
        return contents

    def take(self, listing: Listing, edits: dict[bytes, bytes], beyond: Iterable[bytes] = ()) -> str:
        """Keep the files of `listing`, and the names of the entries in `beyond`, and give the snapshot's id."""
        if not (self._directory / "objects").exists():
            self._directory.mkdir(exist_ok=True)
            self._git("init", "--quiet", "--bare", "--template=", f"--object-format={listing.algorithm}")
        for identity, content in edits.items():
            self._save(identity, content)
        for left_over in ("index", "index.lock"):
            (self._directory / left_over).unlink(missing_ok=True)
        entries = self._with_names_masked([*map(_masked, listing.entries)])
        entries += map(_from_beyond, self._with_names_masked([*beyond]))
        self._git("update-index", "-z", "--index-info", stdin=b"\0".join([*entries, b""]))
        return self._git("write-tree", "--missing-ok").decode().strip()

    def keep_changes(self, before: str, after: str) -> tuple[list[str], list[str]]:
        """Keep what a diff needs. Gives the paths that differ, and those of them that could not be kept."""
        changes = self._changes(before, after)
        needed = {i for sides in changes.values() for mode, i in sides if mode != _NAME_ONLY}
        # A value may have become a secret since the earlier side was stored.
        self.mask_again(Path(self._object(identity)) for identity in needed if self._holds(identity))
        self._copy_in(needed)
        unkept = [
            path for path, sides in changes.items() if not holds_secrets(path) and not self._kept(sides)
        ]
        return list(changes), unkept

    def diff(self, before: str, after: str) -> tuple[bytes, list[str]]:
        """The patch from one snapshot to another, and the changed paths that it leaves out."""
        changes = self._changes(before, after)
        shown = {
            path: None for path, sides in changes.items() if not holds_secrets(path) and self._kept(sides)
        }
        left_out = [path for path in changes if path not in shown]
        # Naming a file that became a directory would name all that is in the directory too.
        below = [path for path in left_out if any(str(p) in shown for p in PurePosixPath(path).parents)]
        excluded = [f":(exclude,literal){path}" for path in below]
        paths = [f":(literal){path}" for path in shown]
        command = ("-c", "core.quotePath=false", "diff-tree", "-r", "--patch", before, after, "--", *excluded)
        starts = range(0, len(paths), _PATHS_A_COMMAND)
        return b"".join(self._git(*command, *paths[n : n + _PATHS_A_COMMAND]) for n in starts), left_out

    def masked_alike(self, before: str, after: str) -> list[str]:
        """The paths in which only a secret changed, so that the patch has nothing on them."""
        return [
            path
            for path, sides in self._changes(before, after).items()
            if len(sides) == 2
            and self._kept(sides)
            and len({(mode, Path(self._object(identity)).read_bytes()) for mode, identity in sides}) == 1
        ]

    def keep_only(self, snapshots: Iterable[str]) -> None:
        """Delete every object that none of `snapshots` needs."""
        trees = "\n".join(filter(self.exists, snapshots)).encode()
        if not trees:
            shutil.rmtree(self._directory, ignore_errors=True)
            return
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin")
        needed = set(self._git(*walk, stdin=trees).decode().split())
        for path in self._directory.glob("objects/??/*"):
            if path.parent.name + path.name not in needed:
                path.unlink()

    def mask_again(self, objects: Iterable[Path] | None = None) -> None:
        """Put what is stored through the mask: by default, all of it."""
        for path in self._directory.glob("objects/??/*") if objects is None else objects:
            with contextlib.suppress(zlib.error):
                header, _, content = zlib.decompress(path.read_bytes()).partition(b"\0")
                if header.startswith(b"blob") and self._mask(content) != content:
                    self._save(os.fsencode(path.parent.name + path.stem), content)

    def _with_names_masked(self, entries: list[bytes]) -> list[bytes]:
        """All in one call, which is far quicker than one each. The mask keeps every line break."""
        names = b"\n".join(map(path_of, entries))
        if (masked := self._mask(names)) == names:
            return entries
        lines = iter(masked.split(b"\n"))
        return [
            entry.removesuffix(path) + b"\n".join(islice(lines, path.count(b"\n") + 1))
            for entry, path in zip(entries, map(path_of, entries), strict=True)
        ]

    def _changes(self, before: str, after: str) -> dict[str, list[tuple[bytes, bytes]]]:
        """For each path that differs, its mode and id on each side that has it."""
        words = self._git("diff-tree", "-r", "-z", before, after).split(b"\0")[:-1]
        changes: dict[str, list[tuple[bytes, bytes]]] = {}
        for facts, path in zip(words[::2], words[1::2], strict=True):
            old_mode, new_mode, old, new, _ = facts[1:].split()
            path = unquote_to_bytes(path[len(_BEYOND) :]) if path.startswith(_BEYOND) else path
            sides = [s for s in ((old_mode, old), (new_mode, new)) if s[0] != _ABSENT]
            changes.setdefault(os.fsdecode(path), []).extend(sides)
        return changes

    def _kept(self, sides: Sequence[tuple[bytes, bytes]]) -> bool:
        return all(mode != _NAME_ONLY and self._holds(identity) for mode, identity in sides)

    def _copy_in(self, identities: set[bytes]) -> None:
        """Copy content from the user's repository, where a rebase and `git gc` could take it away."""
        repository = find_repository(self._root)
        lacking = sorted(identity for identity in identities if not self._holds(identity))
        if not lacking or repository is None:
            return
        offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        found = repository.ask("cat-file", "--batch-check", stdin=b"\n".join(lacking), env=offline).stdout
        blobs = [words for words in map(bytes.split, found.splitlines()) if words[1:2] == [b"blob"]]
        sizes = {identity: int(size) for identity, _, size in blobs if self._make_room(int(size))}
        batch = repository.output("cat-file", "--batch", stdin=b"\n".join(sizes), env=offline)
        end = -1
        for identity, size in sizes.items():
            start = batch.index(b"\n", end + 1) + 1
            end = start + size
            self._save(identity, batch[start:end])

    def _make_room(self, size: int) -> bool:
        fits = size <= min(MAX_FILE_BYTES, self._room)
        self._room -= size if fits else 0
        return fits

    def _save(self, identity: bytes, content: bytes) -> None:
        content = self._mask(content)
        path = Path(self._object(identity))
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(zlib.compress(b"blob %d\0%b" % (len(content), content), 1))
        partial.replace(path)

    def _holds(self, identity: bytes) -> bool:
        return os.path.exists(self._object(identity))

    def _object(self, identity: bytes) -> str:
        return f"{self._directory}/objects/{identity[:2].decode()}/{identity[2:].decode()}"

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        # Inside a git hook, the GIT_ variables point at the user's index and objects.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_DIR": ".", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with process.start(["git", *arguments], cwd=self._directory, env=environment, **pipes) as git:
            output, complaint = git.communicate(stdin)
        if git.returncode:
            message = f"The snapshot store cannot be used: {complaint.decode(errors='replace').strip()}"
            raise SealError("environment", message, f"Delete {self._directory}; it holds only rounds' diffs.")
        return output


def _masked(entry: bytes) -> bytes:
    named_only = entry.startswith(OPAQUE) or holds_secrets(os.fsdecode(path_of(entry)))
    return _NAME_ONLY + entry[len(_NAME_ONLY) :] if named_only else entry


def _from_beyond(entry: bytes) -> bytes:
    facts, _, path = entry[len(_NAME_ONLY) :].partition(b"\t")
    return b"%b%b\t%b%b" % (_NAME_ONLY, facts, _BEYOND, quote(path, safe="").encode())


def _verified(identity: bytes, content: bytes) -> dict[bytes, bytes]:
    """Nothing if the file was edited again after it was listed."""
    data = b"blob %d\0%b" % (len(content), content)
    digest = hashlib.new("sha256" if len(identity) == 64 else "sha1", data, usedforsecurity=False)
    return {identity: content} if digest.hexdigest() == identity.decode() else {}
