"""What a runner's build is given. Docker's part, mounting each secret as a file, is played here."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from seal.engine.runners import type_named
from seal.engine.runners.interface import Job
from seal.engine.targets.programs import framework_program
from seal.engine.tree.config import RunnerConfig
from tests.engine.runners.programs import write_files

TOKEN = "tok-8f3a1c"
PROXY = f"http://me:{TOKEN}@proxy.test:3128"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")})
    write_files(tmp_path, {"project/.git/HEAD": "", "ca.pem": "our CA", "home/.pip/pip.conf": "[global]"})
    return tmp_path


def build_of(kind, machine):
    tree = SimpleNamespace(directory=machine / "project")
    return type_named(kind).image(tree, RunnerConfig(name="g", runner_type=kind))[0]


def in_last_step(build, machine, *command):
    """What `command` prints with the secrets and variables of the step that installs the packages."""
    flags, bracket, rest = build["dockerfile_contents"].splitlines()[-2].partition("[")
    (machine / "mounts").mkdir(exist_ok=True)
    for fields in csv.reader(build["secret"]):
        secret = dict(field.split("=", 1) for field in fields)
        assert f"--mount=type=secret,id={secret['id']} " in flags
        content = Path(secret["src"]).read_text() if "src" in secret else os.environ[secret["env"]]
        (machine / "mounts" / secret["id"]).write_text(content)
    wrapper = json.loads((bracket + rest).replace("/run/secrets", str(machine / "mounts")))[:4]
    bare = {"PATH": os.environ["PATH"], "HOME": str(machine / "mounts")}
    return subprocess.check_output([*wrapper, *command], env=bare, cwd=machine / "mounts", text=True)


def test_pip_gets_its_settings_a_proxy_and_a_ca_and_tilt_gets_no_token(machine):
    settings = f"[global]\r\nindex-url = https://me:{TOKEN}@index.test/simple\r\ncert = ../../ca.pem\r\n"
    files = {
        "pip.conf": settings,
        "requirements.txt": "\ufeff-r helpers/base.txt\r\n--extra-index-url https://${INDEX_TOKEN}@more.test",
        "helpers/base.txt": "--constraint=../pins.txt\n-r ../requirements.txt\n# -r unused.txt",
        "pins.txt": "",
    }
    write_files(machine / "project/g", files)
    os.environ.update(HTTPS_PROXY=PROXY, INDEX_TOKEN=TOKEN, UNRELATED="kept out")
    build = build_of("pytest", machine)
    assert TOKEN not in json.dumps(build)
    assert build["only"] == ["requirements.txt", "helpers/base.txt", "pins.txt"]
    assert '["helpers/base.txt", "/opt/seal/group/helpers/base.txt"]' in build["dockerfile_contents"]
    show = 'cat "$PIP_CONFIG_FILE" "$PIP_CERT"; echo " $HTTPS_PROXY $INDEX_TOKEN $UNRELATED."'
    seen = in_last_step(build, machine, "sh", "-c", show)
    assert seen == settings.replace("\r", "") + f"our CA {PROXY} {TOKEN} .\n"


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_npm_gets_the_projects_settings_over_the_users(machine):
    files = {
        "project/.npmrc": "registry=https://ours.test/${NPM_TOKEN}/",
        "home/.npmrc": f"registry=https://mine.test/\n@acme:registry=https://acme.test/\n//acme.test/:_authToken={TOKEN}",
        "project/g/package.json": "{}",
    }
    write_files(machine, files)
    os.environ.update(NPM_TOKEN="team")
    build = build_of("playwright", machine)
    assert TOKEN not in json.dumps(build)
    seen = in_last_step(build, machine, "npm", "config", "get", "registry", "@acme:registry")
    assert seen.split() == ["registry=https://ours.test/team/", "@acme:registry=https://acme.test/"]


@pytest.mark.parametrize(
    ("settings", "variables"),
    [
        ("registry=http://localhost:4873", {"https_proxy": "http://me@127.0.0.1:3128"}),
        ("registry=https://ours.test", {"https_proxy": PROXY, "DOCKER_BUILDKIT": "0"}),
    ],
)
def test_what_a_build_could_not_use_is_left_out(machine, settings, variables):
    write_files(machine, {"home/.npmrc": settings})
    os.environ.update(variables)
    build = build_of("playwright", machine)
    assert build["secret"] == []
    assert "--mount" not in build["dockerfile_contents"]


@pytest.mark.parametrize(("own", "seen"), [({}, "true"), ({"CI": ""}, "")])
def test_a_pod_gets_ci_and_not_the_package_managers_settings(checkout, monkeypatch, own, seen):
    monkeypatch.setenv("CI", "true")
    tree = (
        checkout.promises({"g/e/one": ""})
        .write({"outcomes/g/.npmrc": "", "outcomes/g/package.json": "{}"})
        .tree
    )
    job = Job(tree.groups["g"], RunnerConfig(name="g", runner_type="playwright"), ("e/one",), own)
    program = framework_program(job, SimpleNamespace(video_on_failure=True, video_on_success=False))
    assert {**job.variables, **program.variables}["CI"] == seen
    assert {"group/.npmrc", "group/package.json"} & program.files.keys() == {"group/package.json"}
