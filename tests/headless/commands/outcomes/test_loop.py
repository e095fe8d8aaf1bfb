import pytest

A, B = "api/items/first", "api/items/second"
CONFIG = "outcomes/seal-test-config.json"


@pytest.fixture
def app(checkout):
    checkout.promises({A: "grep -q one app/code", B: "grep -q two app/code"})
    return checkout.write({"app/code": "nothing\n"}).commit()


def play(app, *codes):
    for code in codes:
        app.write({"app/code": f"{code}\n"})
        ran = app.seal("outcomes", "run", "--all", "--json")
    return ran


def limit(app, **loop):
    app.write({CONFIG: {"runner": [{"name": "api", "runner_type": "tap"}], "loop": loop}})


def rounds(app):
    return app.seal("outcomes", "loop", "--json").json["rounds"]


def test_no_loop_is_no_failure_and_leaves_no_file(app):
    ran = app.seal("outcomes", "loop")
    assert (ran.code, ran.out.startswith("No loop on main: no round has been run yet.")) == (0, True)
    assert not (app.root / ".workspace").exists()


def test_two_fixes_that_undo_each_other_are_named_in_the_round_it_happens(app):
    assert play(app, "nothing", "one", "two").json["stop"] == ["cycle"]
    failing = app.seal("outcomes", "run", "--all")
    assert f"should stop: a cycle. Round 2 fixed {A} (after changes to app/code)" in failing.err

    ran = app.seal("outcomes", "loop", "--json")
    assert (ran.code, ran.json["ok"], ran.json["stop"]) == (1, False, ["cycle"])
    assert [(r["fixed"], r["broke"], r["red"], r["changed_files"]) for r in ran.json["rounds"]] == [
        ([], [], [A, B], []),
        ([A], [], [B], ["app/code"]),
        ([B], [A], [A], ["app/code"]),
        ([], [], [A], []),
    ]
    assert ran.json["cycles"] == [
        {
            "slug": A,
            "fixed_in": 2,
            "fixed_by": ["app/code"],
            "broke_in": 3,
            "broken_by": ["app/code"],
            "looks_flaky": False,
        }
    ]
    text = app.seal("outcomes", "loop")
    assert (text.code, text.err) == (1, "seal: This loop should stop: cycle.\n")
    assert f"Round 3  1 red\n  changed  app/code\n  fixed    {B}\n  broke    {A}\n" in text.out
    assert "pull against each other: compare `seal outcomes loop --diff 2` and `--diff 3`" in text.out
    assert "-one\n+two\n" in app.seal("outcomes", "loop", "--diff", "3").out


def test_a_cycle_with_no_edit_behind_it_points_at_the_test(app):
    app.promises({A: "test -e ../flag"})
    play(app, "nothing")
    (app.root.parent / "flag").touch()
    play(app, "nothing")
    (app.root.parent / "flag").unlink()
    assert f"may be flaky: `seal outcomes diagnose {A}`" in play(app, "nothing").err


def test_a_round_with_nothing_red_ends_the_loop_and_its_diffs_stay_at_hand(app):
    assert play(app, "one", "one two").json["stop"] == []
    ran = app.seal("outcomes", "loop")
    assert (ran.code, "the last round had nothing red" in ran.out) == (0, True)
    assert "+one two\n" in app.seal("outcomes", "loop", "--diff", "2").out
    play(app, "two")
    assert [(r["broke"], r["changed_files"]) for r in rounds(app)] == [([A], ["app/code"])]


def test_the_backstop_follows_the_config_as_it_is_now(app):
    limit(app, max_iterations=2)
    assert play(app, "one").json["stop"] == []
    assert play(app, "one").json["stop"] == ["iterations"]
    assert "raise `loop.max_iterations`" in app.seal("outcomes", "loop").out
    limit(app, max_minutes=0.00001)
    assert app.seal("outcomes", "loop", "--json").json["stop"] == ["minutes"]
    limit(app, max_iterations=0)
    assert "`loop.max_iterations`" in app.seal("outcomes", "loop", "--json").json["error"]["message"]
    limit(app)
    assert app.seal("outcomes", "loop", "--json").json["budget"]["iterations_left"] == 8


def test_a_loop_belongs_to_one_branch(app):
    play(app, "nothing")
    app.git("switch", "--quiet", "--create", "other")
    assert rounds(app) == []
    play(app, "one")
    app.git("switch", "--quiet", "main")
    play(app, "nothing")
    assert [(r["red"], r["changed_files"]) for r in rounds(app)] == [([A, B], [])] * 2


def test_partial_and_failed_runs_are_attempts_and_no_rounds(app):
    play(app, "nothing")
    assert app.seal("outcomes", "run", A, "--json").json["stop"] == []
    (app.root / "outcomes/api/run").chmod(0o644)
    assert "error" in app.seal("outcomes", "run", "--all", "--json").json
    loop = app.seal("outcomes", "loop", "--json").json
    assert len(loop["rounds"]) == 1
    assert [(a["kind"], a["status"]) for a in loop["attempts"]] == [
        ("partial", "finished"),
        ("round", "failed"),
    ]
    assert f"(no round: a run of {A})" in app.seal("outcomes", "loop").out


def test_unstamped_results_add_one_round_with_its_changes(app):
    for when, (first, second) in enumerate(["00", "10"]):
        results = {f"tests-results/outcomes/{A}/passed": first, f"tests-results/outcomes/{B}/passed": second}
        app.write({"app/code": f"try {when}\n", **results})
        app.seal("outcomes", "run")
        app.seal("outcomes", "run")
    assert [(r["fixed"], r["changed_files"]) for r in rounds(app)] == [([], []), ([A], ["app/code"])]
    assert [f["cause"] for f in app.seal("outcomes", "history", A, "--json").json["flips"]] == ["application"]


def test_a_round_that_touched_the_tree_is_marked_and_a_quarantine_fixes_nothing(app):
    play(app, "nothing")
    app.write({f"outcomes/{A}/quarantine.md": "Races the cache.\n"})
    play(app, "nothing")
    assert [(r["touched_tree"], r["fixed"], r["red"]) for r in rounds(app)] == [
        (False, [], [A, B]),
        (True, [], [B]),
    ]
    assert "touched the outcome tree" in app.seal("outcomes", "loop").out


@pytest.mark.parametrize(("number", "said"), [("0", "no round 0"), ("2", "no round 2"), ("1", "first round")])
def test_a_diff_that_does_not_exist_says_why(app, number, said):
    play(app, "nothing")
    ran = app.seal("outcomes", "loop", "--diff", number)
    assert (ran.code, ran.out, said in ran.err) == (1, "", True)
