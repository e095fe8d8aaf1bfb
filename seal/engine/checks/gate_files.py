"""The files, beside the outcome tree's own, that decide what the gate runs and what it makes of the result."""

import ast
import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from seal.common.errors import SealError
from seal.engine.checks.named_files import NamedFiles
from seal.engine.credentials.config import CONFIG_NAME as CREDENTIALS_CONFIG
from seal.engine.git import pipelines
from seal.engine.git.codeowners import LOCATIONS, directory_pattern, read_codeowners
from seal.engine.git.codeowners_globs import Progress
from seal.engine.git.codeowners_syntax import github_rules
from seal.engine.git.placement import place
from seal.engine.project import TREE_CONFIG, Project
from seal.engine.runners import TYPES, type_named
from seal.engine.runners.base import RunnerType
from seal.engine.tilt.tiltfiles import LOADING, TILTFILE, Call, calls_in, literals, read_tiltfiles
from seal.engine.tree.model import read_tree
from seal.engine.tree.touched import Touched

OWNERS = "a CODEOWNERS file"
_JOB = "part of the CI job"
_TILTFILE = "a Tiltfile"

_PIPELINE = {"GitHub": (".github/workflows/",), "GitLab": (pipelines.GITLAB_FILE, ".gitlab/")}
_COMMAND_ARGUMENTS = {
    "local": (0, "command"),
    "local_resource": (1, "cmd"),
    "custom_build": (1, "command"),
    "k8s_custom_deploy": (1, "apply_cmd"),
}
_BY_KEYWORD_ONLY = 99
_RESET_ARGUMENTS = {"seal_reset": (1, "script"), "seal_service": (_BY_KEYWORD_ONLY, "reset")}


@dataclass(frozen=True, slots=True)
class GateFile:
    """`pattern` owns it in CODEOWNERS. Where that covers more than one file, `path` is an example.

    Both start at the repository's top. A `private` file may hold secrets, so its text is never shown.
    """

    role: str
    path: str
    pattern: str
    private: bool = False


def gate_files(project: Project, tiltfiles: Sequence[str] = ()) -> list[GateFile]:
    """Those that are there, and those that would count if they were added, as `tiltfiles` may be."""
    return _Search(project, None, ()).found(tiltfiles)


def changed_gate_files(project: Project, touched: Touched) -> dict[str, GateFile]:
    """Each changed path that steers the gate now, or did at the base."""
    changed = touched.everywhere()
    files = _Search(project, touched, changed).found() if changed else []
    start = Progress.start([github_rules(file.pattern)[0].pattern for file in files])
    return {path: files[matched[0]] for path in changed if (matched := start.follow(path).matched)}


