"""Gates on a cluster that earlier sessions, people and other checkouts have used."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cluster.shapes import Monorepo
from tests.cluster.subjects import Subject, free_port, running, tear_down
from tests.projects import SEAL, TAP_RUN

CLAIM = """---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: NAMESPACE}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
"""


@pytest.fixture
def monorepo(tmp_path):
    made = []

    def make(*shapes):
        made.append(Monorepo(tmp_path / "monorepo", *shapes))
        return made[0]

    yield make
    tear_down(made[0])


def uids(repository, kinds):
    return set(
        repository.kubectl("get", *kinds.split(), "--output=jsonpath={.items[*].metadata.uid}").split()
    )


def assert_green(ran):
    assert ran.code == 0, ran.out + ran.err


def test_no_hand_edit_or_earlier_pod_survives_a_gate_and_volumes_do(monorepo):
    repository = monorepo("plain", "released", "composed", "idle")
    plain = (repository.root / "deploy/plain.yaml").read_text()
    repository.write({"deploy/plain.yaml": plain + CLAIM.replace("NAMESPACE", repository.namespace)})
    assert_green(repository.ci())
    pods, kept = uids(repository, "pods"), uids(repository, "pvc/data service/plain")

    repository.edit("deploy/plain.yaml", "SETTING: set", "SETTING: other")
    repository.write({"deploy/charts/released/values.yaml": "setting: other\n"})
    repository.kubectl("set", "env", "deploy/plain", "deploy/released", "SETTING=set")
    repository.kubectl("patch", "service/plain", "--patch", '{"spec": {"selector": {"extra": "label"}}}')
    spoil = [
        "docker",
        "exec",
        f"{repository.namespace}-composed-1",
        "sh",
        "-c",
        "echo spoilt >/tmp/index.html",
    ]
    subprocess.run(spoil, check=True)
    ran = repository.ci()
    assert ran.code == 1
    assert repository.failing(repository.spawn("outcomes", "run", "--json")) == ["plain", "released"]
    assert "Starting again" not in ran.err
    assert not pods & uids(repository, "pods")
    assert uids(repository, "pvc/data service/plain") == kept
    assert "extra" not in repository.kubectl("get", "service/plain", "--output=yaml")


def test_a_release_that_tilt_alone_installed_is_not_trusted(monorepo):
    repository = monorepo("released")
    path = {"PATH": f"{Path(SEAL).parent}{os.pathsep}{os.environ['PATH']}"}
    tilt = ["tilt", "ci", f"--port={free_port()}"]
    subprocess.run(
        tilt, cwd=repository.root / "deploy", env=os.environ | path, check=True, capture_output=True
    )
    repository.kubectl("exec", "deploy/released", "--", "sh", "-c", "echo spoilt >/tmp/index.html")
    ran = repository.ci()
    assert_green(ran)
    assert "Starting again" in ran.err


def test_two_worktrees_work_side_by_side_and_never_share_a_namespace(monorepo, tmp_path):
    first = monorepo("plain")
    first.git("remote", "add", "origin", "https://git.example.com/shop.git")
    first.git("worktree", "add", "--quiet", str(tmp_path / "second"))
    second = Subject(tmp_path / "second")
    second.namespace = f"{first.namespace}-b"
    with running(first):
        assert first.failing() == []
        pods = uids(first, "pods")
        ran = second.write({"apps/plain/own.txt": "other\n"}).ci()
        assert ran.code == 1
        assert f"The Tilt session of {first.root}/deploy/Tiltfile" in ran.err

        # Both forward the same port, and the first has it.
        second.kubectl("create", "namespace", second.namespace)
        second.edit("deploy/plain.yaml", first.namespace, second.namespace)
        check = 'curl -s "$SEAL_BASE_URL/" | grep -x "own shared set"'
        second.checks({"here/sites/plain": check}).write(
            {"outcomes/here/run": TAP_RUN.replace("test.sh", "check.sh")}
        )
        Monorepo.runners(
            second, {"name": "shell", "runner_type": "custom"}, {"name": "here", "runner_type": "tap"}
        )
        assert second.ci().code == 1
        verdicts = second.spawn("outcomes", "run", "--json").verdicts
        assert verdicts == {"here/sites/plain": "FAIL", "shell/sites/plain": "FAIL"}
        assert_green(second.write({"apps/plain/own.txt": "own\n"}).ci())
        assert first.failing() == []
        assert uids(first, "pods") == pods
    tear_down(second)


def test_the_namespace_may_be_given_on_the_command_line(monorepo):
    repository = monorepo("plain")
    repository.edit("deploy/plain.yaml", f", namespace: {repository.namespace}", "")
    for _ in range(2):
        ran = repository.ci("--namespace", repository.namespace)
        assert_green(ran)
        assert "Starting again" not in ran.err
    assert "plain" in repository.kubectl("get", "deployments")


def test_a_tiltfile_may_leave_resources_out_and_a_gate_sees_a_late_crash(monorepo):
    repository = monorepo("plain", "computed")
    shutil.rmtree(repository.root / "outcomes/shell/sites/computed")
    repository.edit(
        "deploy/Tiltfile",
        "register_outcome_runner('",
        "config.set_enabled_resources(['plain'])\nregister_outcome_runner('",
    )
    with running(repository):
        assert repository.failing() == []
    ran = repository.checks({"shell/zoo/it-crashes": 'wget -q -O - "$SEAL_BASE_URL/cgi-bin/crash"'}).ci()
    assert "The Tiltfile leaves out computed" in ran.err
    assert ran.code == 1
    assert "plain restarted while the tests ran" in ran.out + ran.err


def test_a_pod_that_is_never_scheduled_is_given_up_on_within_the_readiness_timeout(monorepo):
    repository = monorepo("plain")
    repository.edit(
        "deploy/plain.yaml", "      containers:", "      nodeSelector: {absent: node}\n      containers:"
    )
    ran = repository.edit("deploy/Tiltfile", "k8s_yaml", "ci_settings(readiness_timeout='3s')\nk8s_yaml").ci(
        timeout=60
    )
    assert ran.code == 1
    assert "Gave up after" in ran.err
    assert "didn't match Pod's node affinity" in ran.err


def test_a_pod_that_runs_on_after_its_server_crashed_is_shown_with_its_exception(monorepo):
    crash = (
        "printf 'Traceback (most recent call last):\\n  File \"/app/a.py\", line 1, in a\\nKeyError: 1\\n'"
    )
    repository = monorepo("plain").write({"libs/start.sh": f"{crash}\nsleep 600\n"})
    ran = repository.edit("deploy/Tiltfile", "k8s_yaml", "ci_settings(readiness_timeout='4s')\nk8s_yaml").ci()
    assert ran.code == 1
    assert "where nothing listens.\n  KeyError: 1" in ran.err


def test_a_gate_is_red_for_a_crashed_server_that_no_promise_asks(monorepo):
    repository = monorepo("plain", "served")
    shutil.rmtree(repository.root / "outcomes/shell/sites/served")
    reloader = "import time, traceback\ntry: {}[1]\nexcept KeyError: traceback.print_exc()\ntime.sleep(600)\n"
    ran = repository.write({"apps/served/server.py": reloader}).ci()
    assert ran.code == 1
    assert re.search(r"served has crashed: nothing listens on port \d+.\n  KeyError: 1", ran.err), ran.err


def test_a_server_needs_no_cluster_and_its_port_must_be_free(monorepo, tmp_path):
    repository = monorepo("served")
    repository.runners({"name": "shell", "runner_type": "tap"})
    repository.write({"outcomes/shell/run": TAP_RUN.replace("test.sh", "check.sh")})
    repository.edit("outcomes/shell/sites/served/check.sh", "wget -q -O -", "curl -s")
    assert_green(repository.ci(env={"KUBECONFIG": str(tmp_path / "absent")}))

    port = repository.ports["served"]
    repository.write({"outcomes/shell/.env": f"SITE=http://localhost:{port}\n"})
    with subprocess.Popen(["python3", "server.py", str(port)], cwd=repository.root / "apps/served") as stray:
        try:
            subprocess.run(
                ["curl", "-s", "--retry-connrefused", "--retry", "5", f"localhost:{port}"], check=True
            )
            assert f"Something already answers at localhost:{port}" in repository.ci().err
            ran = repository.round()
        finally:
            stray.kill()
    assert ran.verdicts == {"shell/sites/served": "PASS"}
    assert ran.code == 1
    assert "no Tilt session is running" in ran.json["problems"][0]
