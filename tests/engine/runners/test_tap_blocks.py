"""Where a YAML block starts and ends decides whether a failing subtest is seen."""

import pytest

from seal.engine.runners.tap.reader import TapReader


@pytest.mark.parametrize(
    ("text", "verdict", "detail"),
    [
        ("ok a\n  ---\n  ...\n    not ok inner\nok b", "FAIL", None),
        ("ok a\n  ---\n  ...\n  ---\n    not ok inner\nok b", "FAIL", None),
        ("ok a\n---\n    not ok inner\nok b", "FAIL", None),
        ("ok a\noutput\n  ---\n    not ok inner\nok b", "FAIL", None),
        ("  ---\n    not ok inner\nok b", "FAIL", None),
        ("ok a\n  ---\n  log: |\n    ...\n\n    not ok quoted\n  ...\nok b", "PASS", None),
        ("    1..1\nok b", "no verdict", None),
        ("    1..2\n    ok one\n    ok two\nok b", "PASS", None),
        ("    not ok inner\n      ---\n      message: it broke\n      ...\nnot ok b", "FAIL", "it broke"),
        ("not ok b\nother output\n# it broke", "FAIL", "it broke"),
        ("not ok b\n# Subtest: c\n# about c", "FAIL", None),
    ],
)
def test_the_last_point_of_a_stream(text, verdict, detail):
    *_, point = filter(None, list(map(TapReader().feed, text.split("\n"))))
    assert (point.name, point.verdict, point.detail) == ("b", verdict, detail)


def test_the_timeout_is_not_put_off_by_output_that_is_no_verdict(checkout):
    chatter = "for turn in $(seq 200); do echo working; sleep 0.02; done"
    ran = checkout.promises({"g/e/it": chatter}, timeout_seconds=0.15).seal("outcomes", "run", "--all")
    assert ran.code == 1 and "timed out" in ran.out
