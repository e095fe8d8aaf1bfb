import yaml

from tests.mcp.support import start


def test_the_graders_exit_code_is_the_verdict_and_its_report_the_evidence(checkout):
    configs = {
        "sound": {"start": start(), "fail_under": "B"},
        "unmet": {"start": start(), "fail_under": "B", "require": ["scope-escape"]},
        "faulty": {"start": start("any-method"), "fail_under": "B"},
        "idle": {"start": start("broken-tools"), "fail_under": "B"},
        "absent": {"start": "false", "fail_under": "B"},
    }
    for name, config in configs.items():
        checkout.write(
            {
                f"outcomes/m/e/{name}/prompt.md": "# it\n",
                f"outcomes/m/e/{name}/seal-mcp.yaml": yaml.dump(config),
            }
        )
    checkout.write({"outcomes/seal-test-config.json": {"runner": [{"name": "m", "runner_type": "mcp"}]}})

    # A variable must not be able to change what a code owner approved.
    ran = checkout.seal(
        "outcomes", "run", "--all", "--json", env={"SEAL_MCP_REQUIRE": "[]", "SEAL_MCP_START": "true"}
    )

    assert ran.verdicts == {
        "m/e/absent": "no verdict",
        "m/e/faulty": "FAIL",
        "m/e/idle": "no verdict",
        "m/e/sound": "PASS",
        "m/e/unmet": "FAIL",
    }
    _, faulty, idle, sound, unmet = ran.json["outcomes"]
    assert "failed: unknown-method" in faulty["reason"]
    assert "init --probes" in idle["reason"]
    assert "authentication was not tested" in sound["reason"]
    assert "scope-escape" in unmet["reason"]
    assert "tests-results/outcomes/m/e/unmet/report.json" in unmet["evidence"]
    assert "scope-escape" in checkout.seal("outcomes", "explain", "m/e/unmet").out


def test_a_server_that_shows_a_value_from_the_store_breaks_the_promise(checkout):
    provider = {"scheme": "vault://", "cli": "echo", "form": "get", "command": ["echo", "vN4tq8-{item}"]}
    config = yaml.dump({"start": start("shows-setting"), "packs": ["core"], "fail_under": "B"})
    files = {"seal-credentials-config.json": {"provider": [provider]}}
    groups = {"plain": "eu-west-1-primary", "stored": "vault://shop"}
    for group, value in groups.items():
        files[f"outcomes/{group}/.env"] = f"SETTING={value}\n"
        files[f"outcomes/{group}/e/it/prompt.md"] = "# it\n"
        files[f"outcomes/{group}/e/it/seal-mcp.yaml"] = config
    runners = [{"name": group, "runner_type": "mcp"} for group in groups]
    checkout.write({**files, "outcomes/seal-test-config.json": {"runner": runners}})

    ran = checkout.seal("outcomes", "run", "--all", "--json")

    assert ran.verdicts == {"plain/e/it": "PASS", "stored/e/it": "FAIL"}
    assert "failed: error-secret" in ran.json["outcomes"][1]["reason"]
