"""When `seal ci` or `seal up` cannot get as far as the suite, its last lines say what and why."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from seal.engine.cluster.leftovers import PROJECT_LABEL, project_label
from tests.cluster.subjects import GREETS, free_port
from tests.projects import SEAL

DOCKERFILE, MANIFESTS = "services/site/Dockerfile", "k8s/dev/site.yaml"
SIDECAR = "      containers:\n        - {name: side, image: 'localhost:5000/absent', readinessProbe: {exec: {command: [ls]}}}\n"  # noqa: E501

MANAGED = "resources={'limits': {'memory': '1Gi'}}, pod_spec={'imagePullSecrets': [{'name': 'key'}]}"


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (DOCKERFILE, "COPY", "RUN exit 42\nCOPY", ["site failed", "exit 42"]),
        (DOCKERFILE, "trap exit TERM;", "echo no database; exit 1;", ["site cannot start", "no database"]),
        (
            MANIFESTS,
            "tcpSocket: {port: 8080}",
            "tcpSocket: {port: 9}",
            ["site to be ready", "Readiness probe failed"],
        ),
        (MANIFESTS, "      containers:\n", SIDECAR, ["site cannot start", "localhost:5000/absent"]),
        (
            "services/site/reset.sh",
            "kubectl",
            "echo locked; exit 3; kubectl",
            ["reset of site exited 3", "locked"],
        ),
    ],
    ids=["build", "crash loop", "probe", "pull", "reset"],
)
def test_the_last_lines_name_the_service_and_the_cause(site, name, old, new, said):
    if "tcpSocket" in old:
        site.edit(
            "Tiltfile", "select_k8s_overlay()", "select_k8s_overlay()\nci_settings(readiness_timeout='5s')"
        )
    ran = site.edit(name, old, new).ci()
    assert ran.code == 1
    last = "\n".join(ran.err.splitlines()[-12:])
    assert all(words in last for words in said), ran.err
    assert "Traceback" not in ran.err
    assert site.spawn("outcomes", "loop", "--json").json["rounds"] == []


@pytest.mark.parametrize("command", ["up", "ci"])
def test_a_session_that_cannot_start_says_why(site, tmp_path, command):
    def refused(*arguments, **env):
        ran = site.spawn(command, *arguments, env=env, timeout=60)
        assert ran.code == 1
        assert "Traceback" not in ran.err
        assert ran.err.splitlines()[-1].startswith("fix: ")
        return ran.err

    assert "one of: dev" in refused("--", "--k8s_overlay", "stag")
    assert "development, test, runtime" in refused("--", "--build_type", "fast")

    (tmp_path / "bin").mkdir()
    for program in ("git", "kubectl", "kustomize"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    assert "`tilt` is not on PATH" in refused(PATH=str(tmp_path / "bin"))

    kubeconfig = Path(os.environ["KUBECONFIG"]).read_text()
    (tmp_path / "dead").write_text(kubeconfig.replace(":6443", f":{free_port()}"))
    assert "cannot be reached" in refused(KUBECONFIG=str(tmp_path / "dead"))

    provider = {
        "scheme": "vault://",
        "cli": "no-such-cli",
        "form": "get",
        "command": ["no-such-cli", "{item}"],
    }
    site.write(
        {
            "seal-credentials-config.json": {"provider": [provider]},
            "services/site/.env": "GREETING=vault://a\n",
        }
    )
    assert "no-such-cli" in refused()

    site.write({"k8s/dev/kustomization.yaml": "resources: [absent.yaml]\n"})
    assert "absent.yaml" in refused()


def test_a_context_that_might_be_production_must_be_allowed(site, tmp_path):
    kubeconfig = tmp_path / "remote"
    kubeconfig.write_text(Path(os.environ["KUBECONFIG"]).read_text().replace("kind-seal", "staging"))
    # Someone else's copy of the project, which is no leftover of this one.
    subprocess.run(["kubectl", "create", "configmap", site.namespace], check=True)
    subprocess.run(
        ["kubectl", "label", "configmap", site.namespace, f"{PROJECT_LABEL}={project_label(site.project)}"],
        check=True,
    )
    remote = {"KUBECONFIG": str(kubeconfig)}
    ran = site.ci(env=remote)
    assert ran.code == 1
    assert "--allowed_k8s_contexts" in ran.err.splitlines()[-1]

    site.edit("Tiltfile", "url=str(", "url=os.getenv('SEAL_EXTENSION_URL') or str(")
    # Such a cluster may also admit only restricted pods.
    site.edit("Tiltfile", "resource_deps=", f"run_as_user=1000, {MANAGED}, resource_deps=")
    restricted = "{name: site, labels: {pod-security.kubernetes.io/warn: restricted}}"
    site.edit("k8s/dev/namespace.yaml", "{name: site}", restricted)
    ran = site.ci("--", "--allowed_k8s_contexts", "other,staging", env=remote)
    assert ran.code == 0, ran.out + ran.err
    runner = site.kubectl("get", site.runner("shell"), "--output=yaml")
    assert "memory: 1Gi" in runner
    assert "imagePullSecrets" in runner
    again = ["kubectl", "create", "--dry-run=server", "--filename=-"]
    renamed = runner.replace("  name: seal-runner-shell", "  name: again").replace("resourceVersion", "#")
    warned = subprocess.run(again, input=renamed, text=True, capture_output=True, check=True)
    assert "PodSecurity" not in warned.stderr


def test_a_tiltfile_with_flags_of_its_own_keeps_them(site):
    own = "config.define_string('colour')\nprint('colour is', config.parse().get('colour'))\ninclude("
    ran = site.edit("Tiltfile", "include(", own).ci("--", "--colour", "red", "--k8s_overlay=dev")
    assert ran.code == 0, ran.out + ran.err
    assert "colour is red" in ran.out


def test_a_bare_tilt_fills_nothing_and_runs_the_suite_only_when_asked(site):
    def tilt_ci(*arguments):
        path = {"PATH": f"{Path(SEAL).parent}{os.pathsep}{os.environ['PATH']}"}
        command = ["tilt", "ci", f"--port={free_port()}", *arguments]
        return subprocess.run(command, cwd=site.root, env=os.environ | path, capture_output=True, text=True)

    site.write({"services/site/www/index.html": "broken\n"})
    assert tilt_ci().returncode == 0
    assert site.kubectl("exec", "deploy/site", "--", "sh", "-c", "echo $GREETING") == "\n"
    ran = tilt_ci("--", "--run_outcomes", "true")
    assert ran.returncode == 1
    assert GREETS in ran.stdout
    site.restore()
    ran = tilt_ci("--", "--run_outcomes", "true")
    assert ran.returncode == 0, ran.stdout


def test_a_secret_in_a_crashed_pods_last_words_is_neither_shown_nor_recorded(site, tmp_path):
    (tmp_path / "key").write_text("hunter2-hunter2")
    provider = {"scheme": "v://", "cli": "cat", "form": "get", "command": ["cat", f"{tmp_path}/{{item}}"]}
    site.write(
        {"seal-credentials-config.json": {"provider": [provider]}, "services/site/.env": "GREETING=v://key\n"}
    )
    site.edit("Tiltfile", "select_k8s_overlay()", "select_k8s_overlay()\nci_settings(readiness_timeout='4s')")
    ran = site.edit(DOCKERFILE, "trap exit TERM;", "echo refused $GREETING; exit 1;").ci()
    assert "refused ***" in ran.err
    files = b"".join(path.read_bytes() for path in site.root.rglob("*") if path.is_file())
    assert b"refused ***" in files
    assert b"hunter2" not in files + (ran.out + ran.err).encode()
