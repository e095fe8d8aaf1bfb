"""Which XML files count as JUnit reports."""

import pytest

from seal.engine.results.junit import read_reports


@pytest.mark.parametrize(
    ("xml", "verdict", "reason"),
    [
        ("<coverage/>", "no verdict", "there is no JUnit report among report.xml"),
        ("<testsuite/>", "no verdict", "no test ran"),
        ('<testsuite errors="1" name="shop"/>', "fail", "1 failed: shop"),
        ("<results><testcase><failure/></testcase></results>", "fail", "1 failed: a test with no name"),
        (
            '<testsuite><testcase name="a"><skipped/></testcase></testsuite>',
            "no verdict",
            "no test ran (1 skipped)",
        ),
    ],
)
def test_a_file_is_a_report_by_its_root_or_its_cases(tmp_path, xml, verdict, reason):
    (path := tmp_path / "report.xml").write_text(xml)
    reports = read_reports([path])
    assert (reports.verdict, reports.reason) == (verdict, reason)
