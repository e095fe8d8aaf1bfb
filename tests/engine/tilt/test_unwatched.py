"""Which edits make a run repeat which of the Tiltfile's commands."""

import os
import time
from dataclasses import replace

import pytest

from seal.engine.manifests.inputs import kustomize_inputs
from seal.engine.tilt.state import TILTFILE, Server
from seal.engine.tilt.unwatched import UnwatchedEdits
from tests.engine.tilt.test_obstacles import LOCAL


@pytest.fixture
def project(checkout):
    files = {
        "Tiltfile": "",
        "chart/values.yaml": "",
        "dev.yaml": "",
        "src/app.py": "",
        ".gitignore": "local.yaml\nout.bin\n",
    }
    return checkout.promises({"g/e/a": "true"}).write(files).commit()


def noticed(project, resource, edit):
    time.sleep(0.01)
    before = time.time() - 0.005
    project.write(edit)
    latest = UnwatchedEdits(project.project).latest(resource)
    return bool(latest and latest.time > before)


@pytest.mark.parametrize(
    ("tiltfile", "reloads"),
    [
        ("k8s_yaml('dev.yaml')", False),
        ("k8s_yaml(helm('chart'))\nlocal('seal extension-url')\nload('ext://seal', 'seal_reset')", False),
        ("k8s_yaml(local('./generate'))", True),
        ("k8s_yaml(kustomize('.'))", True),
        ("load('ext://configmap', 'configmap_create')", True),
    ],
)
def test_a_tiltfile_that_runs_commands_may_have_read_any_file(project, tiltfile, reloads):
    project.write({"Tiltfile": tiltfile})
    assert noticed(project, replace(LOCAL, name=TILTFILE), {"src/app.py": "edited"}) is reloads


@pytest.mark.parametrize(
    ("edit", "restarts"),
    [
        ({"src/app.py": "edited"}, True),
        ({"src/app.py": None}, True),
        ({"outcomes/g/e/a/test.sh": "false"}, False),
    ],
)
def test_a_server_is_restarted_for_any_source(project, edit, restarts):
    assert (
        noticed(project, replace(LOCAL, server=Server(("sh", "-c", "npm start"), 1, False)), edit) is restarts
    )
    tunnel = replace(LOCAL, server=Server(("sh", "-c", "kubectl port-forward db 5432"), 1, False))
    assert UnwatchedEdits(project.project).latest(tunnel) is None


def test_of_ignored_files_only_settings_count(project):
    project.write({"local.yaml": "", "out.bin": ""})
    command = replace(LOCAL, apply={"applyCmd": {"args": ["./deploy"]}})
    assert noticed(project, command, {"local.yaml": "a: 1"})
    assert not noticed(project, command, {"out.bin": "built"})


def test_a_helm_resource_reads_its_chart_and_its_values(project):
    arguments = ["python3", "helper.py", "--values=dev.yaml", "--set", "a=b"]
    command = {"args": arguments, "dir": str(project.root), "env": ["CHART=./chart", "RELEASE_NAME=shop"]}
    release = replace(LOCAL, apply={"applyCmd": command})
    assert noticed(project, release, {"chart/values.yaml": "a: 1"})
    assert noticed(project, release, {"dev.yaml": "a: 1"})
    assert not noticed(project, release, {"src/app.py": "edited"})


def test_every_file_that_a_kustomization_names_is_found(checkout):
    checkout.write(
        {
            "k8s/dev/kustomization.yaml": "namespace: src\nresources: [../../config, https://example.com/a.yaml]\n",
            "k8s/dev/src": "",
            "config/kustomization.yml": "configMapGenerator: [{name: a, envs: [a.env], files: [b=deep/b.conf]}]\n",
            "config/a.env": "",
            "config/deep/b.conf": "",
        }
    )
    found = {os.path.relpath(path, checkout.root) for path in kustomize_inputs(checkout.root / "k8s/dev")}
    assert found == {
        "k8s/dev/kustomization.yaml",
        "config/kustomization.yml",
        "config/a.env",
        "config/deep/b.conf",
    }
