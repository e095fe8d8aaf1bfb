"""What a project's Tiltfiles say, read and never run: running one could change files or fetch a secret."""

import ast
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.project import Project

TILTFILE = "Tiltfile"
EXTENSION = "ext://seal"
SELECT, REGISTER = "select_k8s_overlay", "register_outcome_runner"
# The position of an argument that people only ever give by its keyword.
BY_KEYWORD = 99
LOADING = ("include", "load", "load_dynamic")

DEPLOYING = (
    "k8s_yaml",
    "k8s_custom_deploy",
    "helm_resource",
    "helm_remote",
    "docker_compose",
    "local_resource",
)
_OF_A_CLUSTER = ("k8s_", "helm", "kustomize", "deployment_", "namespace_", SELECT)


@dataclass(frozen=True, slots=True)
class Call:
    """`file` is from the project root. `statement` is the top-level one that the call is part of."""

    name: str
    file: str
    node: ast.Call
    statement: ast.stmt
    entry: ast.stmt
    """The statement of the main Tiltfile through which the call is reached."""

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

    @property
    def deploys_by_itself(self) -> bool:
        """Whether they show a way of deploying other than Seal's overlay. What they load unseen may be one."""
        loaded = ((call, call.word(0, "path")) for call in self.named(*LOADING))
        unseen = any(
            not path or (path != EXTENSION and call.from_root(path) not in self.files)
            for call, path in loaded
        )
        return unseen or bool(self.named(*DEPLOYING, "v1alpha1.kubernetes_apply"))

    @property
    def needs_a_cluster(self) -> bool:
        """False only if all that they show runs on this machine."""
        serving = any(call.argument(BY_KEYWORD, "serve_cmd") for call in self.named("local_resource"))
        if not serving and not self.named("docker_compose"):
            return True
        return any(call.name.startswith(_OF_A_CLUSTER) and call.name != "k8s_context" for call in self.calls)


def read_tiltfiles(project: Project) -> Tiltfiles:
    """The main Tiltfile, and all that it includes or loads from the checkout."""
    root = project.root
    files = [project.relative(project.tiltfile)] if project.uses_tilt else []
    entries: dict[str, ast.stmt] = {}
    calls: list[Call] = []
    fault = None
    for file in files:
        try:
            own = calls_in(read_text(root / file, file), file, entries.get(file))
        except SealError as error:
            fault = fault or error.message
            continue
        calls += own
        for call in own:
            for path in _reached(root, call):
                if path not in files:
                    files.append(path)
                    entries[path] = call.entry
    return Tiltfiles(tuple(files), tuple(calls), fault)


def calls_in(text: str, file: str, entry: ast.stmt | None = None) -> list[Call]:
    """Starlark's grammar is a part of Python's. A function of Seal's keeps its name under an alias."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = f"{file}:{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else file
        message = f"{place} does not parse: {getattr(error, 'msg', 'it is not Starlark')}."
        raise SealError("config", message, f"Correct {file}.") from None
    calls: list[Call] = []
    aliases: dict[str | None, str] = {}
    for statement in module.body:
        for node in ast.walk(statement):
            if isinstance(node, ast.Call):
                name = _dotted(node.func)
                calls.append(call := Call(aliases.get(name, name), file, node, statement, entry or statement))
                if name == "load" and call.word(0, "") == EXTENSION:
                    aliases |= {each.arg: "".join(literals(each.value) or []) for each in node.keywords}
    return calls


def literals(node: ast.expr | None) -> list[str] | None:
    """The strings of an argument that is one, or a list of them. None if it is computed."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    words = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    return words if len(words) == len(items) else None


def _reached(root: Path, call: Call) -> Iterator[str]:
    if call.name not in LOADING:
        return
    if (path := call.word(0, "path")) is None:
        # A computed path is, in practice, a loop over the services.
        for home in ("services", "third-party"):
            yield from sorted(str(file.relative_to(root)) for file in root.glob(f"{home}/*/{TILTFILE}"))
    elif os.path.isfile(root / call.from_root(path)):
        yield call.from_root(path)


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        # What `load_dynamic` gives is a dictionary of functions.
        return "".join(literals(node.slice) or [])
    return node.id if isinstance(node, ast.Name) else ""
