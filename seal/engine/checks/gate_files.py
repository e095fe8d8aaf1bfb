"""The files, beside the outcome tree's own, that decide what the gate runs and what it makes of the result."""

import ast
import contextlib
import json
import os
import re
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
from seal.engine.git.sources import own_directories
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
# Also as `$(SEAL) ci`, or as a list of arguments.
_RUNS_SEAL = re.compile(r"(?i)\bseal[^\w/.]+(?:ci|outcomes|mcp|check)\b")
_PYTHON_MODULE = re.compile(r"(?i:python)\S{0,20}\s+(?:-\w+\s+){0,5}-m\s*(\w+)")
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
            *(*self._providers(), *self._attributes(), *self._frameworks(), *self._local_runners()),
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
            beside = [text for file in included for text in self._texts(file)] if path in included else []
            for text in self._texts(path):
                yield from self._parts_of_the_job(path, pipelines.jobs(text, beside))

    def _parts_of_the_job(self, file: str, jobs: list[list[str]]) -> Iterator[GateFile]:
        """If a job in `file` runs Seal: the file, that job's local actions, and each file that they name."""
        for lines in jobs:
            actions: list[str] = []
            for path in (os.path.normpath(line) for line in lines if line.startswith("./")):
                texts = self._texts(f"{path}/action.yml") + self._texts(f"{path}/action.yaml")
                if texts and path not in actions:
                    actions.append(path)
                    lines += [line for each in texts for line in pipelines.strings(pipelines.settings(each))]
            named, run = self._named.follow(lines, ["", self._root])
            if _RUNS_SEAL.search(run):
                yield _file(_JOB, file)
                yield from (_file(_JOB, f"{path}/" if path != "." else "action.yml") for path in actions)
                yield from self._outside_the_tree(_JOB, named)

    def _local_runners(self) -> Iterator[GateFile]:
        """A group's own `run` starts in the project's root, where it can reach any file."""
        with contextlib.suppress(SealError):
            tree = read_tree(self._project)
            for runner in tree.config.runner:
                group = tree.groups.get(runner.name)
                if group and runner.type.entry_point and not runner.type.in_cluster:
                    home = self._from_top(group.directory)
                    start = [f"{home}/{runner.type.entry_point}", *runner.runner_args]
                    named, run = self._named.follow(start, ["", self._root, home])
                    yield from self._outside_the_tree(f"part of the runner of {group.name}", named)
                    files = [f"{home}/{file}" for file in group.shared_files]
                    files += [f"{home}/{o.name}/{file}" for o in group.outcomes for file in o.files]
                    # Only as they will run: asking git for each edited test's earlier text would take long.
                    on_disk = pipelines.on_disk(self._top)
                    yield from self._shadows([run, *(text for file in files for text in on_disk(file))])

    def _shadows(self, texts: Sequence[str]) -> Iterator[GateFile]:
        """`python -m` looks in the working directory first, for its module and for all that this imports."""
        role = "Python may import it in place of a test framework"
        modules = sorted({module for text in texts for module in _PYTHON_MODULE.findall(text)})
        for module in (self._root + name for name in modules):
            # One that the project has is the application.
            if not any(self._was_there(module + end) for end in (".py", "/__init__.py", "/__main__.py")):
                yield from (_file(role, f"{module}.py"), _file(role, f"{module}/"))
        at_the_root = re.compile(rf"{re.escape(self._root)}\w+(?:/__init__)?\.(?:pyc?|so)")
        for path in sorted(filter(at_the_root.fullmatch, self._changed)) if modules else ():
            if not self._was_there(path):
                yield _file(role, path)

    def _was_there(self, path: str) -> bool:
        if self._touched and path in self._changed:
            return self._touched.text_at_base(path) is not None
        return os.path.exists(self._top / path)

    def _outside_the_tree(self, role: str, paths: Sequence[str]) -> Iterator[GateFile]:
        """Without what Seal writes, which a job may name to upload it."""
        own = (self._project.outcomes_dir, *own_directories(self._project))
        for path in paths:
            if not any(map((self._top / path).is_relative_to, own)):
                yield _file(role, path, private=self._named.may_hold_secrets(path))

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
