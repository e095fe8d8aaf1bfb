"""What may sit at the root of a group whose runner Seal builds."""

import contextlib
import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.checks.javascript import SOURCE, Script, read_script
from seal.engine.tree.collected import is_collected
from seal.engine.tree.model import Group
from seal.engine.tree.requirements import REQUIREMENTS, requirement_files

_PLAYWRIGHT_CONFIG = "playwright.config.*"
LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml")
ROOT_FILES = {
    "playwright": (_PLAYWRIGHT_CONFIG, "package.json", "tsconfig.json", *LOCK_FILES),
    "pytest": ("conftest.py", REQUIREMENTS, "pip.conf", "pytest.ini", "pyproject.toml"),
}


def strays(group: Group, runner_type: str | None, names: list[str]) -> list[str]:
    """Those of `names`, the files at the group's root, that its runner has no use for."""
    if runner_type not in ROOT_FILES:
        return []
    others = [name for name in names if not any(fnmatchcase(name, glob) for glob in ROOT_FILES[runner_type])]
    if runner_type == "pytest":
        included = requirement_files(group.directory)
        return [name for name in others if name not in included]
    for config in (name for name in names if fnmatchcase(name, _PLAYWRIGHT_CONFIG)):
        with contextlib.suppress(SealError):
            script = read_script(read_text(group.directory / config))
            others = [name for name in others if not _is_setup_file(name, script)]
    return others


def _is_setup_file(name: str, config: Script) -> bool:
    """Whether the config names this file, by a path, an import, a glob or a regular expression."""
    if not SOURCE.search(name) or is_collected("playwright", name):
        return False
    spellings = (name, SOURCE.sub("", name), SOURCE.sub(".js", name))
    globs = [PurePosixPath(string).name for string in config.strings]
    if any(fnmatchcase(spelling, glob) for glob in globs if glob.strip("*") for spelling in spellings):
        return True
    for regex in config.regexes:
        with contextlib.suppress(re.error):
            if re.search(regex, f"/{name}"):
                return True
    return False
