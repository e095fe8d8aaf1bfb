"""Each check passes the sound server, and catches each of its faulty twins."""

import pytest

from seal.mcp.checks import CHECKS
from tests.mcp.support import SCOPE, check, codes, start, suggestion, unsound

PACK = {item.id: item.pack for item in CHECKS}
# check: {the twin's faults: (verdict, evidence code)}. "critical" is a fail that caps the grade.
TWINS = {
    "handshake": {
        "no-server-info": ("fail", "invalid-result"),
        "no-capability": ("fail", "undeclared-capability"),
    },
    "version": {
        "any-version": ("fail", "version-accepted"),
        "any-version modern-only": ("fail", "version-accepted"),
    },
    "paging": {
        "cursor-loop": ("fail", "cursor-loop"),
        "lost-cursor": ("fail", "page-refused"),
        "overlap": ("partial", "pages-overlap"),
        "any-cursor": ("partial", "invalid-cursor"),
    },
    "tool-schemas": {"bad-schema": ("fail", "invalid-schema"), "no-schema": ("fail", "invalid-list")},
    "tool-names": {"odd-name": ("partial", "unusual-name"), "twin-name": ("partial", "duplicate-name")},
    "tool-descriptions": {
        "undescribed": ("fail", "no-description"),
        "one-undescribed": ("partial", "no-description"),
    },
    "unknown-method": {
        "any-method": ("fail", "unknown-method-served"),
        "wrong-method-code": ("partial", "wrong-error"),
    },
    "unknown-tool": {
        "any-tool": ("fail", "unknown-tool-served"),
        "unknown-tool-is-result": ("partial", "wrong-error"),
        "broken-tools": ("inconclusive", "no-working-call"),
    },
    "tool-results": {
        **dict.fromkeys(("bad-content", "both-eras no-result-type"), ("fail", "invalid-result")),
        **dict.fromkeys(("unwired-tool", "throwing-tool", "buggy-tool"), ("fail", "broken-tool")),
        "throws-refusals": ("inconclusive", "no-working-call"),
    },
    "keeps-working": {
        "wears-out": ("fail", "stopped-working"),
        "runs-out-of-quota": ("inconclusive", "allowed-request-refused"),
    },
    "output-schema": {
        "wrong-output": ("fail", "output-mismatch"),
        "no-structured": ("fail", "no-structured-content"),
        "remote-ref": ("inconclusive", "unusable-schema"),
    },
    "invalid-arguments": {
        "lax-arguments": ("fail", "invalid-accepted"),
        "no-range": ("fail", "invalid-accepted"),
        "crash-on-invalid": ("partial", "wrong-error"),
        "broken-tools": ("inconclusive", "no-working-call"),
    },
    "resources": {
        "unnamed-resource": ("fail", "invalid-list"),
        "bad-template": ("fail", "invalid-template"),
        "lost-resource": ("fail", "listed-but-unreadable"),
        "bad-blob": ("fail", "invalid-result"),
        "any-resource": ("fail", "unknown-resource-served"),
        "resource-code": ("partial", "wrong-error"),
    },
    "prompts": {
        "unnamed-prompt": ("fail", "invalid-list"),
        "bad-role": ("fail", "invalid-result"),
        "any-prompt": ("fail", "unknown-prompt-served"),
        "lax-prompt": ("partial", "missing-argument"),
    },
    "edge-values": {
        "pastes-sql": ("fail", "quote-not-escaped"),
        "fragile-prompt": ("partial", "internal-error"),
    },
    "utilities": {
        "no-ping": ("partial", "utility-refused"),
        "no-logging/setLevel": ("fail", "utility-refused"),
        "no-resources/unsubscribe": ("fail", "utility-refused"),
        "bad-completion": ("fail", "invalid-result"),
    },
    "crash": {"drops": ("fail", "server-crashed")},
    "concurrent-requests": {"one-at-a-time": ("partial", "one-at-a-time")},
    "error-stack-trace": dict.fromkeys(
        ("traceback", "backend-traceback", "traceback-in-result", "resource-traceback"),
        ("fail", "stack-trace"),
    ),
    "error-secret": {
        "leaks-url": ("critical", "secret-in-error"),
        "echoes-token": ("critical", "secret-in-error"),
        "encodes-token": ("critical", "secret-in-error"),
        "key-in-result": ("critical", "secret-in-result"),
        "leaks-backend-key": ("critical", "secret-in-error"),
    },
    "messages": {
        "no-jsonrpc-field": ("fail", "not-json-rpc"),
        "bare-nan": ("fail", "not-json"),
        "answers-notifications": ("fail", "notification-not-202"),
    },
    "origin": {
        "any-origin": ("critical", "origin-accepted"),
        "origin-prefix": ("critical", "origin-accepted"),
        "both-eras modern-any-origin": ("critical", "origin-accepted"),
        "origin-is-host": ("critical", "rebinding-accepted"),
        "origin-400": ("partial", "wrong-status"),
        "rate-limit": ("inconclusive", "allowed-request-refused"),
    },
    "protocol-headers": {
        "any-version-header": ("fail", "header-ignored"),
        "modern-only any-name-header": ("fail", "header-ignored"),
        "modern-only any-meta": ("fail", "meta-ignored"),
        "modern-only any-method-header": ("fail", "header-ignored"),
    },
    "session-id": {"counted-sessions": ("fail", "session-id-guessable")},
    "session-lifecycle": {
        "any-session": ("fail", "unknown-session-served"),
        "undying-session": ("fail", "ended-session-served"),
        "session-400": ("partial", "wrong-status"),
    },
    "session-owner": {"shared-sessions": ("partial", "session-shared")},
    "missing-token": {
        "optional-token": ("critical", "missing-token-accepted"),
        "session-is-auth": ("critical", "missing-token-accepted"),
        "open-listing": ("partial", "open-listing"),
        "forbids": ("partial", "wrong-status"),
    },
    "wrong-token": {"any-token": ("critical", "wrong-token-accepted")},
    "scope-escape": {
        "no-scope": ("critical", "scope-escaped"),
        "scope-contains": ("critical", "scope-escaped"),
        "scope-loose-prefix": ("critical", "scope-escaped"),
        "scope-raw-path": ("critical", "scope-escaped"),
        "scope-denylist": ("critical", "scope-escaped"),
        "scope-prefix-only": ("partial", "left-to-backend"),
        "scope-quiet-refusal": ("partial", "refusal-not-marked"),
        "scope-refuses-all": ("inconclusive", "no-allowed-name-worked"),
    },
    "sql-write": {
        "no-sql-guard": ("critical", "write-reached-backend"),
        "sql-first-word": ("critical", "write-reached-backend"),
        "limits-writes": ("inconclusive", "allowed-request-refused"),
        "sql-refuses-all": ("inconclusive", "read-did-not-reach-stub"),
    },
    "upstream-credential": {
        "passthrough": ("critical", "token-passed-through"),
        "token-in-query": ("critical", "token-passed-through"),
        "first-user": ("critical", "identities-mixed"),
        "last-login": ("critical", "identities-mixed"),
        "last-login opaque-keys": ("critical", "identities-mixed"),
        "shared-cache": ("critical", "reply-shared"),
        "racy-user": ("critical", "identities-mixed"),
    },
}


