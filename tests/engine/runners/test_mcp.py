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
