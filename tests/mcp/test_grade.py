import pytest

from seal.mcp.checks.base import CheckResult, Evidence
from seal.mcp.grade import grade as graded


def findings(**verdicts):
    return [
        CheckResult(verdict.rstrip("_"), "") for verdict, number in verdicts.items() for _ in range(number)
    ]


@pytest.mark.parametrize(
    ("score", "letter"),
    [(90, "A"), (89, "B"), (75, "B"), (74, "C"), (60, "C"), (59, "D"), (45, "D"), (44, "F")],
)
def test_each_letter_starts_at_its_floor(score, letter):
    lost = 100 - score
    mix = {"pass_": 100 - 2 * lost, "partial": 2 * lost} if score > 50 else {"pass_": score, "fail": lost}
    assert str(graded(findings(**mix))) == letter


def test_one_failed_check_is_below_the_default_gate_whatever_the_score(mcp, serve):
    url = serve("any-method").url
    ended = mcp(f"run --url {url} --pack core")
    assert ended.code == 1
    assert "capped by a failed check; failed: unknown-method" in ended.out.splitlines()[-1]
    assert mcp(f"run --url {url} --pack core --fail-under C").code == 0


@pytest.mark.parametrize(
    ("fault", "flags"),
    [
        ("broken-tools", ""),
        ("broken-tools", "--pack http"),
        ("errors-in-text", ""),
        ("unannotated", ""),
    ],
)
def test_with_no_call_that_worked_there_is_no_grade(mcp, serve, fault, flags):
    ended = mcp(f"run --url {serve(*fault.split()).url} --fail-under F --json {flags}")
    assert (ended.code, ended.json["grade"], ended.json["score"]) == (3, None, None)
    assert ended.json["suggestions"][0]["command"].startswith("seal mcp init --probes")
    assert "No grade, since no call worked." in ended.err


def test_a_server_with_no_tools_is_graded_on_what_can_be_read(mcp, serve):
    ended = mcp(f"run --url {serve('no-tools').url} --json --pack core --require resources --require prompts")
    assert (ended.code, ended.json["grade"]) == (0, "A")


def test_probes_that_all_fail_are_a_failure_with_no_grade(mcp, serve):
    ended = mcp("run --json --pack core", url=serve("broken-tools").url, probes={"add": {"a": 1, "b": 2}})
    assert (ended.code, ended.json["grade"], ended.json["gate"]["unmet"]) == (1, None, ["tool-results"])


@pytest.mark.parametrize(
    ("fault", "name"), [("scope-refuses-all", "scope-escape"), ("sql-elsewhere", "sql-write")]
)
def test_a_check_that_the_config_set_up_must_be_seen(grade, fault, name):
    report = grade(fault)
    assert (report["exitCode"], report["gate"]["unmet"]) == (1, [name])


def test_partial_is_half_and_inconclusive_is_a_star():
    result = graded(findings(pass_=1, partial=1, inconclusive=5))
    assert (result.score, str(result), result.meets("B"), result.meets("A")) == (75, "B*", True, False)


def test_a_critical_failure_caps_the_grade_and_never_lifts_it():
    critical = CheckResult("fail", "", (Evidence("critical", "", ""),))
    assert str(graded([critical, *findings(pass_=99)])) == "D"
    assert str(graded([critical])) == "F"


@pytest.mark.parametrize("flags", ["--pack scope", "--pack sql-guard"])
def test_nothing_graded_is_exit_3_even_with_the_lowest_gate(mcp, serve, flags):
    ended = mcp(f"run --url {serve().url} --fail-under F {flags}")
    assert (ended.code, "Nothing was graded." in ended.out) == (3, True)


def test_a_server_that_offers_nothing_is_not_graded(mcp, serve):
    ended = mcp(f"run --url {serve('empty').url} --format json")
    assert (ended.code, ended.json["grade"], ended.json["suggestions"][0]["id"]) == (3, None, "empty-server")


def test_a_required_check_must_be_seen_to_pass(mcp, serve):
    url = serve().url
    assert mcp(f"run --url {url} --require origin").code == 0
    ended = mcp(f"run --url {url} --require sql-write --require missing-token --format json")
    assert (ended.code, ended.json["gate"]["unmet"]) == (1, ["sql-write", "missing-token"])
