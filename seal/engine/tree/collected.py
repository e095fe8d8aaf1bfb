"""Which files each built-in runner takes for tests, and so which runner a group is written for."""

import re

from seal.engine.tree.config import MCP_CONFIG
from seal.engine.tree.model import Group

COLLECTED_NAMES = {
    "playwright": "`*.spec.ts` or `*.test.ts` (or .js)",
    "pytest": "`test_*.py` or `*_test.py`",
    "mcp": f"`{MCP_CONFIG}`",
}

_COLLECTED = {
    "playwright": re.compile(r".*\.(?:spec|test)\.[cm]?[jt]sx?"),
    # pytest does not look inside hidden directories or these few.
    "pytest": re.compile(r"(?:(?!\.|(?:build|dist|venv)/)[^/]+/)*(?:test_[^/]*|[^/]*_test)\.py"),
    "mcp": re.compile(re.escape(MCP_CONFIG)),
}


def is_collected(runner_type: str | None, path: str) -> bool:
    """Whether a built-in runner would run the file at `path`, from an outcome's directory."""
    return runner_type in _COLLECTED and _COLLECTED[runner_type].fullmatch(path) is not None


def likely_runner_type(group: Group) -> str | None:
    if own := {"Dockerfile", "run"} & set(group.shared_files):
        return "custom" if "Dockerfile" in own else "tap"
    files = [file for outcome in group.outcomes for file in outcome.files]
    fitting = [name for name in COLLECTED_NAMES if any(is_collected(name, file) for file in files)]
    return fitting[0] if len(fitting) == 1 else None
