"""What is wrong inside a test or a helper: waits on the clock, `test.only`, tests that never run."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from seal.engine.checks.javascript import SOURCE, read_script

_WAIT = re.compile(r"\bwaitForTimeout\b")
_ONLY = re.compile(r"\b(?:test|it|describe)(?:\s*+\.\s*+\w+){0,3}?\s*+\.\s*+only\b")
_DECLARES_TEST = re.compile(r"^test(?:\.describe)?\(", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Fault:
    code: str
    message: str
    line: int | None
    fix: str


def is_source(path: str) -> bool:
    return path.endswith(".py") or SOURCE.search(path) is not None


def source_faults(runner_type: str | None, path: str, source: str) -> Iterator[Fault]:
    if path.endswith(".py"):
        if "sleep" in source or "wait_for_timeout" in source:
            yield from _python_waits(_parse(source), sleeps=runner_type == "pytest")
    elif "waitForTimeout" in source or "only" in source:
        script = read_script(source)
        for line in script.lines_matching(_WAIT):
            fix = "Wait for the state itself, as in `await expect(locator).toBeVisible()` or `expect.poll`."
            yield _clock_wait("waitForTimeout", line, fix)
        for line in script.lines_matching(_ONLY):
            yield Fault("test-only", "`.only` keeps the other tests from running.", line, "Remove `.only`.")


def declares_tests(runner_type: str | None, path: str, source: str) -> bool:
    if runner_type == "playwright" and SOURCE.search(path):
        return bool(read_script(source).lines_matching(_DECLARES_TEST))
    if runner_type == "pytest" and path.endswith(".py") and not path.endswith("conftest.py"):
        functions = (n for n in _parse(source).body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
        return any(function.name.startswith("test_") for function in functions)
    return False


def mcp_faults(source: str) -> Iterator[Fault]:
    import yaml

    try:
        config = yaml.safe_load(source)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"This is not valid YAML: {getattr(error, 'problem', error)}."
        yield Fault("unreadable-file", message, mark.line + 1 if mark else None, "Correct the YAML.")
        return
    if not isinstance(config, dict) or config.get("fail_under") in (None, ""):
        message = "There is no `fail_under`, so nothing says which grade keeps the promise."
        yield Fault(
            "no-fail-under", message, None, "Add the lowest grade that passes, as in `fail_under: B`."
        )


def _clock_wait(call: str, line: int, fix: str) -> Fault:
    return Fault("clock-wait", f"`{call}` waits on the clock, so a slow run turns red.", line, fix)


def _parse(source: str) -> ast.Module:
    # The runner's Python may be newer than Seal's, so a syntax error is left for the run to report.
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _python_waits(module: ast.Module, *, sleeps: bool) -> list[Fault]:
    names = _names_of_sleep(module) if sleeps else set()
    fix = "Poll for the state in a loop that ends when it holds, or at a deadline."
    faults = []
    pending: list[tuple[ast.AST, bool]] = [(module, False)]
    while pending:
        node, polling = pending.pop()
        if isinstance(node, ast.Call):
            called = _dotted(node.func)
            if called.endswith(".wait_for_timeout"):
                faults.append(_clock_wait("wait_for_timeout", node.lineno, fix))
            elif called in names and not polling:
                faults.append(_clock_wait("time.sleep", node.lineno, fix))
        repeated = node.body if isinstance(node, ast.While | ast.For | ast.AsyncFor) and _polls(node) else []
        inherited = polling and not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        pending += [(child, inherited or child in repeated) for child in ast.iter_child_nodes(node)]
    return sorted(faults, key=lambda fault: fault.line or 0)


def _names_of_sleep(module: ast.Module) -> set[str]:
    names = {"time.sleep"}
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            names |= {
                f"{alias.asname}.sleep" for alias in node.names if alias.name == "time" and alias.asname
            }
        elif isinstance(node, ast.ImportFrom) and node.module == "time":
            names |= {alias.asname or "sleep" for alias in node.names if alias.name in ("sleep", "*")}
    return names


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{node.value.id if isinstance(node.value, ast.Name) else ''}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _polls(loop: ast.While | ast.For | ast.AsyncFor) -> bool:
    """Whether something other than a count can end the loop."""
    if isinstance(loop, ast.While) and not isinstance(loop.test, ast.Constant):
        return True
    return any(isinstance(node, ast.Break | ast.Return | ast.Yield) for node in ast.walk(loop))
