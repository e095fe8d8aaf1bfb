"""Rounds against a session that deploys in every usual way, and against a cluster that others change."""

import signal
import subprocess
import time

import pytest

from seal.engine.tilt.session import find_session
from tests.cluster.shapes import SITE, Monorepo
from tests.cluster.subjects import eventually, running, tear_down
from tests.projects import TAP_RUN

SHAPES = ["plain", "templated", "released", "kustomized", "computed", "served", "composed"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    repository = Monorepo(tmp_path_factory.mktemp("up") / "monorepo", *SHAPES, "idle")
    with running(repository):
        assert repository.failing() == []
        yield repository
    tear_down(repository)


@pytest.fixture
def repository(session):
    yield session
    session.restore()


def error_of(ran):
    assert ran.code == 1, ran.out + ran.err
    return f"{ran.json['error']['message']}\n{ran.json['error']['fix']}"


def test_a_round_with_no_edit_deploys_nothing(repository):
    repository.round()
    assert "waiting" not in repository.round().err


def test_each_setting_is_deployed_whether_or_not_tilt_watches_it(repository):
    repository.edit("deploy/plain.yaml", "SETTING: set", "SETTING: other")
    repository.write({f"deploy/charts/{name}/values.yaml": "setting: other\n" for name in SHAPES[1:4]})
    repository.edit("deploy/compose.yaml", '"set"', '"other"')
    assert repository.failing() == ["composed", "kustomized", "plain", "released", "templated"]
    repository.restore()
    repository.write({"settings/computed.txt": "other\n", "apps/served/own.txt": "other\n"})
    repository.write({"apps/composed/own.txt": "other\n"})
    assert repository.failing() == ["composed", "computed", "served"]


def test_an_edit_of_the_shared_library_reaches_every_site(repository):
    assert repository.write({"libs/shared.txt": "other\n"}).failing() == sorted(SHAPES)
    repository.restore()
    assert repository.failing() == []


def test_what_was_changed_by_hand_is_put_back(repository):
    repository.kubectl("set", "env", "deploy/plain", "deploy/released", "SETTING=other")
    repository.kubectl(
        "patch", "configmap/computed", "--patch", '{"data": {"SETTING": "other", "BIND": "1"}}'
    )
    repository.kubectl("rollout", "restart", "deploy/computed")
    repository.kubectl("scale", "deploy/templated", "--replicas=0")
    repository.kubectl("delete", "deploy/kustomized")
    ran = repository.round()
    assert repository.failing(ran) == []
    assert f"Deployment {repository.namespace}/plain was changed by kubectl-set" in ran.err
    assert "BIND" not in repository.kubectl("get", "configmap/computed", "--output=yaml")


def test_a_pod_that_read_a_key_added_by_hand_goes_with_the_key(repository):
    repository.round()
    repository.kubectl("patch", "configmap/computed", "--patch", '{"data": {"BIND": "1"}}')
    # Times are to the second, and this pod must be plainly newer than the edit.
    time.sleep(1)
    repository.kubectl("rollout", "restart", "deploy/computed")
    repository.kubectl("rollout", "status", "deploy/computed")
    ran = repository.round()
    assert "a fresh pod of computed" in ran.err
    assert repository.failing(ran) == []


def test_a_stranger_behind_a_service_is_named(repository):
    stranger = repository._yaml(SITE.partition("---")[0], "plain", "busybox, command: [sleep, inf]")
    stranger = stranger.replace("{name: plain, namespace", "{name: stranger, namespace")
    stranger = stranger.replace(
        "      containers:", "      terminationGracePeriodSeconds: 0\n      containers:"
    )
    subprocess.run(["kubectl", "create", "--filename=-"], input=stranger, text=True, check=True)
    repository.kubectl("rollout", "status", "deploy/stranger")
    try:
        assert f"also leads to Deployment {repository.namespace}/stranger" in error_of(repository.round())
    finally:
        repository.kubectl("delete", "deploy/stranger")


@pytest.mark.parametrize("shape", ["plain", "templated", "composed"])
def test_a_crash_that_the_last_test_causes_is_seen(repository, shape):
    # The server may die before its answer is out.
    crash = f"wget -q -O - http://localhost:{repository.ports[shape]}/cgi-bin/crash || true"
    ran = repository.checks({"shell/zoo/it-crashes": crash}).round("shell/zoo")
    assert ran.verdicts == {"shell/zoo/it-crashes": "PASS"}
    assert ran.code == 1
    assert ran.json["problems"][0].startswith(shape)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("runner('http://localhost:", "runner('http://localhost:1') # ", "No port-forward or server"),
        ("runner('http://localhost:", "runner('http://absent:80') # ", "has no Service absent"),
        ("image=$TILT_IMAGE_0", "image=busybox", "nothing that released deploys runs it"),
        ("k8s_yaml('idle.yaml')", "docker_build('spare', '.')", "builds the image spare, and nothing"),
        ("helm('charts/templated')", "helm('charts/absent')", "charts/absent"),
    ],
    ids=["port", "Service", "image not passed on", "image not used", "chart"],
)
def test_a_tiltfile_that_cannot_serve_the_code_gets_its_cause(repository, old, new, said):
    text = repository.root.joinpath("deploy/Tiltfile").read_text()
    repository.write({"deploy/Tiltfile": text.replace(old, new) if "spare" not in new else f"{text}{new}\n"})
    assert said in error_of(repository.round())


def test_a_job_that_fails_and_is_removed_at_once_is_no_success(repository):
    repository.edit("deploy/idle.yaml", "'true'", "'false'")
    assert "seed failed" in error_of(repository.round())


def test_tests_on_this_machine_reach_each_port_and_are_not_green_without_the_session(repository):
    repository.runners({"name": "shell", "runner_type": "tap"})
    repository.write({"outcomes/shell/run": TAP_RUN.replace("test.sh", "check.sh")})
    for check in repository.root.glob("outcomes/shell/sites/*/check.sh"):
        check.write_text(check.read_text().replace("wget -q -O -", "curl -s"))
    assert repository.failing() == []
    assert repository.write({"apps/plain/own.txt": "other\n"}).failing() == ["plain"]

    tilt = find_session(repository.project).pid
    subprocess.run(["kill", f"-{signal.SIGSTOP}", str(tilt)], check=True)
    try:
        assert "does not answer" in error_of(repository.round())
    finally:
        subprocess.run(["kill", f"-{signal.SIGCONT}", str(tilt)], check=True)
    eventually(lambda: find_session(repository.project))
