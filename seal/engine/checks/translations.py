"""What is wrong inside a test or a helper: waits on the clock, and `test.only`."""

import re
from collections.abc import Iterable, Iterator

from seal.engine.checks.clock_waits import javascript_waits, python_waits, sleepers_in
from seal.engine.runners.base import Fault, RunnerType
from seal.engine.tree.source import SOURCE, parse_python, read_script

_WAIT = re.compile(r"\bwaitForTimeout\b")
_MAY_WAIT = re.compile(r"sleep|wait|select|Timeout|delay")
_ONLY = re.compile(r"\b(?:test|it|describe)(?:\s*+\.\s*+\w+){0,3}?\s*+\.\s*+only\b")


def is_source(path: str) -> bool:
    return path.endswith(".py") or SOURCE.search(path) is not None


def sleepers(sources: Iterable[str]) -> set[str]:
    """The functions of these JavaScript files that do nothing but sleep."""
    return {name for source in sources if "setTimeout" in source for name in sleepers_in(read_script(source))}


def source_faults(kind: RunnerType, path: str, source: str, shared_sleepers: set[str]) -> Iterator[Fault]:
    # Under another runner, a sleep may be part of the runner itself.
    sleeps = bool(kind.sources.search(path))
    if path.endswith(".py"):
        fix = "Poll for the state in a loop that ends when it holds, or at a deadline."
        waits = python_waits(parse_python(source), sleeps=sleeps) if _MAY_WAIT.search(source) else []
        yield from (_clock_wait(call, line, fix) for line, call in waits)
    elif "only" in source or _MAY_WAIT.search(source):
        script = read_script(source)
        waits = [(line, "waitForTimeout") for line in script.lines_matching(_WAIT)]
        if sleeps:
            waits += javascript_waits(source, script, shared_sleepers)
        fix = "Wait for the state itself, as in `await expect(locator).toBeVisible()` or `expect.poll`."
        yield from (_clock_wait(call, line, fix) for line, call in sorted(waits))
        for line in script.lines_matching(_ONLY):
            yield Fault("test-only", "`.only` keeps the other tests from running.", line, "Remove `.only`.")


def _clock_wait(call: str, line: int, fix: str) -> Fault:
    return Fault("clock-wait", f"`{call}` waits on the clock, so a slow run turns red.", line, fix)
