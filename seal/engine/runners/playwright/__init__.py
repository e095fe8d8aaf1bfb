"""The `playwright` runner."""

import contextlib
import fnmatch
import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from seal.common.errors import SealError
from seal.engine.runners.framework import HOME, Framework
from seal.engine.runners.pod.build_access import BuildAccess
from seal.engine.tree.model import Group, text_or_nothing
from seal.engine.tree.source import LOCK_FILES, SOURCE, read_script

PLAYWRIGHT_VERSION = "1.66.1"
# The first in which program/install.cjs can ask where the browsers are.
OLDEST_PLAYWRIGHT = "1.62.0"
_CONFIG = "playwright.config.*"


class Playwright(Framework):
    program_dir = Path(__file__).with_name("program")
    default_base = "node:22-bookworm-slim"
    ca_variables = ("NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE")
    settings_name = ".npmrc"
    root_files = (_CONFIG, "package.json", "tsconfig.json", *LOCK_FILES)
    outer_configs = (_CONFIG, "package.json", "tsconfig.json", "jsconfig.json", ".npmrc")
    sources = SOURCE
    collected = re.compile(r".*\.(?:spec|test)\.[cm]?[jt]sx?")
    collected_in_words = "`*.spec.ts` or `*.test.ts` (or .js)"

    def used_at_root(self, group: Group, name: str) -> bool:
        """A set-up file, which the config names by a path, an import, a glob or a regular expression."""
        if not SOURCE.search(name) or self.collected.fullmatch(name):
            return False
        spellings = (name, SOURCE.sub("", name), SOURCE.sub(".js", name))
        for config in map(read_script, map(text_or_nothing, group.directory.glob(_CONFIG))):
            globs = (PurePosixPath(string).name for string in config.strings)
            if any(fnmatch.filter(spellings, glob) for glob in globs if glob.strip("*")):
                return True
            for regex in config.regexes:
                with contextlib.suppress(re.error):
                    if re.search(regex, f"/{name}"):
                        return True
        return False

    def declares_tests(self, path: str, source: str) -> bool:
        return bool(re.search(r"^test(?:\.describe)?\(", read_script(source).code, re.MULTILINE))

    def command(self, program_dir: str) -> list[str]:
        return ["node", f"{program_dir}/run.cjs"]

    def debug_command(self, group_dir: Path, outcome: str, arguments: Sequence[str]) -> list[str]:
        node = shutil.which("node")
        if not node:
            raise SealError("environment", "`node` is not on PATH.", "Install Node.js: https://nodejs.org")
        places = [
            *(folder / "node_modules" for folder in (group_dir, *group_dir.parents)),
            *map(Path, filter(None, os.environ.get("NODE_PATH", "").split(os.pathsep))),
            *(prefix / "lib/node_modules" for prefix in (Path(node).parent.parent, Path("/usr/local"))),
        ]
        modules = next(filter(_holds_playwright, places), None)
        if not modules:
            message = f"@playwright/test {OLDEST_PLAYWRIGHT} or later is not installed on this machine."
            where = "--save-dev" if (group_dir / "package.json").is_file() else "--global"
            install = f"npm install {where} @playwright/test@{PLAYWRIGHT_VERSION}"
            fix = f"In {group_dir}, run `{install} && npx playwright install chromium`."
            raise SealError("environment", message, fix)
        program = self.command(str(self.program_dir))
        return ["env", f"NODE_PATH={modules.absolute()}", *program, "--seal-debug", outcome, *arguments]

    def _inputs(self, group_dir: Path) -> list[str]:
        return ["package.json", *LOCK_FILES]

    def _grant(self, access: BuildAccess, group_dir: Path) -> None:
        folders = [group_dir, *group_dir.parents]
        top = next((index for index, folder in enumerate(folders) if (folder / ".git").exists()), 0)
        # The project's settings outrank the user's, as npm's user level does its global one.
        projects = [folder / self.settings_name for folder in folders[: top + 1]]
        access.add_settings("npmrc-project", projects, pointer="npm_config_userconfig")
        users = os.environ.get("NPM_CONFIG_USERCONFIG") or os.environ.get("npm_config_userconfig")  # noqa: SIM112
        access.add_settings(
            "npmrc-user", [Path(users or Path.home() / ".npmrc")], pointer="npm_config_globalconfig"
        )
        access.add_variables(("npm_config_registry", "NPM_CONFIG_REGISTRY", "PLAYWRIGHT_DOWNLOAD_HOST"))

    def _steps(self, inputs: list[str], access: BuildAccess) -> list[str]:
        # The script is no part of the context, and the legacy builder has no here-documents.
        script = (self.program_dir / "install.cjs").read_text("utf-8")

        def install(*arguments: str) -> str:
            return access.run(["node", "-e", script, *arguments])

        steps = [
            f"ENV SEAL_RUNNER_HOME={HOME} NODE_PATH={HOME}/node_modules${{NODE_PATH:+:$NODE_PATH}} "
            f"PLAYWRIGHT_BROWSERS_PATH=${{PLAYWRIGHT_BROWSERS_PATH:-{HOME}/browsers}}",
            install("framework", PLAYWRIGHT_VERSION, OLDEST_PLAYWRIGHT),
        ]
        if "package.json" in inputs:
            steps += [f"COPY {' '.join(inputs)} {HOME}/group/", install("packages")]
        return steps


def _holds_playwright(modules: Path) -> bool:
    manifest = modules / "@playwright/test/package.json"
    version = json.loads(manifest.read_bytes())["version"] if manifest.is_file() else "0.0"
    return _release(version) >= _release(OLDEST_PLAYWRIGHT)


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]


TYPE = Playwright()
