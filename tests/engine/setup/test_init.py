import io
import re
import socket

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
        ({}, ["--base-url", "localhost:8000"], "http://localhost:8080"),
        ({}, ["--base-url", "http://localhost:99999"], "--base-url is not"),
        ({}, ["--base-url", "http://a/')\nlocal('x"], "--base-url is not"),
        ({}, ["--tiltfile", "gone"], "--tiltfile is `gone`"),
        ({}, ["--apply", "--agent"], "only print"),
        ({}, ["shop"], "only --apply runs"),
        ({"a/Tiltfile": "", "b/Tiltfile": ""}, [], "a/Tiltfile, b/Tiltfile"),
        ({"outcomes/model.py": ""}, [], "SEAL_OUTCOMES_DIR"),
        ({"k8s": "a file"}, [], "k8s is not a directory"),
        ({"Tiltfile": "if"}, [], "Tiltfile:1 does not parse"),
    ],
)
def test_bad_input_writes_nothing(checkout, files, arguments, said):
    before = files_of(checkout.write(files))
    ran = checkout.seal("init", "--yes", *arguments)
    assert (ran.code, files_of(checkout)) == (1, before)
    assert said in ran.err


def test_a_tilt_project_keeps_its_files_and_is_given_the_lines_to_paste(checkout, machine):
    machine.tool("tilt", f'[ "$1" = version ] || : >{checkout.root}/ran; echo v0.36.3')
    tiltfile = (
        "allow_k8s_contexts('lab')\ncfg = config.parse()\nk8s_yaml(\n  'app.yaml')\ndocker_build('img', '.')\n"
        "k8s_resource('shop', port_forwards=['5432:5432', '8001:8000'])"
    )
    own = {
        "Tiltfile": tiltfile,
        "app.yaml": deployment("shop", "img"),
        ".dockerignore": ".git",
        "CODEOWNERS": "",
    }
    ran = checkout.write(own).seal("init", "--yes", "--json", *OWNER)
    assert {path: text(checkout, path) for path in own} == own
    assert {path.partition("/")[0] for path in ran.json["paths"]} == {"outcomes"}
    again = checkout.seal("init", "--yes", "--json", *OWNER).json
    assert (again["paths"], again["suggestions"]) == ([], ran.json["suggestions"])
    apply(checkout, ran.json["suggestions"])
    calls = [line.partition("(")[0] for line in text(checkout, "Tiltfile").splitlines() if "(" in line]
    assert calls == [
        *(
            "allow_k8s_contexts",
            "v1alpha1.extension_repo",
            "v1alpha1.extension",
            "load",
            "cfg = config.parse",
        ),
        *("k8s_yaml", "docker_build", "k8s_resource", "register_outcome_runner"),
    ]
    assert "base_url='http://localhost:8001'" in text(checkout, "Tiltfile")
    assert text(checkout, ".dockerignore") == ".git\noutcomes\ntests-results\n.workspace/seal\n"
    assert follow_doctor(checkout) == []
    doctor = checkout.seal("doctor")
    assert doctor.code == 0
    assert "`shop` of Deployment shop has no readinessProbe" in doctor.out
    assert not (checkout.root / "ran").exists()


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (
            {"deploy/shop.yaml": deployment("shop"), "deploy/prod/shop.yaml": deployment("live")},
            "k8s_yaml('deploy/shop.yaml')",
        ),
        (
            {
                "k8s/shop.yaml": deployment("shop"),
                "compose.yaml": "services: {}\n",
                "catalog-info.yaml": "apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: a}",
            },
            "k8s_yaml('k8s/shop.yaml')",
        ),
        (
            {
                "k8s/base/shop.yaml": deployment("shop"),
                "k8s/base/kustomization.yaml": "resources: [shop.yaml]",
                "k8s/overlays/dev/kustomization.yaml": "resources: [../../base]",
                "k8s/overlays/prod/kustomization.yaml": "resources: [../../base]\nnamePrefix: live-",
            },
            "k8s_yaml(kustomize('k8s/overlays/dev'))",
        ),
    ],
)
def test_manifests_are_deployed_from_where_they_lie(checkout, files, line):
    ran = checkout.write(files | {"Dockerfile": "FROM busybox\n"}).seal("init", "--yes", "--json", *OWNER)
    added = {path.partition("/")[0] for path in ran.json["paths"]}
    assert added == {"Tiltfile", "outcomes", ".github", ".dockerignore"}
    assert checkout.seal("doctor").code == 0
    tiltfile = text(checkout, "Tiltfile")
    assert {line, "docker_build('shop', '.')"} <= set(tiltfile.splitlines())
    assert re.search(r"'shop', port_forwards='(\d+):8000'.*localhost:\1'", tiltfile, re.DOTALL)


def test_dockerfiles_alone_are_given_manifests_and_a_port_that_is_free(checkout):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        files = {
            "API_v2/Dockerfile": "FROM a\n",
            "services/Web/Dockerfile": f"FROM b\r\nexpose {port}/tcp\r\n",
        }
        checkout.write(files).seal("init", "--yes")
    assert checkout.seal("check").code == 0
    assert [name for name in deployed(checkout) if "Dep" in name] == ["Deployment/api-v2", "Deployment/web"]
    forward = re.search(
        rf"'web', port_forwards='(\d+):{port}'.*localhost:\1'", text(checkout, "Tiltfile"), re.S
    )
    assert int(forward[1]) != port


def test_an_address_that_cannot_be_read_is_left_to_a_person(checkout):
    files = {"Tiltfile": "k8s_yaml(local('make yaml'))\nk8s_resource('shop', port_forwards=PORT)\n"}
    suggestions = checkout.write(files).seal("init", "--yes", "--json", *OWNER).json["suggestions"]
    assert [s["id"] for s in suggestions if s["apply"] == "manual"] == ["tiltfile:runner"]
    apply(checkout, suggestions)
    assert checkout.seal("doctor").code == 1


def test_a_tree_with_no_application_is_given_only_an_owner(checkout):
    ran = checkout.promises({"cli/a/b": "true"}).seal("init", "--yes", "--json", *OWNER)
    assert ran.json["paths"] == [".github/CODEOWNERS"]
