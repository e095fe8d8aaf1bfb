"""What is wrong inside a test or a helper: waits on the clock, `test.only`, tests that never run."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from seal.engine.checks.clock_waits import javascript_waits, python_waits, sleepers_in
from seal.engine.checks.javascript import SOURCE, read_script

_WAIT = re.compile(r"\bwaitForTimeout\b")
_MAY_WAIT = re.compile(r"sleep|wait|select|Timeout|delay")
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


def sleepers(sources: Iterable[str]) -> set[str]:
    """The functions of these JavaScript files that do nothing but sleep."""
    return {name for source in sources if "setTimeout" in source for name in sleepers_in(read_script(source))}


def source_faults(
    runner_type: str | None, path: str, source: str, shared_sleepers: set[str]
) -> Iterator[Fault]:
    if path.endswith(".py"):
        fix = "Poll for the state in a loop that ends when it holds, or at a deadline."
        waits = (
            python_waits(_parse(source), sleeps=runner_type == "pytest") if _MAY_WAIT.search(source) else []
        )
        yield from (_clock_wait(call, line, fix) for line, call in waits)
    elif "only" in source or _MAY_WAIT.search(source):
        script = read_script(source)
        waits = [(line, "waitForTimeout") for line in script.lines_matching(_WAIT)]
        if runner_type == "playwright":
            waits += javascript_waits(source, script, shared_sleepers)
        fix = "Wait for the state itself, as in `await expect(locator).toBeVisible()` or `expect.poll`."
        yield from (_clock_wait(call, line, fix) for line, call in sorted(waits))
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