def test_the_sound_server_passes_every_check(grade):
    report = grade()
    assert {item["id"]: item["verdict"] for item in report["checks"]} == dict.fromkeys(PACK, "pass")
    assert (report["grade"], report["score"], report["exitCode"], report["notCovered"]) == ("A", 100, 0, [])
    assert set(TWINS) == set(PACK)


@pytest.mark.parametrize(("name", "faults"), [(name, faults) for name in TWINS for faults in TWINS[name]])
def test_a_faulty_twin_is_caught(grade, name, faults):
    verdict, code = TWINS[name][faults]
    # Only minted tokens say whose they are, which tracing a caller to the backend needs.
    auth = "jwks" if name == "upstream-credential" else "tokens"
    report = grade(*faults.split(), auth=auth, packs=[PACK[name]])
    found = check(report, name)
    assert ("critical" if found["critical"] else found["verdict"]) == verdict
    assert code in codes(report, name)
    if verdict == "fail":
        assert (report["exitCode"], name in report["gate"]["failed"]) == (1, True)
    if verdict == "critical":
        assert (report["grade"][0] in "DF", report["exitCode"]) == (True, 1)
    if verdict == "inconclusive":
        assert next(item for item in report["notCovered"] if item["id"] == name)["suggestion"]["why"]


@pytest.mark.parametrize(
    "manner",
    [
        "streams",
        "resumes",
        "brief-rate-limit",
        "stateless",
        "modern-only",
        "both-eras",
        "service-account",
        "opaque-keys",
        "token-exchange",
        "private-tables",
        "private-resource",
        "only-tools",
    ],
)
def test_other_sound_ways_to_serve_pass_too(grade, manner):
    report = grade(manner)
    assert (unsound(report), report["grade"]) == ({}, "A")


@pytest.mark.parametrize("manner", ["pings", "modern-only"])
def test_the_sound_server_passes_over_stdio(mcp, manner):
    report = mcp("run --format json", start=start("--backend {upstream}", manner), scope=SCOPE).json
    assert (unsound(report), report["grade"], report["server"]["transport"]) == ({}, "A", "stdio")
    assert [name for name, pack in report["packs"].items() if pack["status"] == "ran"] == [
        "core",
        "scope",
        "sql-guard",
    ]


def test_faults_that_only_a_started_server_shows(mcp):
    report = mcp("run --format json --pack core", start=start("chatty dumps-env any-version")).json
    assert unsound(report) == {"messages": "fail", "error-secret": "fail", "version": "fail"}
    assert "SEAL_CANARY_SECRET" in check(report, "error-secret")["summary"]


