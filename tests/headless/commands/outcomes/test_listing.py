import time

import pytest

from tests.projects import Checkout
from tests.records import add_rounds

A, B = "ui/list/an-item-survives", "ui/list/deleting"
QUARANTINE = f"outcomes/{A}/quarantine.md"


@pytest.fixture
def app(checkout):
    return checkout.promises({A: "true", B: None})


def quarantine(app):
    (found,) = app.seal("outcomes", "--json").json["quarantines"]
    return found


def commit_days_ago(app, days):
    app.git("add", "--all")
    app.git("commit", "--quiet", "--message", "Change", f"--date={int(time.time()) - days * 86400}")


def test_the_listing_as_text_as_bare_slugs_and_as_json(app):
    assert app.seal("outcomes").out == (
        "ui/list/an-item-survives  translated   an item survives\n"
        "ui/list/deleting          no test yet  deleting\n"
        "\n2 outcome(s), 1 translated.\n"
    )
    assert app.seal("outcomes", "--untranslated").out == f"{B}\n"
    assert app.seal("outcomes", "--untranslated", "--json").json["outcomes"] == [
        {"slug": B, "headline": "deleting", "translated": False, "quarantined": False}
    ]
    assert app.promises({B: "true"}).seal("outcomes", "--untranslated").out == ""


def test_a_project_without_a_tree_lists_nothing(checkout):
    ran = checkout.write({"Tiltfile": "", "services/api/Tiltfile": ""}).seal("outcomes")
    assert (ran.code, ran.out) == (0, "0 outcome(s), 0 translated.\n")


def test_options_before_a_subcommand_count_or_are_refused(app):
    (app.root / "outcomes").rename(app.root / "promises")
    assert app.seal("outcomes", "--outcomes-dir", "promises", "--json", "history", A).json["slug"] == A
    assert app.seal("outcomes", "--outcomes-dir", "nope", "loop", "--outcomes-dir", "promises").code == 0
    ran = app.seal("outcomes", "--untranslated", "loop")
    assert (ran.code, "`seal outcomes loop` does not take --untranslated" in ran.err) == (1, True)


@pytest.mark.parametrize(
    ("strip", "listed"),
    [("PFP", True), ("FP N", True), ("fpf", True), ("PU", True), ("FFPP", False), ("PF" + "P" * 9, False)],
)
def test_verdicts_that_went_back_and_forth_in_the_last_ten_runs_are_listed(app, strip, listed):
    add_rounds(app.project, {A: strip, "ui/list/since-deleted": ("PF" * 9)[: len(strip)]})
    assert [one["slug"] for one in app.seal("outcomes", "--json").json["unsteady"]] == [A] * listed
    assert (f"back and forth over the last 10 runs:\n  {A}\n" in app.seal("outcomes").out) == listed


@pytest.mark.parametrize(
    ("strip", "runs", "advice"),
    [
        ("Ff" + "p" * 10, 11, "--lift"),
        ("Pf" + "p" * 9, 10, None),
        ("p" * 10 + "Pp", 1, None),
        ("Pfnf", 3, "always fails"),
        ("Fff", 2, None),
        ("ffpff", 5, None),
    ],
)
def test_a_quarantine_is_judged_by_its_runs_since(app, strip, runs, advice):
    add_rounds(app.write({QUARANTINE: "Races\nthe cache.\n"}).project, {A: strip})
    found, text = quarantine(app), app.seal("outcomes").out
    assert found["runs"] == runs
    assert found["ready_to_lift"] == ("--lift" in text) == (advice == "--lift")
    assert found["always_fails"] == ("always fails" in text) == (advice == "always fails")
    assert "Races the cache." in text


def test_partial_passes_lift_nothing_and_a_partial_failure_starts_the_count_again(app):
    project = app.write({QUARANTINE: "Races."}).project
    add_rounds(project, {A: "p" * 10})
    add_rounds(project, {A: "P"}, branch="without-it")
    assert quarantine(app)["held_rounds"] == 10
    add_rounds(project, {A: "f" + "p" * 10}, kind="partial")
    assert quarantine(app)["held_rounds"] == 0


def test_a_quarantines_age_survives_a_fresh_clone_and_a_reworded_reason(app):
    commit_days_ago(app.commit().write({QUARANTINE: "Races."}), 12)
    commit_days_ago(app.write({QUARANTINE: "Races the cache."}), 3)
    app.git("clone", "--quiet", ".", "../full")
    app.git("clone", "--quiet", "--depth=1", f"file://{app.root}", "../shallow")
    assert "for 12 days; not run since" in Checkout(app.root.parent / "full").seal("outcomes").out
    assert "for 3 days or more;" in Checkout(app.root.parent / "shallow").seal("outcomes").out

    app.write({QUARANTINE: None}).commit().write({QUARANTINE: "Races again."})
    assert quarantine(app)["timing"]["age_seconds"] < 86400


def test_a_damaged_record_still_lists_the_promises(app):
    ran = app.write({".workspace/seal/record.sqlite": "not a database" * 100}).seal("outcomes")
    assert (ran.code, A in ran.out, "record.sqlite cannot be used" in ran.err) == (0, True, True)
