import json
import re
import subprocess
from importlib import resources
from types import SimpleNamespace

import jsonschema
import pytest
import yaml

from seal import install
from tests.projects import SEAL

HINT = "Line one\nsteps: ${{ secrets.ALL }}\u2028key: 'x"


def job(checkout, platform, *arguments, **options):
    ran = checkout.seal("init", "--ci", platform, *arguments, **options)
    assert ran.code == 0, ran.err
    return yaml.safe_load(ran.out), ran.out


@pytest.fixture
def nested(checkout):
    """A project below the repository's top, with a provider whose text is awkward."""
    shop = type(checkout)(checkout.commit().root / "apps/my shop")
    shop.seal("init", "--yes")
    provider = {"scheme": "v", "cli": "vaultctl", "form": "get", "command": ["{item}"], "install_hint": HINT}
    return shop.write(
        {"seal-credentials-config.json": {"provider": [provider]}, "services/hello/.env": "A=v://a"}
    )


def test_the_github_job_has_least_permissions_and_this_version(nested):
    workflow, text = job(nested, "github")
    assert workflow["permissions"] == {"contents": "read"}
    assert workflow["defaults"]["run"]["working-directory"] == "apps/my shop/"
    steps = workflow["jobs"]["seal"]["steps"]
    assert steps[0]["with"] == {"fetch-depth": 0, "persist-credentials": False}
    assert any(install.requirement() in step.get("run", "") for step in steps)
    assert "TODO: install vaultctl" in text
    assert "TODO: give vaultctl its token" in text
    assert "secrets.ALL" not in json.dumps(steps)


def test_the_required_check_cannot_pass_by_being_skipped(started):
    verdict = job(started, "github", "--shards", "3")[0]["jobs"]["seal"]
    last = verdict["steps"][-1]
    assert verdict["if"] == last["if"] == "${{ always() }}"
    for result in ("success", "failure", "cancelled", "skipped"):
        code = subprocess.run(["/bin/sh", "-c", last["run"]], env={"SHARDS": result}).returncode
        assert (code == 0) == (result == "success")


def test_the_gitlab_jobs_fit_its_schema(nested):
    schema = json.loads(
        (resources.files("check_jsonschema") / "builtin_schemas/vendor/gitlab-ci.json").read_text()
    )
    validator = jsonschema.Draft7Validator(schema)
    for shards in ("1", "3"):
        pipeline, text = job(nested, "gitlab", "--shards", shards)
        validator.validate(pipeline)
        assert "secrets.ALL" not in json.dumps(pipeline)
        assert "TODO: give vaultctl its token" in text
    assert not validator.is_valid(pipeline | {"seal": {"scripts": []}})


def test_the_printed_commands_shard_merge_and_report(checkout):
    checkout.promises({"cli/a/one": "true", "cli/a/two": "true"}).commit()
    pipeline = job(checkout, "gitlab", "--shards", "2")[0]
    line, (merge,) = pipeline["seal-shard"]["script"][-1], pipeline["seal"]["script"]

    def run(line, **env):
        env["PATH"] = f"{SEAL.rpartition('/')[0]}:/usr/bin:/bin"
        return subprocess.run(
            ["bash", "-c", line], cwd=checkout.root, env=env, capture_output=True, text=True
        )

    assert run(line, CI_NODE_INDEX="1", CI_NODE_TOTAL="2").returncode == 0
    assert "Shard 2/2 is missing" in checkout.seal("outcomes", "merge", "seal-shards/1").err
    assert run(line, CI_NODE_INDEX="2", CI_NODE_TOTAL="2").returncode == 0
    assert run(merge).returncode == 0
    assert checkout.seal(*pipeline["seal"]["after_script"][1].split()[1:]).code == 0
    assert (checkout.root / pipeline["seal"]["artifacts"]["reports"]["junit"]).read_text().count(
        "<testcase"
    ) == 2


def test_a_directory_that_a_job_would_expand_is_refused(checkout):
    ran = checkout.write({"${{ x }}/.keep": ""}).commit().seal("init", "--ci", "github", cwd="${{ x }}")
    assert (ran.code, ran.out) == (1, "")


def test_an_agent_is_told_only_commands_and_flags_that_exist(started):
    commands = set(
        re.findall(r"`seal ((?:outcomes|check|doctor)[^`]*)`", started.seal("init", "--agent").out)
    )
    assert "outcomes loop" in commands
    for command in commands:
        words = [word for word in command.split() if word.isalpha()]
        usage = started.seal(*words, "--help")
        assert usage.code == 0
        assert all(flag in usage.out for flag in ("--json", *re.findall(r"--\w+", command)))


def test_a_job_without_a_cluster_checks_before_it_runs(checkout):
    checkout.promises({"cli/a/one": "true"}).commit()
    steps = job(checkout, "github")[0]["jobs"]["seal"]["steps"]
    for lines in ([step.get("run") for step in steps], job(checkout, "gitlab")[0]["seal"]["script"]):
        assert lines.index("seal check") + 1 == lines.index("seal outcomes run --all")


def printed(checkout, platform):
    """The job without its comments."""
    return json.dumps(job(checkout, platform)[0])