class _Search:
    """Reads a changed file in both its versions, so that dropping a reference hides nothing."""

    def __init__(self, project: Project, touched: Touched | None, changed: Sequence[str]) -> None:
        self._project, self._touched, self._changed = project, touched, set(changed)
        self._owners = read_codeowners(project.root)
        self._top = self._owners.top
        self._root = place(self._top, project.root).prefix or ""
        self._texts = cache(self._read)
        self._named = NamedFiles(self._top, self._texts)

    def found(self, tiltfiles: Sequence[str] = ()) -> list[GateFile]:
        every = (
            *(*self._codeowners(), *self._job(), *self._tilt(tiltfiles)),
            *(*self._providers(), *self._attributes(), *self._frameworks()),
        )
        files = (file for file in every if not file.path.startswith(("../", "/")))
        return list(dict.fromkeys(linked for file in files for linked in self._through_links(file)))

    def _codeowners(self) -> Iterator[GateFile]:
        anywhere = {path for paths in LOCATIONS.values() for path in paths}
        for path in (*self._owners.own_places, *sorted(anywhere & self._changed)):
            yield _file(OWNERS, path)

    def _job(self) -> Iterator[GateFile]:
        # Any workflow can report a check of the required name.
        yield from (_file(_JOB, path) for path in _PIPELINE[self._owners.platform])
        changed = sorted(filter(pipelines.is_pipeline_file, self._changed))
        included = pipelines.gitlab_files(self._top, self._texts)
        yield from (_file(_JOB, path) for path in (*changed, *included[1:]))
        for path in dict.fromkeys((*pipelines.pipeline_files(self._top), *changed, *included)):
            for text in self._texts(path):
                yield from (_file(_JOB, each) for each in self._parts_of_the_job(path, text))

    def _parts_of_the_job(self, file: str, text: str) -> Iterator[str]:
        """If a job in `file` runs the gate: the file, and that job's local actions and scripts."""
        for lines in pipelines.jobs(text):
            local = (os.path.normpath(line) for line in lines if line.startswith("./"))
            actions = {
                path: self._texts(f"{path}/action.yml") + self._texts(f"{path}/action.yaml") for path in local
            }
            lines += [text for texts in actions.values() for text in texts]
            scripts = self._named.scripts(lines, ["", self._root])
            lines += [text for script in scripts for text in self._texts(script)]
            if any(map(pipelines.RUNS_THE_GATE.search, lines)):
                yield from (
                    file,
                    *scripts,
                    *(f"{path}/" for path, texts in actions.items() if texts and path != "."),
                )

    def _tilt(self, more: Sequence[str]) -> Iterator[GateFile]:
        config = self._from_top(self._project.outcomes_dir / TREE_CONFIG)
        named = {str(version.get("tiltfile", TILTFILE)) for version in self._json(config)}
        if len(named) > 1:
            yield _file("it names the main Tiltfile", config)
        mains = [self._from_top(self._project.tiltfile), *map(self._from_top, sorted(named))]
        loaded_now = map(self._from_top, (*read_tiltfiles(self._project).files, *more))
        files = list(dict.fromkeys((*mains, *loaded_now)))
        yield self._anywhere(_TILTFILE, self._root + TILTFILE, TILTFILE)
        for main in mains:
            flags = os.path.join(os.path.dirname(main), "tilt_config.json")
            yield self._anywhere("Tilt's saved flags", flags, "tilt_config.json")
        for file in files:
            yield self._anywhere(_TILTFILE, file, TILTFILE)
            for text in self._texts(file):
                for call in _calls(text, file):
                    loaded = call.name in LOADING and call.word(0, "path")
                    if loaded and "://" not in loaded and call.from_root(loaded) not in files:
                        files.append(call.from_root(loaded))
                    yield from self._used_by(call, text)

    def _used_by(self, call: Call, tiltfile: str) -> Iterator[GateFile]:
        homes = [os.path.dirname(call.file), self._root]
        if call.name in ("read_json", "read_yaml") and (settings := call.word(0, "path")):
            yield _file("settings that a Tiltfile reads", call.from_root(settings), private=True)
        if call.name in _RESET_ARGUMENTS and (given := call.argument(*_RESET_ARGUMENTS[call.name])):
            paths = self._named.files(_command(given), homes)
            if not paths and literals(given) is None:
                # It is computed, from names that stand elsewhere in the file.
                paths = self._named.scripts([tiltfile], homes)
            yield from (_file("part of a reset", path) for path in paths)
        if call.name in _COMMAND_ARGUMENTS and (given := call.argument(*_COMMAND_ARGUMENTS[call.name])):
            homes += [call.from_root(call.word(_BY_KEYWORD_ONLY, "dir") or ".")]
            for path in self._named.scripts(_command(given), homes):
                yield _file("a script that a Tiltfile runs", path)

    def _providers(self) -> Iterator[GateFile]:
        config = self._root + CREDENTIALS_CONFIG
        yield _file("the credentials config", config)
        for providers in (version.get("provider") for version in self._json(config)):
            for provider in providers if isinstance(providers, list) else ():
                call = [provider.get("cli"), provider.get("command")] if isinstance(provider, dict) else []
                for path in self._named.files(pipelines.strings(call), [self._root]):
                    # What is no program may be the store itself.
                    yield _file(
                        "part of a credentials provider", path, private=not self._named.is_program(path)
                    )

    def _attributes(self) -> Iterator[GateFile]:
        role, name = "it sets how git checks files out", ".gitattributes"
        for directory in self._above_the_groups():
            yield self._anywhere(role, directory + name, name)
        yield self._anywhere(role, self._root + name, name)

    def _frameworks(self) -> Iterator[GateFile]:
        for framework in self._frameworks_in_use():
            for directory in self._above_the_groups():
                for name in framework.outer_configs:
                    path, pattern = directory + name.replace("*", "ts"), _directory(directory) + name
                    yield GateFile(
                        f"a config that {framework.name} may read", path, pattern, name == ".npmrc"
                    )

    def _frameworks_in_use(self) -> list[RunnerType]:
        """By its sources too, since a group's own runner may start a framework."""
        files, types = [], set()
        with contextlib.suppress(SealError):
            tree = read_tree(self._project)
            files = [file for outcome in tree.outcomes.values() for file in outcome.files]
            types = {runner.type for runner in tree.config.runner}
        every = map(type_named, reversed(TYPES))
        return [each for each in every if each in types or any(map(each.sources.search, files))]

    def _above_the_groups(self) -> list[str]:
        """The repository's top, and each directory from there down to the tree's own."""
        parts = PurePosixPath(self._from_top(self._project.outcomes_dir)).parts
        return ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts) + 1)]

    def _anywhere(self, role: str, path: str, name: str) -> GateFile:
        """One pattern serves every file in the project that is called `name`."""
        if os.path.basename(path) == name and path.startswith(self._root):
            return GateFile(role, path, f"{_directory(self._root)}**/{name}")
        return _file(role, path)

    def _through_links(self, file: GateFile) -> Iterator[GateFile]:
        yield file
        placement = place(self._top, self._top / file.path)
        for path in placement.paths if placement.pointers else ():
            if path not in (file.path, "."):
                yield _file(file.role, path, private=file.private)

    def _from_top(self, path: str | os.PathLike[str]) -> str:
        return os.path.relpath(self._project.root / path, self._top)

    def _json(self, path: str) -> Iterator[dict[str, Any]]:
        """Read loosely: a fault in one field must not hide what another names."""
        for text in self._texts(path):
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(version := json.loads(text), dict):
                    yield version

    def _read(self, path: str) -> list[str]:
        earlier = self._touched.text_at_base(path) if self._touched and path in self._changed else None
        return [*pipelines.on_disk(self._top)(path), *([] if earlier is None else [earlier])]


def _file(role: str, path: str, *, private: bool = False) -> GateFile:
    """A path that ends in `/` stands for everything below it."""
    return GateFile(role, f"{path}seal.yml" if path.endswith("/") else path, directory_pattern(path), private)


def _directory(prefix: str) -> str:
    return directory_pattern(prefix) if prefix else "/"


def _calls(text: str, file: str) -> list[Call]:
    with contextlib.suppress(SealError):
        return calls_in(text, file)
    return []


def _command(node: ast.expr) -> list[str]:
    """The strings in an argument, as one line; and the first alone, which may be a path with spaces."""
    values = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
    words = [value for value in values if isinstance(value, str)]
    return [*words[:1], " ".join(f'"{word}"' for word in words)]
