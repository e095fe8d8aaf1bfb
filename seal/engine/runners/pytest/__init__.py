"""The `pytest` runner."""

import ast
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.runners.base import Fault, LineOf, Located
from seal.engine.runners.framework import HOME, Framework
from seal.engine.runners.pod.build_access import BuildAccess, referenced_in
from seal.engine.runners.pytest.requirements import REQUIREMENTS, is_outside, requirement_files
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Group, Tree, text_or_nothing
from seal.engine.tree.source import parse_python

PYTEST_VERSION = "9.2.0"


class Pytest(Framework):
    program_dir = Path(__file__).with_name("program")
    default_base = "python:3.13-slim"
    ca_variables = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
    settings_name = "pip.conf"
    root_files = ("conftest.py", REQUIREMENTS, "pip.conf", "pytest.ini", "pyproject.toml")
    outer_configs = (
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        *("pyproject.toml", "tox.ini", "setup.cfg"),
    )
    sources = re.compile(r"\.py$")
    # pytest does not look inside hidden directories or these few.
    collected = re.compile(r"(?:(?!\.|(?:build|dist|venv)/)[^/]+/)*(?:test_[^/]*|[^/]*_test)\.py")
    collected_in_words = "`test_*.py` or `*_test.py`"

    def used_at_root(self, group: Group, name: str) -> bool:
        return name in requirement_files(group.directory)

    def declares_tests(self, path: str, source: str) -> bool:
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
        names = (node.name for node in parse_python(source).body if isinstance(node, kinds))
        return not path.endswith("conftest.py") and any(name.startswith("test_") for name in names)

    def faults(self, tree: Tree, runner: RunnerConfig, line_of: LineOf) -> Iterable[Located]:
        for name in filter(is_outside, requirement_files(tree.directory / runner.name)):
            message = f"This includes {name}, which is outside the group, so the runner's build lacks it."
            fault = Fault("build-path-leaves-tree", message, None, f"Copy {name} into {runner.name}/.")
            yield f"{runner.name}/{REQUIREMENTS}", fault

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
            f"chmod a+x $home $home/.local $home/.local/lib && ln -sfn $home/.local {HOME}/user; fi; done"
        )
        # Before pytest 8 and its `Dir`, one broken conftest.py stopped the whole collection.
        ensure_pytest = (
            f"python3 -c 'from pytest import Dir' 2>/dev/null || {{ {install} pytest=={PYTEST_VERSION}; }}"
        )
        steps = [
            f"ENV PYTHONUSERBASE=${{PYTHONUSERBASE:-{HOME}/user}}",
            access.run(["sh", "-c", f"mkdir -p {HOME} && {share_user_site}; {ensure_pytest}"]),
        ]
        if inputs:
            steps += [f"COPY {json.dumps([name, f'{HOME}/group/{name}'])}" for name in inputs]
            steps.append(access.run(["sh", "-c", f"{install} -r {HOME}/group/{REQUIREMENTS}"]))
        return steps


TYPE = Pytest()
