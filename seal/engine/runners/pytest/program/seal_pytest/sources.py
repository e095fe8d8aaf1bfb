"""Checks that an outcome's source holds and pytest would never make: uncollected tests, hollow asserts."""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import pytest

from .reporting import Problem

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TEST_FILE = re.compile(r"test_.*|.*_test")
_NO_TEST = re.compile(r"fixture|property|setter|overload|abstract")


def unmade_checks(root: Path, name: str, items: list[pytest.Item]) -> Iterator[Problem]:
    own = _python_files(root / name)
    collected = {spelling for item in items for spelling in _spellings(item)}
    for file in own:
        if _TEST_FILE.fullmatch(file.stem):
            for test, line, why in _never_run(_parse(file), "", file, collected):
                place = file.relative_to(root)
                yield Problem(f"{place}::{test}", False, f"{test} {why} ({place}:{line})")
    for file in _reached(root, name, own):
        for line in _hollow_asserts(file):
            reason = (
                f"An assert of a tuple is always true: remove the brackets ({file.relative_to(root)}:{line})"
            )
            yield Problem(name, False, reason)


def _spellings(item: pytest.Item) -> Iterator[tuple[Path | None, str]]:
    """Each `def` that a test may stand for. A class may be inherited from any file."""
    if isinstance(item, pytest.Function):
        for name in {item.originalname, *_unnumbered(item.originalname)}:
            yield item.path, name if item.cls is None else ""
            yield from ((None, f"{base.__qualname__}.{name}") for base in getattr(item.cls, "__mro__", ()))
        yield item.path, getattr(item.function, "__qualname__", "")


def _unnumbered(name: str) -> list[str]:
    """ddt and parameterized replace a test with numbered copies."""
    return [name[: number.start()] for number in re.finditer(r"_\d", name)]


def _never_run(
    parent: ast.AST, prefix: str, file: Path, collected: set[tuple[Path | None, str]]
) -> Iterator[tuple[str, int, str]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef):
            if "test" in node.name.lower() or any(isinstance(inner, ast.Assert) for inner in ast.walk(node)):
                hidden = _is_redefined(node, parent)
                yield from _never_run(node, f"{prefix}{node.name}.", file, set() if hidden else collected)
        elif not isinstance(node, _FUNCTIONS):
            yield from _never_run(node, prefix, file, collected)
        elif _is_test(node):
            test = prefix + node.name
            if _is_redefined(node, parent):
                yield test, node.lineno, "never ran: a later one has the same name"
            elif not {(file, test), (None, test)} & collected:
                yield test, node.lineno, "was not collected"
            used = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
            for inner in (inner for inner in node.body if isinstance(inner, _FUNCTIONS)):
                if _is_test(inner) and not inner.decorator_list and inner.name not in used:
                    yield inner.name, inner.lineno, f"never ran: it is indented inside {test}"


def _is_test(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    decorators = (getattr(decorator, "func", decorator) for decorator in function.decorator_list)
    return function.name.startswith("test") and not any(_NO_TEST.search(ast.unparse(d)) for d in decorators)


def _is_redefined(node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, parent: ast.AST) -> bool:
    body = getattr(parent, "body", [])
    later = body[body.index(node) + 1 :] if node in body else []
    return any(getattr(other, "name", None) == node.name for other in later)


def _reached(root: Path, name: str, own: list[Path]) -> list[Path]:
    """The outcome's files, the conftest.py above them, and each helper that one of those names."""
    above = (folder / "conftest.py" for folder in (root, (root / name).parent))
    reached = [*own, *filter(Path.is_file, above)]
    helpers = _python_files(root / "helpers")
    for file in reached:
        words = set(re.findall(r"\w+", file.read_text("utf-8", "replace")))
        reached += [
            helper
            for helper in helpers
            if helper not in reached
            and (helper.parent.name if helper.stem == "__init__" else helper.stem) in words
        ]
    return reached


@functools.cache
def _hollow_asserts(file: Path) -> list[int]:
    asserts = (node for node in ast.walk(_parse(file)) if isinstance(node, ast.Assert))
    return [node.lineno for node in asserts if isinstance(node.test, ast.Tuple) and node.test.elts]


def _python_files(directory: Path) -> list[Path]:
    return sorted(filter(Path.is_file, directory.rglob("[!.]*.py")))


@functools.cache
def _parse(file: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        # If anything imports it, that is a failure already.
        return ast.Module([], [])
