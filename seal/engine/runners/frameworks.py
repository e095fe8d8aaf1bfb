"""The test frameworks that Seal runs itself: the program for each, its image, and how to debug with it."""

import json
import os
import shlex
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seal.common import process
from seal.common.errors import SealError
from seal.engine.runners.pod.build_access import BuildAccess, has_buildkit, referenced_in
from seal.engine.tree.model import text_or_nothing
from seal.engine.tree.requirements import REQUIREMENTS, is_outside, requirement_files

PYTEST_VERSION = "9.2.0"
PLAYWRIGHT_VERSION = "1.66.1"
# The first in which programs/playwright/install.cjs can ask where the browsers are.
OLDEST_PLAYWRIGHT = "1.62.0"

_PROGRAMS = Path(__file__).parent
_HOME = "/opt/seal"


class Framework(ABC):
    """Each command is run in a copy of the group's directory, which it may write to."""

    program_dir: Path
    default_base: str
    ca_variables: tuple[str, ...]
    settings_name: str
    """The package manager's settings in a group. They may hold a token, so no image or pod gets the file."""

    def build_arguments(self, group_dir: Path, base_image: str | None) -> tuple[dict[str, Any], list[str]]:
        """The arguments of `docker_build` other than `ref`, and the files that decide them."""
        access, inputs = BuildAccess(), self._inputs(group_dir)
        if has_buildkit():
            self._grant(access, group_dir)
            access.add_network(self.ca_variables)
        arguments = {
            "context": str(group_dir),
            "dockerfile_contents": self.dockerfile(group_dir, base_image, access),
            "only": inputs,
            "secret": access.secrets(),
        }
        return arguments, [str(group_dir / name) for name in (*inputs, self.settings_name)]

    def dockerfile(self, group_dir: Path, base_image: str | None, access: BuildAccess | None = None) -> str:
        """Its context is the group's directory."""
        inputs = [name for name in self._inputs(group_dir) if (group_dir / name).is_file()]
        steps = self._steps(inputs, access or BuildAccess())
        # A number, because only then can Kubernetes tell that the user is not root.
        lines = [f"FROM {base_image or self.default_base}", "USER 0", *steps, "USER 1000"]
        return "\n".join(lines) + "\n"

    @abstractmethod
    def command(self, program_dir: str) -> list[str]:
        """Takes `<runner_args…> -- <epic>/<outcome> …`. `program_dir` is where the program was copied to."""

    @abstractmethod
    def debug_command(self, group_dir: Path, outcome: str, arguments: Sequence[str]) -> list[str]:
        """Runs `<epic>/<outcome>` with the framework that this machine has for the checkout's `group_dir`."""

    @abstractmethod
    def _inputs(self, group_dir: Path) -> list[str]:
        """The files that the build copies if the group has them."""

    @abstractmethod
    def _grant(self, access: BuildAccess, group_dir: Path) -> None:
        """Add the settings that the package manager would use in `group_dir` on this machine."""

    @abstractmethod
    def _steps(self, inputs: list[str], access: BuildAccess) -> list[str]:
        """The Dockerfile's instructions that add whatever the base lacks."""


