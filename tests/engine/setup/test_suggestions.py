"""A script that reads only JSON and exit codes puts a project right."""

import pytest

from seal.engine.git.codeowners import read_codeowners
from seal.engine.manifests.objects import parse_objects
from seal.engine.manifests.overlays import build_overlay
from seal.engine.setup.overlay_fixes import with_entry
from tests.adopting import apply, deployment, follow_doctor

PROVIDER = '{"scheme": "vault://", "cli": "git", "form": "get", "command": ["git", "{item}"],\n'
MISCONFIGURED = {
    "Tiltfile": "include('services/api/Tiltfile')\r\nselect_k8s_overlay()",
    "services/api/Tiltfile": "docker_build('api', '.')\n",
    "services/api/.env": "KEY=vault://key\n",
    "k8s/base/kustomization.yaml": "\ufeff# Shared.\r\nresources: [api.yaml, service.yaml]",
    "k8s/base/api.yaml": deployment("api", port=None, envFrom=[{"configMapRef": {"name": "elsewhere"}}]),
    "k8s/base/service.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: elsewhere}\n---\n"
    "apiVersion: v1\nkind: Service\nmetadata: {name: api}\n"
    "spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8000}]}\n",
    "k8s/dev/kustomization.yaml": "resources: [../base]\n",
    "seal-credentials-config.json": f'{{"provider": [{PROVIDER}"enviroments": {{"dev": {{}}, "prod": {{}}}},}}]}}',
    "outcomes/seal-test-config.json": {"runner": [{"name": "gone", "runner_type": "pytest"}]},
    "outcomes/ui/My Cart/Adds_Up/prompt.md": "#totals add up\n",
    "outcomes/ui/My Cart/Adds_Up/quarantine.md": "\n",
    "outcomes/ui/My Cart/Adds_Up/sum.spec.ts": "test.only('sums', async () => {});\n",
    "outcomes/cli/run": "echo\n",
    "outcomes/cli/a/b/prompt.md": "# b\n",
    ".github/CODEOWNERS": "/docs/ @acme/qa",
}


def test_a_misconfigured_project_comes_to_pass_its_checks(checkout):
    before = checkout.write(MISCONFIGURED).commit().seal("check", "--json")
    assert len({finding["rule"] for finding in before.json["findings"]}) == 5
    applied = follow_doctor(checkout)
    assert checkout.seal("check", "--json").json == {"schema": 1, "ok": True, "findings": []}
    assert checkout.seal("doctor", "--json").code == 0
    assert len(applied) == len(set(applied))

    outcome = checkout.tree.outcomes["ui/my-cart/adds-up"]
    assert (outcome.headline, outcome.quarantined) == ("totals add up", False)
    assert {r.name: r.runner_type for r in checkout.tree.config.runner} == {"cli": "tap", "ui": "playwright"}
    assert "base_url='http://api:80'" in (checkout.root / "Tiltfile").read_text()
    assert "# Shared." in (checkout.root / "k8s/base/kustomization.yaml").read_text()
    assert (checkout.root / "k8s/dev/kustomization.yaml").read_text() == "resources: [../base]\n"


def test_a_patch_reaches_its_container_through_a_prefix_and_a_namespace(started):
    kustomization = "namePrefix: dev-\nnamespace: shop\nresources: [api.yaml]\n"
    files = {"kustomization.yaml": kustomization, "api.yaml": deployment("api", "registry:5000/api:1")}
    started.write({f"k8s/dev/{name}": text for name, text in files.items()} | {"services/api/.env": "A=1\n"})
    follow_doctor(started)
    secret, workload = parse_objects(build_overlay(started.project, "dev"))
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"] == [{"secretRef": {"name": secret["metadata"]["name"]}}]
    assert container["readinessProbe"]["tcpSocket"] == {"port": 8000}


def test_what_needs_a_decision_is_never_applied(started):
    provider = {
        "scheme": "v",
        "cli": "git",
        "form": "get",
        "command": ["{item}"],
        "environments": {"prod": {}},
    }
    started.write(
        {
            "seal-credentials-config.json": {"provider": [provider]},
            "services/hello/.env": "A=v://a\nPASSWORD=vualt://password\n",
            "k8s/dev/hello.yaml": deployment("worker", port=None),
            ".github/CODEOWNERS": None,
        }
    )
    assert follow_doctor(started) == []
    codes = {finding["code"] for finding in started.seal("check", "--json").json["findings"]}
    assert codes == {"no-environment", "unknown-scheme", "no-readiness-probe", "codeowners-missing"}


@pytest.mark.parametrize(
    ("remote", "file", "pipeline"),
    [
        ("https://github.com/acme/shop", "docs/CODEOWNERS", ".github/workflows/any.yml"),
        ("https://gitlab.com/acme/shop", ".gitlab/CODEOWNERS", ".gitlab-ci.yml"),
    ],
)
def test_all_that_runs_code_inside_the_gate_gets_an_owner(checkout, remote, file, pipeline):
    checkout.write({file: "/my\\ shop/outcomes/ @acme/qa\n", "my shop/.keep": ""}).commit()
    checkout.git("remote", "add", "origin", remote)
    shop = type(checkout)(checkout.root / "my shop")
    applied = apply(shop, shop.seal("init", "--yes", "--json").json["suggestions"])
    assert applied == ["codeowners:itself", "codeowners:gate"]
    owners = read_codeowners(shop.root)
    own = ["Tiltfile", "services/hello/Tiltfile", "tilt_config.json", "seal-credentials-config.json"]
    # A CODEOWNERS at the top would be read instead of this one.
    for path in (file, "CODEOWNERS", pipeline, *(f"my shop/{name}" for name in own)):
        assert owners.ownership(path).owners == ("@acme/qa",), path
    assert not owners.ownership("my shop/services/hello/Dockerfile").owners


@pytest.mark.parametrize(
    "text",
    [
        "patches:\n- path: a\nresources: [b]\n",
        "resources: [b]\npatches:\n    - path: a",
        "resources: [b]\npatches:\n  - path: a\n\n# The end.\n",
        "patches: [{path: a}]  # One.\nresources: [b]\n",
        '{"patches": [{"path": "a"}], "resources": ["b"]}',
    ],
)
def test_an_entry_joins_a_list_however_it_is_written(text):
    patches = [{"path": "a"}, {"patch": "two\nlines\n"}]
    assert parse_objects(with_entry(text, "patches", patches[1])) == [
        {"patches": patches, "resources": ["b"]}
    ]