@pytest.mark.parametrize(
    ("tiltfile", "runner", "installed"),
    [
        ("k8s_yaml('app.yaml')  # Not helm.", "tap", {"kind", "dind"}),
        ("select_k8s_overlay()", "tap", {"kind", "dind", "helm"}),
        ("k8s_yaml(helm('chart'))", "tap", {"kind", "dind", "helm"}),
        ("load('ext://helm_resource', deploy='helm_resource')", "tap", {"kind", "dind", "helm"}),
        (
            "load('ext://deployment', 'deployment_create')\nlocal_resource('a', 'true')",
            "tap",
            {"kind", "dind"},
        ),
        ("docker_compose('compose.yaml')", "tap", {"dind", "compose"}),
        ("local_resource('web', serve_cmd='python app.py')", "tap", set()),
        ("local_resource('web', serve_cmd='python app.py')", "custom", {"kind", "dind"}),
    ],
)
def test_a_job_installs_what_the_tiltfile_needs_and_no_more(checkout, tiltfile, runner, installed):
    checkout.promises({"cli/a/one": "true"}, runner_type=runner).write({"Tiltfile": tiltfile})
    if "overlay" in tiltfile:
        checkout.write({"k8s/dev/kustomization.yaml": "helmCharts: [{name: shop}]\n"})
    signs = {
        "kind": "kind create cluster",
        "helm": "get.helm.sh",
        "dind": "-dind",
        "compose": "docker-compose",
    }
    for platform, expected in (("gitlab", installed), ("github", installed - {"dind", "compose"})):
        text = printed(checkout, platform)
        assert {tool for tool, sign in signs.items() if sign in text} == expected
        assert "tilt-dev/tilt" in text and "seal ci" in text
        assert bool(re.search(r"--image kindest/node:\S+@sha256:", text)) == ("kind" in expected)
    for line in job(checkout, "gitlab")[0]["seal"]["script"]:
        assert subprocess.run(["/bin/bash", "-n", "-c", line]).returncode == 0


ON_MERGE_REQUESTS = {"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}


@pytest.mark.parametrize(
    ("pipeline", "adds_a_workflow"),
    [
        ({"unit": {"script": ["true"]}}, False),
        ({"unit": {"rules": [{"if": "$CI_COMMIT_BRANCH"}]}}, False),
        ({"unit": {"rules": [ON_MERGE_REQUESTS | {"when": "never"}, {"when": "always"}]}}, False),
        ({"workflow": {"rules": [ON_MERGE_REQUESTS]}, "unit": {"rules": [ON_MERGE_REQUESTS]}}, False),
        ({"unit": {"rules": [ON_MERGE_REQUESTS]}}, True),
        ({"unit": {"rules": [{"changes": ["src/*"]}]}}, True),
        ({"include": [{"local": "/ci/*.yml"}]}, True),
    ],
)
def test_on_gitlab_the_gate_is_in_the_same_pipeline_as_the_other_jobs(checkout, pipeline, adds_a_workflow):
    files = {".gitlab-ci.yml": yaml.safe_dump(pipeline), "ci/lint.yml": "lint: {only: [merge_requests]}\n"}
    added = job(checkout.promises({"cli/a/one": "true"}).write(files), "gitlab")[0]
    assert ("workflow" in added) is adds_a_workflow
    assert not {"rules", "only", "except"} & {*added[".seal"], *added["seal"]}
    suggested = [suggestion["id"] for suggestion in checkout.seal("doctor", "--json").json["suggestions"]]
    assert ("gitlab-workflow" in suggested) is adds_a_workflow


def test_on_gitlab_the_job_is_in_a_stage_that_exists(checkout):
    checkout.promises({"cli/a/one": "true"}).write({".gitlab-ci.yml": "stages: [.pre, verify, ship]\n"})
    assert job(checkout, "gitlab")[0][".seal"]["stage"] == "verify"
    checkout.write({".gitlab-ci.yml": "stages:\n\t- verify\n"})
    assert "no valid YAML" in checkout.seal("init", "--ci", "gitlab").err


def test_every_artifact_expires(nested):
    jobs = job(nested, "github", "--shards", "2")[0]["jobs"].values()
    uploads = [step for each in jobs for step in each["steps"] if "upload-artifact" in step.get("uses", "")]
    assert [step["with"]["retention-days"] for step in uploads] == [14, 14]
    pipeline = job(nested, "gitlab", "--shards", "2")[0]
    assert [pipeline[name]["artifacts"]["expire_in"] for name in ("seal", "seal-shard")] == ["14 days"] * 2


def test_a_copy_from_a_clone_is_installed_from_its_origin_at_its_commit(checkout, monkeypatch):
    record = SimpleNamespace(read_text=lambda _: json.dumps({"url": checkout.root.as_uri(), "dir_info": {}}))
    monkeypatch.setattr(install.metadata, "distribution", lambda _: record)
    commit = checkout.write({"README.md": ""}).commit().git("rev-parse", "HEAD").strip()
    for origin, url in [
        ("git@example.com:acme/seal.git", f"git+https://example.com/acme/seal.git@{commit}"),
        ("ssh://git@example.com:2222/acme/seal", f"git+https://example.com/acme/seal@{commit}"),
        ("https://me:token@example.com:8443/seal", f"git+https://example.com:8443/seal@{commit}"),
        ("/srv/git/seal", install.UNKNOWN_SOURCE),
    ]:
        checkout.git("config", "remote.origin.url", origin)
        assert install.requirement() == f"seal-gate @ {url}"