class Pytest(Framework):
    program_dir = _PROGRAMS / "pytest/program"
    default_base = "python:3.13-slim"
    ca_variables = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
    settings_name = "pip.conf"

    def command(self, program_dir: str) -> list[str]:
        return ["python3", "-u", f"{program_dir}/run.py"]

    def debug_command(self, group_dir: Path, outcome: str, arguments: Sequence[str]) -> list[str]:
        own, *outer = (str(folder / ".venv/bin/python") for folder in (group_dir, *group_dir.parents))
        for python in filter(None, map(shutil.which, (own, "python3", *outer, sys.executable))):
            if process.run([python, "-c", "import pytest"]).returncode == 0:
                return [python, str(self.program_dir / "run.py"), "--seal-debug", outcome, *arguments]
        requirements = group_dir / REQUIREMENTS
        more = f" -r {shlex.quote(str(requirements))}" if requirements.is_file() else ""
        fix = f"In a virtual environment, run `python3 -m pip install pytest{more}`."
        raise SealError("environment", "pytest is not installed on this machine.", fix)

    def _inputs(self, group_dir: Path) -> list[str]:
        return [name for name in requirement_files(group_dir) if not is_outside(name)]

    def _grant(self, access: BuildAccess, group_dir: Path) -> None:
        home = Path.home()
        folders = (
            Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip",
            home / "Library/Application Support/pip",
            home / ".pip",
            Path("/etc"),
        )
        named = [Path(path) for path in [os.environ.get("PIP_CONFIG_FILE")] if path]
        machines = [*named, *(folder / self.settings_name for folder in folders)]
        access.add_settings("pip-group", [group_dir / self.settings_name], pointer="PIP_CONFIG_FILE")
        if not access.files:
            access.add_settings("pip-machine", machines, pointer="PIP_CONFIG_FILE")
            access.add_variables(("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_PROXY"))
        for name in self._inputs(group_dir):
            access.add_variables(referenced_in(text_or_nothing(group_dir / name)))

    def _steps(self, inputs: list[str], access: BuildAccess) -> list[str]:
        # pip asks no index for a requirement that is already met.
        install = (
            "{ python3 -m pip --version || python3 -m ensurepip; } && PIP_BREAK_SYSTEM_PACKAGES=1 "
            "python3 -m pip install --no-cache-dir --disable-pip-version-check"
        )
        # The pod's user and HOME are not those of a `pip install --user` in the base.
        share_user_site = (
            "for home in /root /home/*; do if [ -d $home/.local/lib ]; then "
            f"chmod a+x $home $home/.local $home/.local/lib && ln -sfn $home/.local {_HOME}/user; fi; done"
        )
        # Before pytest 8 and its `Dir`, one broken conftest.py stopped the whole collection.
        ensure_pytest = (
            f"python3 -c 'from pytest import Dir' 2>/dev/null || {{ {install} pytest=={PYTEST_VERSION}; }}"
        )
        steps = [
            f"ENV PYTHONUSERBASE=${{PYTHONUSERBASE:-{_HOME}/user}}",
            access.run(["sh", "-c", f"mkdir -p {_HOME} && {share_user_site}; {ensure_pytest}"]),
        ]
        if inputs:
            steps += [f"COPY {json.dumps([name, f'{_HOME}/group/{name}'])}" for name in inputs]
            steps.append(access.run(["sh", "-c", f"{install} -r {_HOME}/group/{REQUIREMENTS}"]))
        return steps


class Playwright(Framework):
    program_dir = _PROGRAMS / "playwright/program"
    default_base = "node:22-bookworm-slim"
    ca_variables = ("NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE")
    settings_name = ".npmrc"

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
        return ["package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"]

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
            f"ENV SEAL_RUNNER_HOME={_HOME} NODE_PATH={_HOME}/node_modules${{NODE_PATH:+:$NODE_PATH}} "
            f"PLAYWRIGHT_BROWSERS_PATH=${{PLAYWRIGHT_BROWSERS_PATH:-{_HOME}/browsers}}",
            install("framework", PLAYWRIGHT_VERSION, OLDEST_PLAYWRIGHT),
        ]
        if "package.json" in inputs:
            steps += [f"COPY {' '.join(inputs)} {_HOME}/group/", install("packages")]
        return steps


def _holds_playwright(modules: Path) -> bool:
    manifest = modules / "@playwright/test/package.json"
    version = json.loads(manifest.read_bytes())["version"] if manifest.is_file() else "0.0"
    return _release(version) >= _release(OLDEST_PLAYWRIGHT)


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]


FRAMEWORKS: dict[str, Framework] = {"pytest": Pytest(), "playwright": Playwright()}
