"""The files that a program reads without being told to, and the recipes in them that a command reaches."""

import json
import os
import re
from collections.abc import Iterator

_MAKE = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", ".justfile")
_RUN_WHOLE = ("Taskfile.yml", "Taskfile.yaml", "tox.ini", "noxfile.py", "Rakefile", "mise.toml", ".mise.toml")
_READ_BY = {
    r"(?i:make)": _MAKE[:3],
    r"just": _MAKE[3:],
    r"npm|npx|yarn|pnpm|bun|node --run": ("package.json", ".npmrc"),
    r"task": ("Taskfile.yml", "Taskfile.yaml"),
    r"tox": ("tox.ini", "pyproject.toml"),
    r"nox": ("noxfile.py",),
    r"rake": ("Rakefile",),
    r"mise": ("mise.toml", ".mise.toml"),
    r"poe|poetry|pdm|hatch|uv run": ("pyproject.toml",),
    r"seal\W+mcp": ("seal-mcp.yaml",),
}
_UNINDENTED = re.compile(r"(?m)(?<!\\\n)^(?=[^\s#])")
_RULE = re.compile(r"@?([\w ./-]+):(?!:*=)")
_NAME = re.compile(r"[\w./-]+(?::[\w./-]+)*")
_NPM_HOOKS = re.compile(r"(?:pre|post)?(?:install|prepare)")


def implied_files(command: str) -> Iterator[str]:
    for program, names in _READ_BY.items():
        yield from names if re.search(rf"\b(?:{program})\b", command) else ()


def holds_recipes(path: str) -> bool:
    return path.endswith(".mk") or os.path.basename(path) in (*_MAKE, *_RUN_WHOLE, *_READ_IN_PART)


def recipes_reached(path: str, text: str, command: str) -> str:
    """What `command` may run of the file. The other recipes name the application's files."""
    name = os.path.basename(path)
    if name in _RUN_WHOLE:
        return text
    waiting, reached = list(_READ_IN_PART.get(name, _rules)(text)), [command]
    for each in reached:
        asked = set(_NAME.findall(each))
        reached += [body for names, body in waiting if not names or names & asked]
        waiting = [(names, body) for names, body in waiting if names and not names & asked]
    return "\n".join(reached[1:])


_Recipes = Iterator[tuple[set[str], str]]
"""The names that ask for each, and its text. One with no name is always reached."""


def _rules(text: str) -> _Recipes:
    has_default = False
    for block in _UNINDENTED.split(text):
        if not block.startswith(".PHONY"):
            rule = _RULE.match(block)
            yield set(rule[1].split() if rule and has_default else ()), block
            has_default |= bool(rule) and not block.startswith(".")


def _npm_scripts(text: str) -> _Recipes:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, RecursionError, LookupError, TypeError):
        return
    for name, script in scripts.items():
        names = {str(name), re.sub("^(?:pre|post)", "", str(name))}
        yield set() if _NPM_HOOKS.fullmatch(str(name)) else names, str(script)


def _toml_tasks(text: str) -> _Recipes:
    tables = re.split(r"(?m)^(?=\[)", text)
    yield from ((set(), each) for each in tables if re.match(r"\[tool\..*(?:tasks|scripts|tox)", each))


_READ_IN_PART = {"package.json": _npm_scripts, "pyproject.toml": _toml_tasks}
