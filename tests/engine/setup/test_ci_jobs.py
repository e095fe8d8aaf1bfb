import json
import re
import subprocess
from importlib import resources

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
