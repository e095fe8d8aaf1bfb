import shutil

import pytest

from seal.engine.checks.rules import check_project
from tests.manifests import container, secret, whole, with_overlay, workload

SOUND = [secret("env", fill="api"), workload(container(whole("env")))]
DROP_PROBE = """patches:
- target: {kind: Deployment}
  patch: '[{"op": "remove", "path": "/spec/template/spec/containers/0/readinessProbe"}]'
"""


def test_a_sound_project_passes(checkout):
    with_overlay(checkout, SOUND, kustomization="namePrefix: dev-\nnamespace: shop\n")
    ran = checkout.write({"services/api/.env": "A=1\n"}).seal("check", cwd="services/api")
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.splitlines()[2:4] == ["pod-env       ok", "outcome-tree  not needed: no outcome tree"]
    assert checkout.seal("check", "--json").json == {"schema": 1, "ok": True, "findings": []}


def test_all_five_rules_report_at_once_beside_an_overlay_that_does_not_build(checkout):
    with_overlay(checkout, SOUND, "broken", "components: [../gone]\n")
    with_overlay(checkout, SOUND, "prod", DROP_PROBE)
    checkout.promises({"api/todos/kept": "true"}).write({"outcomes/api/todos/kept/quarantine.md": ""})
    checkout.write({"services/api/.env": "A=${B}\nDB=k8s://\n"}).commit()
    ran = checkout.seal("check", "--json")
    findings = ran.json["findings"]
    assert (ran.code, ran.json["ok"]) == (1, False)
    assert [(f["code"], f["path"], f["line"]) for f in findings[:4]] == [
        ("overlay-build", "k8s/broken", None),
        ("no-readiness-probe", "k8s/prod", None),
        ("unexpanded-variable", "services/api/.env", 1),
        ("no-source", "k8s/prod", None),
    ]
    assert {f["rule"] for f in findings[4:]} == {"outcome-tree", "codeowners"}
    text = checkout.seal("check")
    assert text.code == 1
    assert all(f["message"].splitlines()[0] in text.err and f["fix"] in text.err for f in findings)


def test_a_tiltfile_needs_an_overlay(checkout):
    ran = checkout.write({"Tiltfile": "", "services/api/Tiltfile": ""}).seal("check")
    assert ran.code == 1
    assert "no-overlay" in ran.err
    assert "pod-env       not checked" in ran.out


@pytest.mark.parametrize(
    ("tiltfile", "judged"),
    [
        ("k8s_yaml(kustomize('k8s/dev'))", False),
        ("docker_compose('compose.yaml')", False),
        ("load('ext://deployment', 'deployment_create')", False),
        ("for name in ['api']:\n  include('services/%s/Tiltfile' % name)", False),
        ("include('generated/Tiltfile')", False),
        ("k8s_yaml('db.yaml')\nselect_k8s_overlay()", True),
        ("load('ext://seal', deploy='select_k8s_overlay')\nk8s_yaml('db.yaml')\ndeploy()", True),
        ("docker_build('api', 'services/api')", True),
    ],
)
def test_a_k8s_or_services_directory_counts_only_if_seal_deploys_it(checkout, tiltfile, judged):
    with_overlay(checkout, SOUND, kustomization=DROP_PROBE)
    files = {"services/api/.env": "A=${B}\n", "services/api/Tiltfile": "k8s_yaml('api.yaml')"}
    checkout.write(files | {"Tiltfile": tiltfile})
    both = ["no-readiness-probe", "unexpanded-variable"]
    assert [f["code"] for f in checkout.seal("check", "--json").json["findings"]] == (both if judged else [])
    assert [finding.code for finding in check_project(checkout.project, overlays=True)] == both
    assert checkout.seal("check", "--k8s-dir", "k8s").code == 1


def test_without_overlays_a_services_env_is_judged_once_it_uses_seal(checkout):
    provider = {"scheme": "v://", "cli": "git", "form": "get", "command": ["{item}"]}
    checkout.write(
        {
            "Tiltfile": "k8s_yaml('a.yaml')\ninclude('services/built/Tiltfile')",
            "seal-credentials-config.json": {"provider": [provider]},
            "services/built/Tiltfile": "seal_service('built')",
            "services/built/.env": "A=${B}\n",
            "services/referring/.env": "A=${B}\nC=v://c\n",
            "services/other/.env": "A=${B}\n",
        }
    )
    paths = [finding["path"] for finding in checkout.seal("check", "--json").json["findings"]]
    assert paths == ["services/built/.env", "services/referring/.env"]


def test_without_a_tiltfile_manifests_count_only_when_named(checkout):
    with_overlay(checkout, SOUND, kustomization=DROP_PROBE).write({"Tiltfile": None, "outcomes/.gitkeep": ""})
    assert checkout.seal("check").code == 0
    (checkout.root / "k8s").rename(checkout.root / "deploy")
    assert "deploy/dev: " in checkout.seal("check", "--k8s-dir", "deploy").err


@pytest.mark.skipif(not shutil.which("kubectl"), reason="needs kubectl")
def test_kubectl_stands_in_for_kustomize_and_one_is_needed(checkout, tmp_path):
    with_overlay(checkout, SOUND)
    env = {"PATH": str(tmp_path)}
    assert checkout.seal("check", "--json", env=env).json["error"]["kind"] == "environment"
    (tmp_path / "kubectl").symlink_to(shutil.which("kubectl"))
    assert checkout.seal("check", env=env).code == 0