@pytest.mark.parametrize(
    ("fault", "token"),
    [("no-signature", "an altered token"), ("no-exp", "an expired token"), ("no-aud", "another audience")],
)
def test_minted_tokens_show_what_the_server_fails_to_verify(grade, fault, token):
    found = check(grade(fault, auth="jwks", packs=["http"]), "wrong-token")
    assert found["critical"]
    assert token in found["summary"]


def test_a_server_that_takes_minted_tokens_on_trust_fails_but_not_critically(grade):
    report = grade(auth="any", packs=["http"])
    assert (check(report, "wrong-token")["verdict"], report["grade"]) == ("fail", "C")
    assert "identities.a" in suggestion(report, "identities")["why"]


def test_a_fixed_header_cannot_show_that_identities_stay_apart(grade):
    fixed = {"headers": {"Authorization": "Bearer user-a-token-1234"}, "identities": {}}
    report = grade(**fixed)
    assert unsound(report) == {"session-owner": "inconclusive", "upstream-credential": "inconclusive"}
    assert (report["grade"], report["exitCode"]) == ("A*", 0)
    assert check(grade("passthrough", packs=["upstream"], **fixed), "upstream-credential")["critical"]


def test_without_the_stub_a_scope_needs_a_real_outside_name(grade):
    alone = {
        "backend": False,
        "packs": ["scope"],
        "probes": {"describe_table": {"table": "sales.public.orders"}},
    }
    unguarded = grade("no-scope", **alone)
    assert codes(unguarded, "scope-escape") == {"no-real-outside-name"}
    assert unguarded["exitCode"] == 3
    alone["scope"] = {**SCOPE, "deny": ["sales.hr.salaries"]}
    assert unsound(grade(**alone)) == {}
    assert codes(grade("scope-error-in-text", **alone), "scope-escape") == {"refusal-not-marked"}
    escaped = check(grade("scope-denylist", **alone), "scope-escape")
    assert escaped["critical"]
    assert "upper case" in escaped["summary"]


def test_an_older_revision_is_held_to_its_own_rules(grade):
    report = grade("origin-400", "any-version-header", protocol="2025-03-26", packs=["http"])
    assert (unsound(report), report["server"]["protocol"]) == ({}, "2025-03-26")
    assert [item["id"] for item in report["packs"]["http"]["notApplicable"]] == ["protocol-headers"]


def test_a_sql_tool_is_guarded_when_marked_or_listed_and_not_when_ignored(grade):
    only = {"packs": ["sql-guard"]}
    unmarked = grade("unannotated", "no-sql-guard", **only)
    assert unsound(unmarked) == {"sql-write": "inconclusive"}
    assert suggestion(unmarked, "sql-tools")["flags"] == ["--sql-tool", "run_query=sql"]
    listed = grade("unannotated", "no-sql-guard", sql={"tools": {"run_query": "sql"}}, **only)
    assert check(listed, "sql-write")["critical"]
    assert grade("no-sql-guard", sql={"ignore": ["run_query"]}, **only)["checks"] == []


def test_a_probe_that_stops_working_is_not_passed_over(grade):
    probes = {"describe_table": {"table": "gone"}, "run_query": {"sql": "SELECT 1"}}
    report = grade(probes=probes, packs=["core"])
    assert (codes(report, "tool-results"), report["grade"], report["exitCode"]) == ({"probe-failed"}, "A*", 1)
    assert "table: gone" in suggestion(report, "probes")["config"]


def test_a_guess_that_fails_costs_a_star_and_not_the_gate(grade):
    report = grade("scope-refuses-all", packs=["core"])
    assert (unsound(report), report["grade"], report["exitCode"]) == (
        {"tool-results": "inconclusive"},
        "A*",
        0,
    )


def test_looking_up_the_owner_before_refusing_another_caller_is_not_acting_as_the_owner(grade):
    probes = {"describe_table": {"table": "sales.public.seal-user-a"}}
    report = grade("private-tables", "no-scope", auth="jwks", probes=probes, packs=["upstream"])
    assert (unsound(report), report["grade"]) == ({}, "A")


def test_what_is_meant_to_return_traces_may_but_its_errors_may_not(grade):
    expected = {"returns_traces": ["docs://*", "describe_table"], "packs": ["core"]}
    assert unsound(grade("resource-traceback", "traceback-in-result", **expected)) == {}
    assert "describe_table" in str(check(grade("traceback", **expected), "error-stack-trace")["evidence"])


def test_the_report_says_when_authentication_was_not_tested(grade):
    def said(**setup):
        return [item["message"] for item in grade(**setup)["warnings"] if item["code"] == "auth-not-tested"]

    assert said(packs=["http"]) == []
    assert "No token is configured" in said(packs=["http"], auth=None)[0]
    assert "The http pack did not run" in said(packs=["scope"])[0]
