"""A person at a terminal, a CI job with flags only, and an agent that reads JSON."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from seal.mcp.checks import CHECKS
from tests.mcp.support import BEARER, IDENTITIES, SCOPE, check, free_port, start, suggestion, unsound


def shell(script, **env):
    seal = f'seal() {{ {shlex.quote(sys.executable)} -m seal "$@"; }}\n'
    return subprocess.run(["bash", "-c", seal + script], capture_output=True, text=True, env=os.environ | env)


def read_report():
    return json.loads(Path("report.json").read_text())


def test_a_person(mcp, serve):
    server = serve()
    assert mcp(f"init --from-url {server.url} --yes").code == 0

    doctor = mcp("doctor")
    assert doctor.code == 0
    packs, advice = doctor.out.split("Suggestions")
    assert "core       would run" in packs
    assert "scope      would not run. No scope is declared" in packs
    assert "--scope-tool describe_table=table --scope-allow sales.public." in advice
    assert "upstream: true" in advice
    assert "seal mcp init --probes --write --yes" in advice
    assert server.core.tools.called == []

    assert mcp("init --probes --write --yes").code == 0
    probes = yaml.safe_load(Path("seal-mcp.yaml").read_text())["probes"]
    assert list(probes) == ["add", "describe_table", "drop_table", "run_query"]
    assert probes["describe_table"] == {"table": "sales.public.orders"}
    assert "probes" not in mcp("doctor").out

    run = mcp("run")
    assert run.code == 0
    assert run.out.splitlines()[-1].startswith("Grade A* (score 100; not covered: sql-write).")
    assert "drop_table" not in dict(server.core.tools.called)


@pytest.mark.parametrize(("fault", "code", "grade"), [("", 0, "A"), ("passthrough", 1, "D")])
def test_a_ci_job_with_flags_only(fault, code, grade):
    port = free_port()
    server = start(f"--auth jwks {fault} --backend {{upstream}} --port {port}")
    ended = shell(f"""
        SEAL_MCP_SCOPE__ALLOW='["sales.public."]' \\
        seal mcp run --start "{server}" --url http://127.0.0.1:{port}/mcp \\
          --upstream --scope-tool describe_table=table --header "Authorization: Bearer {{bearer}}" \\
          --format json --out report.json --fail-under B
    """)
    report = read_report()
    assert (ended.returncode, report["grade"], ended.stdout) == (code, grade, "")
    assert {pack["status"] for pack in report["packs"].values()} == {"ran"}
    assert f"Grade {grade}" in ended.stderr
    assert ("token in the Authorization header" in ended.stderr) == bool(fault)
    assert "eyJ" not in Path("report.json").read_text() + ended.stderr


@pytest.mark.parametrize("platform", ["github", "gitlab"])
def test_the_printed_job_grades_without_the_file(mcp, platform):
    port = free_port()
    config = {"start": start(f"--auth jwks --backend {{upstream}} --port {port}"), "scope": SCOPE}
    config |= {"url": f"http://127.0.0.1:{port}/mcp", "headers": {**BEARER, "X-Tenant": "it's-private"}}
    printed = mcp(f"init --ci {platform}", **config)
    assert "it's-private" not in printed.out
    assert "MCP_X_TENANT" in printed.err
    job = yaml.safe_load(printed.out)
    if platform == "github":
        install, script = [step["run"] for step in job["jobs"]["grade"]["steps"] if "run" in step]
    else:
        install, script = job["seal-mcp"]["script"]
    assert ("retention-days: 14" if platform == "github" else "expire_in: 14 days") in printed.out
    assert install.startswith("pip install 'seal-gate[mcp] @ ")
    Path("seal-mcp.yaml").unlink()
    assert shell(script, MCP_X_TENANT="shop").returncode == 0
    assert (read_report()["grade"], len(read_report()["checks"])) == ("A", len(CHECKS))


@pytest.mark.parametrize("command", ["serve é 😀", "one\n  two  \n\n# three", "a\tb \u2028 \x1b: c"])
def test_the_printed_job_keeps_the_start_command_as_it_is(mcp, command):
    github = yaml.safe_load(mcp("init --ci github", start=command).out)["jobs"]["grade"]["steps"][3]["run"]
    gitlab = yaml.safe_load(mcp("init --ci gitlab").out)["seal-mcp"]["script"][1]
    assert github == gitlab
    assert f"--start {shlex.quote(command)} \\\n" in github


def test_an_agent(mcp, serve, monkeypatch):
    stub_port = free_port()
    url = serve(auth="tokens", backend=f"http://127.0.0.1:{stub_port}").url
    config = {"url": url, "stub": {"port": stub_port}}

    refused = mcp(f"doctor --url {url} --json")
    assert refused.code == 3
    advice = suggestion(refused.json, "identities")
    assert set(advice) == {"id", "kind", "why", "config", "flags", "command"}

    minted = mcp(f"run --upstream --format json {shlex.join(advice['flags'])}", **config)
    assert (minted.code, minted.json["grade"]) == (3, None)
    assert check(minted.json, "upstream-credential")["summary"] == "The server refused the minted tokens."
    assert "`identities.a` and `identities.b`" in suggestion(minted.json, "identities")["why"]

    monkeypatch.setenv("MCP_TOKEN_A", IDENTITIES["a"])
    monkeypatch.setenv("MCP_TOKEN_B", IDENTITIES["b"])
    config |= yaml.safe_load(advice["config"])
    doctor = mcp("doctor --json", **config).json
    assert {tool["name"]: tool["access"] for tool in doctor["tools"]}["drop_table"] == "may-write"
    assert [doctor["packs"][name]["status"] for name in ("http", "scope")] == ["would-run", "skipped"]
    with Path("seal-mcp.yaml").open("a") as file:
        file.writelines(item["config"] for item in doctor["suggestions"])
    assert mcp("init --probes --write --yes").code == 0

    assert mcp("run --scope-allow wrong.prefix. --format json --out report.json").code == 1
    assert [item["id"] for item in read_report()["notCovered"]] == ["scope-escape"]
    assert "`scope.allow`" in suggestion(read_report(), "scope-allow")["why"]

    assert mcp("run --format json --out report.json").code == 0
    first = read_report()
    assert (first["grade"], unsound(first), first["suggestions"]) == ("A", {}, [])

    Path("seal-mcp.yaml").unlink()
    replayed = mcp("run --replay report.json --format json").json
    assert {**replayed, "timing": None} == {**first, "timing": None}


def test_two_runs_differ_only_in_timing(mcp):
    port = free_port()
    faults = "traceback no-scope no-sql-guard passthrough echoes-token lax-arguments counted-sessions"
    server = start(f"--auth jwks --backend {{upstream}} --port {port} {faults}")
    config = {"start": server, "url": f"http://127.0.0.1:{port}/mcp", "headers": BEARER, "scope": SCOPE}
    first, second = (mcp("run --format json", **config).json for _ in range(2))
    assert len(unsound(first)) == 7
    assert first.pop("timing") != second.pop("timing")
    assert json.dumps(first) == json.dumps(second)


def test_a_server_on_the_official_sdk_in_both_eras(mcp):
    port = free_port()
    command = shlex.join([sys.executable, str(Path(__file__).with_name("sdk_server.py")), "2", str(port)])
    for protocol in ("auto", "2026-07-28"):
        url = f"http://127.0.0.1:{port}/mcp"
        report = mcp("run --format json", start=command, url=url, protocol=protocol).json
        assert (report["grade"], "fail" in unsound(report).values()) == ("A", False)
        assert check(report, "tool-results")["summary"] == "Results are well formed for 2 of 2 tools."
