import socket

import pytest

from seal.engine.setup import machine as probing
from tests.adopting import files_of, follow_doctor

VAULT = {"scheme": "vault://", "cli": "vaultctl", "form": "get", "command": ["vaultctl", "{item}"]}


def states(ran):
    return {probe["name"]: probe["status"] for probe in (*ran.json["probes"], *ran.json["checks"])}


def suggested(ran):
    return {suggestion["id"]: suggestion for suggestion in ran.json["suggestions"]}


def test_a_healthy_project_passes_and_nothing_is_run_resolved_or_written(started, machine):
    called = machine.root / "called"
    machine.tool("vaultctl", f": >{called}")
    machine.tool("tilt", f'[ "$1" = version ] || : >{called}; echo v0.37.0')
    config = {"provider": [VAULT]}
    started.write(
        {"seal-credentials-config.json": config, "services/hello/.env": "KEY=vault://key\n"}
    ).commit()
    before = files_of(started)
    ran = started.seal("doctor", "--json", cwd="services/hello")
    assert ran.code == 0
    assert {name for name, status in states(ran).items() if status != "ok"} == {"session"}
    assert "vault://" in states(ran)
    assert [(group["name"], group["would_run"]) for group in ran.json["groups"]] == [("smoke", True)]
    assert list(suggested(ran)) == ["ci-job", "branch-protection"]
    assert "Code Owners" in suggested(ran)["branch-protection"]["config"]
    assert started.seal("doctor", "--json").out == ran.out
    assert files_of(started) == before
    assert not called.exists()


def test_a_bare_machine_with_no_project_is_told_each_thing_it_lacks(checkout, monkeypatch):
    monkeypatch.setenv("PATH", str(checkout.root))
    ran = checkout.seal("doctor", "--json")
    assert ran.code == 1
    assert list(suggested(ran)) == [
        "install:git",
        "install:tilt",
        "install:kubectl",
        "install:docker",
        "init",
    ]
    assert "Put right: project, git, tilt, kubectl, docker." in ran.err
    assert not files_of(checkout)


def test_checks_that_could_not_be_tried_are_not_called_ok(started, machine):
    for name in ("kubectl", "kustomize"):
        machine.tool(name, None)
    assert states(started.seal("doctor", "--json"))["readiness"] == "problem"


def test_a_project_without_a_cluster_needs_none_of_its_tools(checkout, machine):
    machine.tool("tilt", None)
    checkout.promises({"cli/a/b": "true", "later/a/b": None}).write({"CODEOWNERS": "* @acme/qa\n"})
    ran = checkout.seal("doctor", "--json")
    assert (ran.code, states(ran)["tilt"]) == (0, "skipped")
    assert [group["why_not"] for group in ran.json["groups"]] == [None, "no promise has a test yet"]


@pytest.mark.parametrize(
    ("line", "docker"),
    [
        ("docker_compose('compose.yaml')", "ok"),
        ("local_resource('web', serve_cmd='web --port 8000')", "skipped"),
    ],
)
def test_an_application_on_this_machine_needs_no_cluster(checkout, machine, line, docker):
    machine.tool("kubectl", None)
    checkout.write({"Tiltfile": line, "compose.yaml": "services: {web: {ports: ['8000:80']}}"})
    follow_doctor(checkout, "--owner", "@acme/qa")
    ran = checkout.seal("doctor", "--json")
    assert (ran.code, states(ran)["cluster"], states(ran)["docker"]) == (0, "skipped", docker)
    assert [(group["runner_type"], group["would_run"]) for group in ran.json["groups"]] == [("tap", True)]


@pytest.mark.parametrize(
    "files",
    [
        {"services/hello/Tiltfile": "k8s_yaml(helm('chart'))"},
        {"k8s/dev/kustomization.yaml": "helmCharts: [{name: a}]"},
    ],
)
def test_a_missing_helm_is_noticed_where_it_is_needed(started, files):
    assert "helm" not in states(started.seal("doctor", "--json"))
    ran = started.write(files).seal("doctor", "--json")
    assert (ran.code, states(ran)["helm"]) == (1, "problem")


def test_a_docker_that_hangs_and_a_dead_cluster_are_reported(started, machine, monkeypatch):
    monkeypatch.setattr(probing, "PATIENCE_SECONDS", 0.3)
    machine.tool("docker", "exec sleep 600")
    assert "gave no answer" in probing.probe_docker().detail
    monkeypatch.setattr(probing, "PATIENCE_SECONDS", 20)
    machine.tool("docker", "echo 'Cannot connect' >&2; exit 1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        machine.context("mine", "k3d-mine", f"http://127.0.0.1:{closed.getsockname()[1]}")
        ran = started.seal("doctor")
    assert ran.code == 1
    assert "mine, a local cluster" in ran.out
    assert "would not run: it needs docker, cluster" in ran.out


def test_a_context_that_tilt_would_refuse_is_not_contacted_until_it_is_allowed(started, machine, api_server):
    # Tilt goes by the cluster's name, whatever the context is called.
    machine.context("kind-of-prod", "gke_shop", api_server.url)
    ran = started.seal("doctor", "--json")
    assert suggested(ran)["context:unsafe"]["flags"] == ["--", "--allowed_k8s_contexts", "kind-of-prod"]
    assert (ran.code, api_server.asked) == (1, [])
    tiltfile = (started.root / "Tiltfile").read_text()
    ran = started.write({"Tiltfile": f"allow_k8s_contexts(['kind-of-prod'])\n{tiltfile}"}).seal("doctor")
    assert (ran.code, api_server.asked[0]) == (0, "/version")
    assert "Kubernetes v1.34.9" in ran.out


def test_a_missing_provider_stops_the_group_that_needs_it(started):
    config = {"provider": [VAULT | {"install_hint": "brew install vaultctl"}]}
    started.write({"seal-credentials-config.json": config, "outcomes/smoke/.env": "A=vault://a\n"})
    ran = started.write({".gitignore": ".env\n"}).commit().seal("doctor", "--json")
    assert "brew install vaultctl" in suggested(ran)["install:vault://"]["why"]
    assert ran.json["groups"][0]["why_not"] == "it needs vault://"
    assert "!/outcomes/smoke/.env\n" in suggested(ran)["env-ignored"]["config"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"Tiltfile": "k8s_yaml(\n"}, "Tiltfile:1 does not parse"),
        ({"Tiltfile": "x = 1".encode("utf-16")}, "Tiltfile is not UTF-8"),
        ({"Tiltfile": "# register_outcome_runner('x')\n"}, "never calls register_outcome_runner()"),
        ({"outcomes/seal-test-config.json": "[1"}, "the tree's config has findings"),
        ({"outcomes/smoke/Dockerfile": None}, "would not run: outcomes/seal-test-config.json"),
    ],
)
def test_broken_files_are_named(started, files, said):
    ran = started.write(files).seal("doctor")
    assert ran.code == 1
    assert said in ran.out


def test_loading_the_extension_after_parsing_flags_is_pointed_out(started):
    tiltfile = (started.root / "Tiltfile").read_text()
    ran = started.write({"Tiltfile": f"config.parse()\n{tiltfile}"}).seal("doctor", "--json")
    assert "line 4" in suggested(ran)["tiltfile:load-order"]["why"]
