"""A crash is a failed check that shows the call, and the rest is graded all the same."""

import pytest

from seal.mcp.checks import CHECKS
from tests.mcp.support import check, free_port, start, unsound

CORE = {item.id for item in CHECKS if item.pack == "core"}


@pytest.mark.parametrize("over_http", [False, True])
def test_a_started_server_is_restarted_and_graded_to_the_end(mcp, monkeypatch, over_http):
    monkeypatch.setenv("DB_PASSWORD", "correct-horse-battery")
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp" if over_http else None
    ended = mcp("run --json --pack core", start=start("dies-on-empty", f"--port {port}" * over_http), url=url)
    report = ended.json
    assert (ended.code, report["grade"], {item["id"] for item in report["checks"]}) == (1, "C", CORE)
    assert unsound(report) == {"crash": "fail", "edge-values": "fail"}
    [evidence] = check(report, "crash")["evidence"]
    assert 'exited with status 7 on tools/call run_query with {"sql": ""}' in evidence["message"]
    assert ("fatal: ***" in ended.err, "fatal" in ended.out) == (True, False)


def test_a_server_that_does_not_come_back_leaves_the_rest_unseen(mcp):
    ended = mcp("run --json --fail-under F", start=f"mkdir once && {start('dies')}")
    report = ended.json
    assert (ended.code, report["grade"], report["gate"]["failed"]) == (1, None, ["crash"])
    assert check(report, "unknown-method")["verdict"] == "inconclusive"
    assert 'tools/call add with {"a": 1, "b": 1}' in check(report, "crash")["summary"]


def test_a_crash_counts_whichever_packs_run(mcp):
    ended = mcp("run --pack scope", start=start("dies-listing"))
    assert (ended.code, "exited with status 7 on prompts/list" in ended.out) == (1, True)
    doctor = mcp("doctor")
    assert (doctor.code, "on prompts/list" in doctor.err) == (4, True)
