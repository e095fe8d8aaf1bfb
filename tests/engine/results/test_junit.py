import pytest

from seal.engine.results.junit import MAX_REPORT_BYTES, FailedTest, read_reports

GOOD = '<testcase classname="cart" name="pays"/>'


def suite(body, attributes=""):
    return f'<testsuite name="shop" {attributes}>{body}</testsuite>'


def case(body, attributes=""):
    return f'<testcase classname="cart" name="undoes" {attributes}>{body}</testcase>'


@pytest.fixture
def read(tmp_path):
    def read(*contents):
        paths = [tmp_path / f"report{index}.xml" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_reports(paths)

    return read


@pytest.mark.parametrize(
    "xml",
    [
        suite(GOOD + case("<skipped/>")),
        f"<testsuites>{suite('')}{suite(GOOD)}</testsuites>",
        f"<testsuites>{GOOD}</testsuites>",
        suite(GOOD, 'tests="7" time="1,000.5" errors=""'),
        suite(GOOD, 'xmlns="urn:example"'),
        suite(case("<flakyFailure/><flakyError/>")),
        "\ufeff" + suite(case("<system-out>#x1B[1m é &lt;failure&gt;</system-out>")),
        '\n<?xml version="1.0"?>' + suite(GOOD),
        suite(GOOD).encode("utf-16"),
    ],
)
def test_passes(read, xml):
    assert (read(xml).verdict, read(xml).passed) == ("pass", 1)


@pytest.mark.parametrize(
    "xml",
    [
        suite(GOOD + case("<error/>"), 'failures="0" errors="0"'),
        suite(GOOD + case("<skipped/><failure/>")),
        suite(case("<failure/><rerunFailure/>")),
        suite(GOOD + suite(suite(case("<failure/>")))),
        suite(GOOD + suite("<error>no database</error>")),
        suite(GOOD, 'errors="1"'),
        f'<testsuites failures="1">{suite(GOOD)}</testsuites>',
        f"<testsuites>{suite(GOOD)}{case('<failure/>')}</testsuites>",
        suite(case("", 'status="failed"')),
    ],
)
def test_fails(read, xml):
    assert (read(xml).verdict, read(xml).failed) == ("fail", 1)


@pytest.mark.parametrize(
    "xml", [suite(case("<skipped/>")), suite(case("", 'status="notrun"')), "<testsuites/>", "<coverage/>"]
)
def test_a_report_in_which_nothing_ran_counts_for_nothing(read, xml):
    assert read(xml).verdict == "no verdict"
    assert read(xml, suite(GOOD)).verdict == "pass"


@pytest.mark.parametrize(
    "xml",
    [
        "",
        suite(GOOD)[:-5],
        suite(GOOD + '<testcase time="0"/>'),
        suite(case("<system-out>\x1b[31m</system-out>")),
        suite(GOOD, 'failures="some"'),
        '<?xml version="1.0" encoding="nonesuch"?>' + suite(GOOD),
        '<!DOCTYPE testsuite [<!ENTITY name "pays">]>' + suite('<testcase name="&name;"/>'),
        '<TestRun xmlns="urn:example"/>',
    ],
)
def test_an_unreadable_report_spoils_a_green_one(read, xml):
    reports = read(suite(GOOD), xml)
    assert reports.verdict == "no verdict"
    assert reports.reason.startswith("report1.xml ")


def test_coverage_with_a_doctype_is_passed_over(read):
    assert read('<!DOCTYPE coverage SYSTEM "coverage.dtd"><coverage/>', suite(GOOD)).verdict == "pass"


def test_failures_are_named_and_counted(read):
    reports = read(suite(GOOD + case("<skipped/>")), suite(case('<failure message="still there"/>')), "")
    assert reports.failures == (FailedTest("cart.undoes", "still there"),)
    assert (reports.verdict, reports.reason) == ("fail", "1 failed: cart.undoes")
    assert (reports.passed, reports.failed, reports.skipped) == (1, 1, 1)


def test_no_report_a_missing_one_and_a_huge_one(tmp_path):
    path = tmp_path / "report.xml"
    assert read_reports([]).verdict == read_reports([path]).verdict == "no verdict"
    with path.open("wb") as file:
        file.truncate(MAX_REPORT_BYTES + 1)
    assert read_reports([path]).reason == "report.xml is larger than 64 MiB"
