import pytest

SLUG = "api/items/first"
# Fails every other time, and leaves its count in the project.
ALTERNATES = "echo >> count; test $(($(wc -l < count) % 2)) = 0"


@pytest.fixture
def app(checkout):
    return checkout.promises({SLUG: "grep -q good app/*"}).write({"app/code": "good\n"}).commit()


def run(app, files=None, *flags):
    app.write(files or {}).seal("outcomes", "run", *(flags or ["--all"]))


def flips(app):
    return [
        (f["at"], f["after"], f["cause"])
        for f in app.seal("outcomes", "history", SLUG, "--json").json["flips"]
    ]


def test_each_flip_names_what_changed(app):
    run(app)
    run(app, {"app/code": "bad\n"})
    run(app, {"app/code": "worse\n"}, SLUG)
    run(app, {"app/untracked.py": "good\n"})
    run(app, {f"outcomes/{SLUG}/test.sh": "false\n", "app/code": "good\n"})
    assert flips(app) == [(1, "FAIL", "application"), (3, "PASS", "application"), (4, "FAIL", "test")]
    runs = app.seal("outcomes", "history", SLUG, "--json").json["runs"]
    assert [r["kind"] for r in runs] == ["round", "round", "partial", "round", "round"]
    assert all(r["timing"]["seconds"] >= 0 for r in runs)
    text = app.seal("outcomes", "history", SLUG).out
    assert "Passed 2 of 5 run(s); 3 flip(s) (application: 2, test: 1)." in text
    assert "diagnose" not in text


def test_a_flaky_test_is_not_excused_by_its_own_leavings_or_a_saved_report(app):
    run(app.promises({SLUG: ALTERNATES}))
    run(app, {"report.json": "{}"})
    run(app)
    assert flips(app) == [(1, "PASS", "neither"), (2, "FAIL", "neither")]
    assert f"`seal outcomes diagnose {SLUG}`" in app.seal("outcomes", "history", SLUG).out


def test_a_failure_that_was_not_confirmed_is_a_flip_of_its_own(app):
    run(app.promises({SLUG: ALTERNATES}), None, "--all", "--confirm")
    assert flips(app) == [(0, "PASS", "neither")]
    assert "FAIL (not confirmed)" in app.seal("outcomes", "history", SLUG).out


def test_an_edit_during_a_run_does_not_make_a_test_look_flaky(app):
    run(app.promises({SLUG: "test -e ../armed && echo bad > app/code; grep -q good app/code"}))
    run(app, {"../armed": ""})
    assert flips(app) == [(1, "FAIL", "application")]


def test_a_promise_that_never_ran_has_an_empty_history_and_an_unknown_one_is_an_error(app):
    ran = app.seal("outcomes", "history", SLUG)
    assert (ran.code, "holds no run of it" in ran.out) == (0, True)
    ran = app.seal("outcomes", "history", "api/items/nope", "--json")
    assert (ran.code, SLUG in ran.json["error"]["message"]) == (1, True)
