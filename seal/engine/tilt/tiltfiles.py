"""What a project's Tiltfiles say, read and never run: running one could change files or fetch a secret."""

import ast
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from seal.engine.errors import SealError
from seal.engine.project import Project
from seal.engine.text import read_text

TILTFILE = "Tiltfile"
EXTENSION = "ext://seal"


@dataclass(frozen=True, slots=True)
class Call:
    """`file` is from the project root. `statement` is the top-level one that the call is part of."""

    name: str
    file: str
    node: ast.Call
    statement: ast.stmt
    stands_alone: bool
    """Whether its lines can be taken out without taking anything else."""

    @property
    def lines(self) -> tuple[int, int]:
        """The statement's first line, and how many it has."""
        first = self.statement.lineno
        return first, (self.statement.end_lineno or first) - first + 1

    def argument(self, position: int, keyword: str) -> ast.expr | None:
        named = next((each.value for each in self.node.keywords if each.arg == keyword), None)
        return named or next(iter(self.node.args[position:]), None)

    def word(self, position: int, keyword: str) -> str | None:
        """An argument that is one string, written out."""
        words = literals(self.argument(position, keyword))
        return words[0] if words and len(words) == 1 else None

    def from_root(self, path: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self.file), path))


@dataclass(frozen=True, slots=True)
class Tiltfiles:
    files: tuple[str, ...]
    calls: tuple[Call, ...]
    fault: str | None
    """Why one of them could not be read."""

    def named(self, *names: str) -> list[Call]:
        return [call for call in self.calls if call.name in names]

    def images(self) -> dict[str, str]:
        """The build context of each image that is built, from the project root."""
        found = {}
        for call in self.named("docker_build", "docker_build_with_restart", "seal_service"):
            if name := call.word(0, "service_name" if call.name == "seal_service" else "ref"):
                found[name] = call.from_root(call.word(1, "context") or ".")
        return found


def read_tiltfiles(project: Project) -> Tiltfiles:
    """The main Tiltfile, and all that it includes or loads from the checkout."""
    root = project.root
    files = [project.relative(project.tiltfile)] if project.uses_tilt else []
    calls: list[Call] = []
    fault = None
    for file in files:
        try:
            own = calls_in(read_text(root / file, file), file)
        except SealError as error:
            fault = fault or error.message
            continue
        calls += own
        files += [path for path in dict.fromkeys(_reached(root, own)) if path not in files]
    return Tiltfiles(tuple(files), tuple(calls), fault)


def calls_in(text: str, file: str) -> list[Call]:
    """Starlark's grammar is a part of Python's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = f"{file}:{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else file
        message = f"{place} does not parse: {getattr(error, 'msg', 'it is not Starlark')}."
        raise SealError("config", message, f"Correct {file}.") from None
    shared = {after.lineno for before, after in pairwise(module.body) if before.end_lineno == after.lineno}
    calls: list[Call] = []
    for statement in module.body:
        alone = isinstance(statement, ast.Expr) and shared.isdisjoint(
            (statement.lineno, statement.end_lineno)
        )
        nodes = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
        whole = getattr(statement, "value", None)
        calls += [Call(_dotted(node.func), file, node, statement, alone and node is whole) for node in nodes]
    return calls


def literals(node: ast.expr | None) -> list[str] | None:
    """The strings of an argument that is one, or a list of them. None if it is computed."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    words = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    return words if len(words) == len(items) else None


def deployed_paths(call: Call) -> list[str] | None:
    """The files, or the kustomization's directory, that a `k8s_yaml` deploys. None if it is computed."""
    given = call.argument(0, "paths")
    if isinstance(given, ast.Call) and _dotted(given.func) == "kustomize" and len(given.args) == 1:
        given = None if given.keywords else given.args[0]
    paths = literals(given)
    return None if paths is None else [call.from_root(path) for path in paths]


def _reached(root: Path, calls: list[Call]) -> Iterator[str]:
    for call in calls:
        if call.name not in ("include", "load", "load_dynamic"):
            continue
        if (path := call.word(0, "path")) is None:
            # A computed path is, in practice, a loop over the services.
            for home in ("services", "third-party"):
                yield from sorted(str(file.relative_to(root)) for file in root.glob(f"{home}/*/{TILTFILE}"))
        elif os.path.isfile(root / call.from_root(path)):
            yield call.from_root(path)


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
