import base64
import json

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from seal.engine.results.junit import read_reports
from tests.evidence import PNG, SLUG, TRACEBACK, UNRULY, leave, run_suite

FORMATS = ("junit", "markdown", "html")


def report(checkout, form):
    ran = checkout.seal("outcomes", "report", "--format", form)
    assert ran.code == 0, ran.err
    return ran.out


def is_green(checkout, form):
    text = report(checkout, form)
    if form == "junit":
        path = checkout.root.parent / "junit.xml"
        path.write_text(text)
        return read_reports([path]).verdict == "pass"
    assert ("Green: " in text) != ("Red: " in text)
    return "Green: " in text


def unfinish(checkout):
    path = checkout.root / "tests-results/outcomes/run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"finished": None}))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda checkout: checkout.write({"services/api/src/store.py": ""}),
        lambda checkout: checkout.promises({"api/items/new": "true"}),
        lambda checkout: checkout.write({"outcomes/api/items/excused/quarantine.md": None}),
        unfinish,
    ],
    ids=["stale", "no verdict", "FAIL", "unfinished"],
)
def test_a_report_is_green_exactly_when_the_reading_is(checkout, spoil):
    checkout.write({"outcomes/api/items/excused/quarantine.md": "Flaky."})
    run_suite(checkout, {SLUG: "true", "api/items/excused": "false", "api/items/wish": None})
    assert all(is_green(checkout, form) for form in FORMATS)
    assert "Green: 1 of 3" in report(checkout, "markdown")
    spoil(checkout)
    assert checkout.seal("outcomes", "run").code == 1
    assert not any(is_green(checkout, form) for form in FORMATS)


def test_users_text_stays_text_and_red_comes_first(checkout):
    run_suite(checkout, {"api/a/holds": "true", SLUG: "false"})
    checkout.write({f"outcomes/{SLUG}/prompt.md": f"# {UNRULY}\n\n```\n</details></pre><img src=x>\n"})
    leave(checkout, {"log.txt": f"````\n{UNRULY}\0", "services/api.log": TRACEBACK})
    leave(checkout, {"screenshot.png": PNG, "trace.zip": b"PK the trace"})

    failed, held = next(iter(JUnitXml.fromstring(report(checkout, "junit").encode())))
    assert held.is_passed and failed.name == SLUG and "<script>alert(1)</script> ]]> &" in failed.system_out
    assert "services/api/src/store.py:2" in failed.result[0].text

    rendered = MarkdownIt("commonmark").enable("table").render(report(checkout, "markdown"))
    page = report(checkout, "html")
    for html in (rendered, page):
        assert "&lt;script&gt;alert(1)" in html and "KeyError: 7" in html and "\x1b" not in html
        assert "<script" not in html and "<img src=x" not in html and 'href="http' not in html
        assert html.count("<details") == html.count("</details>")
        assert html.index(SLUG) < html.index("api/a/holds")
    assert page.isascii() and "&#233;" in page
    assert base64.b64encode(PNG).decode() in page and page.count("data:image") == 1
    leave(checkout, {"screenshot.png": b"PK a trace by another name"})
    assert "data:image" not in report(checkout, "html")


def test_it_writes_only_the_file_asked_for_and_adds_no_round(checkout):
    checkout.promises({SLUG: "true"}).commit()
    leave(checkout, {"passed": "0"})
    before = set(checkout.root.rglob("*"))
    ran = checkout.seal("outcomes", "report", "--format", "html", "--out", "new/report.html", "--json")
    assert (ran.code, ran.json["ok"], ran.json["green"], ran.verdicts) == (0, True, False, {SLUG: "FAIL"})
    assert "FAIL (unstamped)" in (checkout.root / "new/report.html").read_text()
    assert {path.name for path in set(checkout.root.rglob("*")) - before} == {"new", "report.html"}
    assert (
        checkout.seal("outcomes", "report", "--format", "junit", "--json").json["report"].startswith("<?xml")
    )


@pytest.mark.parametrize(
    "flags",
    [
        ("--out", f"outcomes/{SLUG}/prompt.md"),
        ("--out", f"tests-results/outcomes/{SLUG}/passed"),
        ("--out", "."),
        ("--results-dir", "mistyped"),
        ("--results-dir", "."),
    ],
)
def test_a_wrong_place_is_refused(checkout, flags):
    ran = checkout.promises({SLUG: "true"}).seal("outcomes", "report", "--format", "html", *flags)
    assert ran.code == 1 and flags[0] in ran.err and not ran.out


def test_a_suite_in_which_nothing_held_is_not_called_green(checkout):
    checkout.promises({"g/e/it": "false"}).write({"outcomes/g/e/it/quarantine.md": "a race"})
    checkout.seal("outcomes", "run", "--all")
    assert report(checkout, "markdown").startswith("## ⚪ No verdict on the suite: 0 of 1")
