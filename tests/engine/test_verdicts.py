"""The rule that turns verdicts into green or red, in every state that a result can be in."""

import pytest

from seal.engine.results.reading import reproduced
from seal.engine.verdicts import Report, Result, Verdict

PASS, FAIL, NONE, UNTRANSLATED = Verdict.PASS, Verdict.FAIL, Verdict.NONE, Verdict.UNTRANSLATED


@pytest.mark.parametrize(
    ("verdict", "quarantined", "edited", "counted_as", "green"),
    [
        (PASS, False, False, "passed", True),
        (PASS, False, True, "stale", False),
        (PASS, True, False, "quarantined", True),
        (PASS, True, True, "quarantined", True),
        (FAIL, False, False, "failed", False),
        (FAIL, False, True, "failed", False),
        (FAIL, True, False, "quarantined", True),
        (NONE, False, False, "no verdict", False),
        (NONE, True, False, "quarantined", True),
        (UNTRANSLATED, False, False, "no test yet", True),
        (UNTRANSLATED, True, False, "no test yet", True),
    ],
)
def test_a_result_counts_once(verdict, quarantined, edited, counted_as, green):
    result = Result("g/e/it", verdict, quarantined, changed=("app.py",) * edited)
    report = Report("round", [result])
    assert (report.tally(), report.green, result.held) == ({counted_as: 1}, green, counted_as == "passed")


def test_a_problem_outweighs_every_pass():
    assert not Report("round", [Result("g/e/it", PASS)], problems=["A service died."]).green


@pytest.mark.parametrize(
    ("first", "again", "run", "confirmed"),
    [
        (FAIL, FAIL, "a", True),
        (FAIL, PASS, "a", False),
        (FAIL, NONE, "a", None),
        (NONE, NONE, "a", True),
        (NONE, NONE, None, None),
        (NONE, FAIL, "a", True),
    ],
)
def test_a_failure_is_confirmed_only_by_a_second_one(first, again, run, confirmed):
    assert reproduced(Result("g/e/it", first), Result("g/e/it", again, run=run)) is confirmed
