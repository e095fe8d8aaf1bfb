"""The job that `seal init --ci github` prints, against actionlint (and shellcheck, if it is there)."""

import os
import shutil
import subprocess

import pytest

from tests.projects import REPOSITORY

PATH = f"{os.environ['PATH']}{os.pathsep}{REPOSITORY / '.tools/bin'}"
PROVIDER = {"scheme": "v", "cli": "vaultctl", "form": "get", "command": ["{item}"], "name": "${{ a }}\nb: c"}


def actionlint(workflow):
    assert shutil.which("actionlint", path=PATH), "Install actionlint on PATH or in .tools/bin."
    command = ["actionlint", "-"]
    return subprocess.run(command, input=workflow, env={"PATH": PATH}, capture_output=True, text=True)


@pytest.mark.parametrize("shards", ["1", "3"])
@pytest.mark.parametrize("kind", ["plain", "nested, with a provider", "no cluster"])
def test_the_workflow_passes_actionlint(checkout, shards, kind):
    checkout.commit()
    if kind == "nested, with a provider":
        checkout = type(checkout)(checkout.root / "apps/my shop")
        checkout.write(
            {"seal-credentials-config.json": {"provider": [PROVIDER]}, "services/a/.env": "A=v://a"}
        )
    if kind == "no cluster":
        checkout.promises({"cli/a/b": "true"})
    checkout.seal("init", "--yes")
    workflow = checkout.seal("init", "--ci", "github", "--shards", shards).out
    linted = actionlint(workflow)
    assert linted.returncode == 0, linted.stdout
    assert actionlint(workflow.replace("github.event_name", "github.no_such_thing")).returncode == 1
