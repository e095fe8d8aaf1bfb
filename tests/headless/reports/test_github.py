from dataclasses import replace

import pytest

from seal.common.errors import Finding, FindingsError, SealError
from seal.engine.results.reading import read_results
from seal.engine.verdicts import Report, Result, Verdict
from seal.headless.reports.github import publish, publish_error
from tests.evidence import SLUG, STORE, TRACEBACK, leave
from tests.projects import Checkout


@pytest.fixture
def summary(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


@pytest.fixture
def shop(checkout, monkeypatch):
    """A project below the top of its repository."""
    shop = Checkout(checkout.root / "apps/shop").write({"services/api/src/store.py": STORE})
    shop.promises({SLUG: "true", "api/items/holds": "true", "api/items/unrun": "true"})
    checkout.commit()
    leave(shop, {"passed": "0", "services/api.log": TRACEBACK})
    leave(shop, {"passed": "1"}, "api/items/holds")
    monkeypatch.chdir(shop.root)
    return shop


def test_failures_are_annotated_from_the_top_of_the_repository(shop, summary, capsys):
    shop.write({f"outcomes/{SLUG}/prompt.md": "# 100%0A::stop-commands::x\n"})
    summary.write_text("Earlier words")
    publish(shop.tree, replace(read_results(shop.tree), problems=["A pod died.\r\n::add-mask::e"]))
    out, err = capsys.readouterr()
    whole, failed, unrun = err.splitlines()
    assert not out and whole == "::error title=The run as a whole is red::A pod died.%0A::add-mask::e"
    title = f"title=FAIL (unstamped)%3A {SLUG}"
    assert failed.startswith(
        f"::error file=apps/shop/services/api/src/store.py,line=2,{title}::100%250A::stop"
    )
    assert unrun.startswith("::error file=apps/shop/outcomes/api/items/unrun/prompt.md,line=1,")
    assert summary.read_text().startswith("Earlier words\n## ❌ Red: 2 of 3")


def test_findings_and_errors(shop, summary, capsys):
    publish_error(FindingsError([Finding("credentials", "bad", "No <b>.", "services/a,b/.env", 3, "Fix.")]))
    publish_error(SealError("environment", "api did not build:\n::set-output name=x::y", "Mend it."))
    finding, error = capsys.readouterr().err.splitlines()
    assert (
        finding
        == "::error file=apps/shop/services/a%2Cb/.env,line=3,title=credentials%3A bad::No <b>.%0AFix."
    )
    assert error.endswith("::api did not build:%0A::set-output name=x::y%0AMend it.")
    assert "`services/a,b/.env:3` No \\<b\\>. Fix." in summary.read_text()


def test_the_summary_stays_within_what_github_takes(shop, summary, capsys):
    summary.write_text("x" * 990_000)
    publish(
        shop.tree, Report("round", [Result(f"a/b/c{n}", Verdict.FAIL, reason="é" * 400) for n in range(999)])
    )
    assert summary.stat().st_size < 1024 * 1024
    assert "Red: 999 of 999" in summary.read_text() and "too long to show" in summary.read_text()
    assert len(capsys.readouterr().err.splitlines()) == 10


def test_a_shard_is_not_called_green(shop, summary):
    publish(shop.tree, Report("shard", [Result(SLUG, Verdict.PASS)]))
    assert "No verdict on the suite" in summary.read_text() and "Green" not in summary.read_text()


def test_an_unwritable_summary_is_only_a_remark(shop, summary, capsys):
    summary.mkdir()
    publish(shop.tree, Report("round", []))
    assert "could not be written" in capsys.readouterr().err


def test_elsewhere_nothing_happens(shop, summary, monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_ACTIONS")
    publish(shop.tree, read_results(shop.tree))
    publish_error(SealError("usage", "Wrong.", "Mend it."))
    assert capsys.readouterr() == ("", "") and not summary.exists()
