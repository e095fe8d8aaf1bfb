"""Edits that may change what a session deploys or serves, and that Tilt has no watch for.

A command can read any file. So after an edit, whatever a command made is made again.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from seal.engine.git.repo import find_repository, split_paths
from seal.engine.project import Project
from seal.engine.tilt.compose import bound_paths
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.state import TILTFILE, Resource
from seal.engine.tilt.tiltfiles import EXTENSION, Call, read_tiltfiles
from seal.engine.tilt.watched_files import Edit

_ANY_FILE = ("/",)
# These read only what they are given, which Tilt watches.
_KNOWN_EXTENSIONS = (
    EXTENSION,
    "ext://helm_resource",
    "ext://namespace",
    "ext://restart_process",
    "ext://uibutton",
)
# A `serve_cmd` that runs one of these serves none of the project's code.
_TUNNELS_AND_STORES = ("kubectl", "docker", "ssh", "socat", "ngrok", "cloudflared", "stripe", "tail", "sleep")
# Of the files that git ignores, these may be someone's own settings. The rest are what programs leave.
_SETTINGS = (".yaml", ".yml", ".json", ".toml", ".ini", ".conf", ".properties", ".env", ".local")
_NEVER_SOURCE = {".git", ".workspace", ".venv", "node_modules", "__pycache__"}


class UnwatchedEdits:
    """The files are looked at once, when first asked about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_paths: dict[tuple[str, ...], Edit | None] = {}

    def latest(self, resource: Resource) -> Edit | None:
        """The last edit to any file that `resource` may have read unwatched."""
        paths = tuple(os.path.realpath(path) for path in self._inputs(resource))
        if paths and paths not in self._by_paths:
            folders = tuple(f"{path.rstrip('/')}/" for path in paths)
            edits = (edit for edit in self._edits if f"{edit.path}/".startswith(folders))
            self._by_paths[paths] = max(edits, key=lambda edit: edit.time, default=None)
        return self._by_paths.get(paths)

    def _inputs(self, resource: Resource) -> Sequence[str]:
        if resource.name == TILTFILE:
            return _ANY_FILE if self._tiltfile_runs_commands else ()
        if resource.name.startswith(OWN_PREFIX):
            return ()
        if resource.by_command:
            return _inputs_of_deploy(resource.apply["applyCmd"])
        if resource.server:
            words = " ".join(resource.server.command).removeprefix("sh -c ").removeprefix("exec ").split()
            alone = words and not re.search(r"[;&|\n]", " ".join(resource.server.command))
            return () if alone and os.path.basename(words[0]) in _TUNNELS_AND_STORES else _ANY_FILE
        return [path for container in resource.containers for path in bound_paths(container)]

    @cached_property
    def _tiltfile_runs_commands(self) -> bool:
        tiltfiles = read_tiltfiles(self._project)
        return bool(tiltfiles.fault) or any(map(_may_read_unwatched, tiltfiles.calls))

    @cached_property
    def _edits(self) -> list[Edit]:
        project = self._project
        left_out = tuple(
            f"{path}/" for path in (project.outcomes_dir, project.results_dir, project.workspace)
        )
        files = [path for path in _files(project.root) if not path.startswith(left_out)]
        edits = []
        for path in files:
            with contextlib.suppress(OSError):
                edits.append(Edit(path, os.stat(path).st_ctime, certain=True))
        # A deleted file leaves only its directory's time behind.
        for path in {os.path.dirname(path) for path in files}:
            with contextlib.suppress(OSError):
                edits.append(Edit(path, os.stat(path).st_mtime, certain=False))
        return edits


def _may_read_unwatched(call: Call) -> bool:
    first = call.word(0, "")
    if call.name == "local":
        return first != "seal extension-url"
    if call.name in ("load", "load_dynamic", "include"):
        return first is None or (first.startswith("ext://") and first not in _KNOWN_EXTENSIONS)
    return call.name in ("kustomize", "listdir", "os.path.exists")


def _inputs_of_deploy(command: dict[str, list[str]]) -> Sequence[str]:
    """`helm_resource` reads its chart and the files among its flags. Any other command may read anything."""
    variables = dict(variable.partition("=")[::2] for variable in command.get("env") or ())
    if not {"CHART", "RELEASE_NAME"} <= variables.keys() or any("DEPENDENCY" in name for name in variables):
        return _ANY_FILE
    words = [variables["CHART"], *(word.rpartition("=")[2] for word in command["args"][2:])]
    paths = (
        os.path.join(str(command.get("dir")), part) for word in words for part in word.split(",") if part
    )
    return [path for path in paths if os.path.exists(path)]


def _files(root: Path) -> Iterator[str]:
    repository = find_repository(root)
    if repository is None:
        for parent, directories, names in os.walk(root):
            directories[:] = [name for name in directories if name not in _NEVER_SOURCE]
            yield from (f"{parent}/{name}" for name in names)
        return
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    sources = split_paths(
        repository.output("ls-files", "-z", "--recurse-submodules") + repository.output(*listing)
    )
    ignored = split_paths(repository.output(*listing, "--ignored", "--directory"))
    kept = (
        path for path in sources if _NEVER_SOURCE.isdisjoint(path.split("/")) and not path.endswith(".log")
    )
    yield from (
        f"{repository.top}/{path}" for path in (*kept, *(p for p in ignored if p.endswith(_SETTINGS)))
    )
