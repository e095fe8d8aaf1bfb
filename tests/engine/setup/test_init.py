import io

import pytest

from seal.engine.manifests.objects import parse_objects
from seal.engine.manifests.overlays import build_overlay
from tests.adopting import apply, deployment, files_of, follow_doctor

OWNER = ("--owner", "@acme/qa")


def text(checkout, path):
    return (checkout.root / path).read_text()


def deployed(checkout):
    objects = parse_objects(build_overlay(checkout.project, "dev"))
    return sorted(f"{obj['kind']}/{obj['metadata']['name']}" for obj in objects)


def test_an_empty_directory_passes_its_checks_and_a_second_run_changes_nothing(checkout):
    first = checkout.seal("init", "--yes")
    assert first.code == 0
    assert "@your-org/your-team in .github/CODEOWNERS stands for an owner and is none" in first.out
    assert checkout.seal("check").code == 0
    assert [outcome["translated"] for outcome in checkout.seal("outcomes", "--json").json["outcomes"]] == [
        True
    ]
    before = files_of(checkout)
    assert "No file is missing" in checkout.seal("init", cwd="services").out
    assert files_of(checkout) == before


@pytest.mark.parametrize(("answer", "code"), [("", 1), ("n\n", 1), ("y\n", 0)])
def test_it_asks_before_it_writes(checkout, monkeypatch, answer, code):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    ran = checkout.seal("init")
    assert (ran.code, bool(files_of(checkout))) == (code, code == 0)
    assert "--yes" in ran.err or code == 0


def test_the_owner_is_by_default_the_user(checkout):
    checkout.commit().git("config", "user.email", "me@example.com")
    checkout.seal("init", "--yes")
    assert "/outcomes/ me@example.com\n" in text(checkout, ".github/CODEOWNERS")


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({}, ["--owner", "acme"], "--owner is `acme`"),
        ({}, ["--owner", "@acme\n* @other"], "--owner is"),
        ({}, ["--owner", ""], "--owner is"),
        ({}, ["--shards", "2"], "--ci github"),
        ({"k8s": "a file"}, [], "k8s is not a directory"),
        ({"Tiltfile": "if"}, [], "Tiltfile:1 does not parse"),
    ],
)
def test_bad_input_writes_nothing(checkout, files, arguments, said):
    before = files_of(checkout.write(files))
    ran = checkout.seal("init", "--yes", *arguments)
    assert (ran.code, files_of(checkout)) == (1, before)
    assert said in ran.err


def test_a_tilt_project_keeps_its_files_and_is_given_the_lines_to_paste(checkout):
    tiltfile = (
        "allow_k8s_contexts('lab')\ncfg = config.parse()\nk8s_yaml(\n  'app.yaml')\ndocker_build('img', '.')"
    )
    own = {
        "Tiltfile": tiltfile,
        "app.yaml": deployment("shop", "img"),
        ".dockerignore": ".git",
        "CODEOWNERS": "",
    }
    ran = checkout.write(own).seal("init", "--yes", "--json", *OWNER)
    assert {path: text(checkout, path) for path in own} == own
    again = checkout.seal("init", "--yes", "--json", *OWNER).json
    assert (again["paths"], again["suggestions"]) == ([], ran.json["suggestions"])
    apply(checkout, ran.json["suggestions"])
    calls = [line.partition("(")[0] for line in text(checkout, "Tiltfile").splitlines() if line]
    assert calls == [
        *(
            "allow_k8s_contexts",
            "v1alpha1.extension_repo",
            "v1alpha1.extension",
            "load",
            "cfg = config.parse",
        ),
        *("select_k8s_overlay", "docker_build", "register_outcome_runner"),
    ]
    assert deployed(checkout) == ["Deployment/shop", "Service/shop"]
    assert text(checkout, ".dockerignore") == ".git\noutcomes\ntests-results\n.workspace/seal\n"
    follow_doctor(checkout)
    assert checkout.seal("doctor").code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"deploy/shop.yaml": deployment("shop"), "deploy/prod/shop.yaml": deployment("live")},
        {"k8s/shop.yaml": deployment("shop"), "compose.yaml": "services: {}\n"},
        {"k8s/dev/shop.yaml": deployment("shop")},
        {
            "k8s/base/shop.yaml": deployment("shop", readinessProbe={"tcpSocket": {"port": 8000}}),
            "k8s/base/kustomization.yaml": "resources: [shop.yaml]",
            "k8s/overlays/dev/kustomization.yaml": "resources: [../../base]",
            "k8s/overlays/prod/kustomization.yaml": "resources: [../../base]\nnamePrefix: live-",
        },
    ],
)
def test_manifests_become_the_overlay_wherever_they_are(checkout, files):
    follow_doctor(checkout.write(files | {"Dockerfile": "FROM busybox\n"}), *OWNER)
    assert checkout.seal("doctor").code == 0
    assert deployed(checkout) == ["Deployment/shop", "Service/shop"]
    call = "seal_service('shop', context='../..', dockerfile='../../Dockerfile')"
    assert call in text(checkout, "services/project/Tiltfile")


def test_dockerfiles_alone_are_given_manifests(checkout):
    files = {"API_v2/Dockerfile": "FROM a\n", "services/Web/Dockerfile": "FROM b\r\nexpose 3000/tcp\r\n"}
    checkout.write(files).seal("init", "--yes")
    assert checkout.seal("check").code == 0
    assert [name for name in deployed(checkout) if "Dep" in name] == ["Deployment/api-v2", "Deployment/web"]
    assert "base_url='http://web:3000'" in text(checkout, "Tiltfile")


def test_what_cannot_be_worked_out_is_said(checkout):
    files = {"Tiltfile": "k8s_yaml(helm('chart'))\n", "chart/Chart.yaml": "name: shop\n"}
    suggestions = checkout.write(files).seal("init", "--yes", "--json", *OWNER).json["suggestions"]
    assert [s["id"] for s in suggestions if s["apply"] == "manual"] == ["tiltfile:overlay", "tiltfile:runner"]
    assert checkout.seal("doctor").code == 1


def test_a_tree_with_no_application_is_given_only_an_owner(checkout):
    ran = checkout.promises({"cli/a/b": "true"}).seal("init", "--yes", "--json", *OWNER)
    assert ran.json["paths"] == [".github/CODEOWNERS"]
