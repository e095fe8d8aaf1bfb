import pytest

from seal.mcp.checks.base import Evidence, Finding
from seal.mcp.grade import grade


def findings(**verdicts):
    return [Finding(verdict.rstrip("_"), "") for verdict, number in verdicts.items() for _ in range(number)]


@pytest.mark.parametrize(
    ("passed", "letter"),
    [(90, "A"), (89, "B"), (75, "B"), (74, "C"), (60, "C"), (59, "D"), (45, "D"), (44, "F")],
)
def test_each_letter_starts_at_its_floor(passed, letter):
    assert str(grade(findings(pass_=passed, fail=100 - passed))) == letter


def test_partial_is_half_and_inconclusive_is_a_star():
    result = grade(findings(pass_=1, partial=1, inconclusive=5))
    assert (result.score, str(result), result.meets("B"), result.meets("A")) == (75, "B*", True, False)


def test_a_critical_failure_caps_the_grade_and_never_lifts_it():
    critical = Finding("fail", "", (Evidence("critical", "", ""),))
    assert str(grade([critical, *findings(pass_=99)])) == "D"
    assert str(grade([critical])) == "F"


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
