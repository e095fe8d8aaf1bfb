"""Ways to a green with a promise broken, by haste or by accident. Each must be red.

Those that need a cluster are in tests/cluster/test_false_greens.py.
"""

import json
import os
import shutil
import sys

import pytest

ADDS, DELETES = "app/list/adds", "app/list/deletes"
RESULTS = "tests-results/outcomes"


@pytest.fixture
def green(checkout):
    """A project whose last round was green."""
    checkout.promises({ADDS: "grep -q adds services/app.txt", DELETES: "grep -q deletes services/app.txt"})
    checkout.write(
        {"services/app.txt": "adds deletes\n", "README.md": "", "outcomes/app/helpers/lib.sh": ""}
    ).commit()
    assert checkout.seal("outcomes", "run", "--all").code == 0
    return checkout


def broken(checkout):
    return checkout.write({"services/app.txt": "adds\n"})


def assert_red(checkout, said, *arguments):
    ran = checkout.seal("outcomes", *(arguments or ["run"]))
    assert ran.code == 1, ran.out
    assert said in ran.out + ran.err


def edit_that_git_is_told_to_overlook(flag):
    return lambda c: (c.git("update-index", flag, "services/app.txt"), broken(c))


def edit_that_keeps_size_and_time(checkout):
    path = checkout.root / "services/app.txt"
    before = path.stat()
    path.write_text("adds DELETES\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


EDITS = {
    "an edit": (broken, "services/app.txt"),
    "a staged edit": (lambda c: broken(c).git("add", "."), "services/app.txt"),
    "a committed edit": (lambda c: broken(c).commit(), "services/app.txt"),
    "a deletion": (lambda c: c.write({"services/app.txt": None}), "services/app.txt"),
    "a rename": (lambda c: c.git("mv", "README.md", "OTHER.md"), "OTHER.md"),
    "a mode": (lambda c: (c.root / "README.md").chmod(0o755), "README.md"),
    "a new file in a service": (lambda c: c.write({"services/api/new.py": "x"}), "services/api/new.py"),
    "a new manifest": (lambda c: c.write({"k8s/dev/new.yaml": "x"}), "k8s/dev/new.yaml"),
    "a new third-party file": (
        lambda c: c.write({"third-party/db/init.sql": "x"}),
        "third-party/db/init.sql",
    ),
    "a new file at the top": (lambda c: c.write({"conftest.py": "x"}), "conftest.py"),
    "new settings at the top": (lambda c: c.write({"config.json": "x"}), "config.json"),
    "a new package": (lambda c: c.write({"plugins/tax/rate.py": "x"}), "plugins/tax/rate.py"),
    "new data among sources": (lambda c: c.write({"services/fr/words.json": "x"}), "services/fr/words.json"),
    "a new page called logs": (lambda c: c.write({"services/logs/page.tsx": "x"}), "services/logs/page.tsx"),
    "a new program at the top": (lambda c: c.write({"bin/server": "x"}), "bin/server"),
    "a new VERSION": (lambda c: c.write({"VERSION": "x"}), "VERSION"),
    "a package called build": (lambda c: c.write({"services/build/a.py": "x"}), "services/build/a.py"),
    "data in one called out": (lambda c: c.write({"services/out/a.json": "x"}), "services/out/a.json"),
    "assume-unchanged": (edit_that_git_is_told_to_overlook("--assume-unchanged"), "services/app.txt"),
    "skip-worktree": (edit_that_git_is_told_to_overlook("--skip-worktree"), "services/app.txt"),
    "the same size and time": (edit_that_keeps_size_and_time, "services/app.txt"),
}


@pytest.mark.parametrize(("edit", "named"), EDITS.values(), ids=EDITS)
def test_reading_a_pass_for_other_code(green, edit, named):
    edit(green)
    assert_red(green, "PASS (stale)")
    assert_red(green, named)


def test_an_edit_to_an_ignored_env_file_or_behind_a_link(green):
    names = [".env", "api/.env", "services/api/.env", "../far/tool", "../far/data/prices.json"]
    green.write({".gitignore": ".env\n", "services/api/a.py": "", **dict.fromkeys(names[1:], "A=1")})
    (green.root / "services/tool").symlink_to("../../far/tool")
    (green.root / "services/data").symlink_to("../../far/data")
    assert green.commit().seal("outcomes", "run", "--all").code == 0
    for name in names:
        assert_red(green.write({name: "A=2"}), name)
        green.write({name: None if name == ".env" else "A=1"})
    assert green.seal("outcomes", "run").code == 0


@pytest.mark.parametrize("name", ["services/flags.json", "services/new.json", "bin/server"])
def test_an_untracked_source_that_is_written_during_the_run(green, name):
    green.write({"services/flags.json": "1", "bin/server": "#!/bin/sh\n"})
    green.write({f"outcomes/{DELETES}/test.sh": f"echo 2 >{name}"})
    assert_red(green, f"{name} changed or was saved", "run", "--all")
    assert_red(green, name)


def test_ignored_output_in_the_tree_is_no_part_of_a_test_and_its_input_is(green):
    output = ["outcomes/app/.coverage", f"outcomes/{ADDS}/out.log", f"outcomes/{ADDS}/report.xml"]
    inputs = [f"outcomes/{ADDS}/sample.log", f"outcomes/{ADDS}/local.xml", "outcomes/app/.env"]
    green.write(dict.fromkeys(inputs[:1], "A=1")).commit().write(dict.fromkeys(inputs[1:], "A=1"))
    green.write({".gitignore": ".coverage\n*.log\n*.xml\n.env\n"})
    green.write({f"outcomes/{ADDS}/test.sh": f"echo $$ | tee {' '.join(output)}"})
    assert [green.seal("outcomes", "run", *more).code for more in (["--all"], ["--all"], [])] == [0, 0, 0]
    for name in inputs:
        assert_red(green.write({name: "A=2"}), "changed since it ran")
        green.write({name: "A=1"})


@pytest.mark.skipif(sys.platform != "linux", reason="Only inotify tells a write from a change of mode.")
def test_an_idle_chmod_or_a_hard_link_voids_nothing_but_a_write_through_the_link_does(green):
    script = "chmod u+r README.md outcomes/app/run; ln -f services/app.txt ../linked"
    assert green.write({f"outcomes/{ADDS}/test.sh": script}).seal("outcomes", "run", "--all").code == 0
    green.write({f"outcomes/{ADDS}/test.sh": "echo x >../linked; echo adds deletes >../linked"})
    assert_red(green, "services/app.txt changed", "run", "--all")


def test_an_edit_inside_a_submodule(green, tmp_path):
    library = type(green)(tmp_path / "library").write({"code.txt": "1"}).commit()
    green.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.root), "vendor")
    green.commit().write({"vendor/code.txt": "2"}).seal("outcomes", "run", "--all")
    assert green.seal("outcomes", "run").code == 0
    assert_red(green.write({"vendor/code.txt": "3"}), "vendor")


@pytest.mark.parametrize("setting", ["no git", "no commit", "ignored by the repository around it"])
def test_an_edit_where_git_tracks_nothing(checkout, setting):
    checkout.promises({ADDS: "true"}).write({"index.html": "one"})
    if setting != "no git":
        checkout.git("init", "--quiet", "." if setting == "no commit" else "..")
        checkout.write({"../.gitignore": "*\n"})
    assert checkout.seal("outcomes", "run", "--all").code == 0
    assert checkout.seal("outcomes", "run").code == 0
    assert_red(checkout.write({"index.html": "two"}), "index.html")


def test_what_changes_nothing_leaves_a_pass_fresh(green):
    green.write({"out": "", "report.html": "old", "services/app.txt": "adds deletes more\n", "calls": "1"})
    green.write({f"outcomes/{ADDS}/test.sh": "echo >>calls"})
    assert green.seal("outcomes", "run", "--all").code == 0
    green.git("commit", "--quiet", "--message=Same", "services")
    green.write({"out": "saved", "report.html": "new", "notes.md": "new", "services/__pycache__/a.pyc": "x"})
    green.write({f"outcomes/{ADDS}/.DS_Store": "", f"outcomes/{ADDS}/prompt.md": "# in other words\n"})
    assert green.seal("outcomes", "run").code == 0


@pytest.mark.parametrize(
    "files",
    [
        {f"outcomes/{ADDS}/test.sh": "false"},
        {f"outcomes/{ADDS}/data.json": "{}"},
        {"outcomes/app/helpers/lib.sh": "changed"},
        {"outcomes/app/run": "#!/bin/sh\n"},
        {"outcomes/app/.env": "A=1"},
        {"outcomes/conftest.py": ""},
        {"outcomes/shared/lib.sh": ""},
        {
            "outcomes/seal-test-config.json": {
                "runner": [{"name": "app", "runner_type": "tap", "runner_args": ["x"]}]
            }
        },
    ],
    ids=["test", "its data", "helper", "runner", "env", "the tree's top", "no group", "config"],
)
def test_reading_a_pass_of_another_test(green, files):
    assert_red(green.write(files), "changed since it ran")


def test_running_only_what_passes(green):
    assert broken(green).seal("outcomes", "run", ADDS).code == 0
    assert_red(green, DELETES)


def test_running_one_shard(green):
    assert broken(green).seal("outcomes", "run", "--shard", "1/2").code == 0
    assert_red(green, DELETES)


def test_a_promise_translated_since_the_last_run(green):
    assert_red(green.promises({"app/list/new": "false"}), "it has not run")


def test_overwriting_a_failure_by_hand(green):
    broken(green).seal("outcomes", "run", "--all")
    assert_red(green.write({f"{RESULTS}/{DELETES}/passed": "1\n"}), "not what the run left")


def test_overwriting_a_failure_and_deleting_its_stamp(green):
    broken(green).seal("outcomes", "run", "--all")
    green.write({f"{RESULTS}/{DELETES}/passed": "1\n", f"{RESULTS}/{DELETES}/stamp.json": None})
    assert_red(green, "has no stamp")
    assert_red(green.write({f"{RESULTS}/run.json": None}), "has no stamp")
    assert_red(green, "FAIL", "run", "--failed")


@pytest.mark.parametrize("run_file", [None, "{"], ids=["deleted", "damaged"])
def test_losing_the_file_that_says_a_run_was_void(green, run_file):
    green.write({f"outcomes/{DELETES}/test.sh": "touch services/app.txt"}).seal("outcomes", "run", "--all")
    assert green.write({f"{RESULTS}/run.json": run_file}).seal("outcomes", "run").code
    assert green.seal("outcomes", "run", ADDS).code == 0
    assert_red(green, "run.json is missing or damaged")


def test_a_helper_behind_a_link_to_another_group(green):
    green.promises({"other/list/sorts": "true"}).write({"outcomes/other/helpers/lib.sh": ""})
    (green.root / "outcomes/app/borrowed").symlink_to("../other/helpers")
    assert green.seal("outcomes", "run", "--all").code == 0
    green.write({"outcomes/other/helpers/lib.sh": "changed"})
    assert green.seal("outcomes", "run", "--json").verdicts[ADDS] == "no verdict"


UNDONE = {
    "a stash": (
        "echo more >>README.md; git -c user.name=T -c user.email=t@example.com stash -q; git checkout -q .",
        "README.md",
    ),
    "an edit with its time put back": (
        "cp -p README.md ../kept; echo x >README.md; cp -p ../kept README.md",
        "README.md",
    ),
    "a rename": ("mv README.md ../away; mv ../away README.md", "README.md"),
    "a directory's rename": ("mv services ../away; mv ../away services", "services"),
    "a deletion": ("rm README.md; git checkout -q README.md", "README.md"),
    "a new file": ("echo x >services/override.txt; rm services/override.txt", "services/override.txt"),
    "a new file at the top": ("echo x >override.py; rm override.py", "override.py"),
    "a helper": ("echo x >outcomes/app/helpers/lib.sh; : >outcomes/app/helpers/lib.sh", "helpers/lib.sh"),
    "a new helper": (": >outcomes/app/conftest.py; rm outcomes/app/conftest.py", "conftest.py"),
}


@pytest.mark.parametrize(("script", "named"), UNDONE.values(), ids=UNDONE)
def test_a_change_that_is_undone_before_the_run_ends(green, script, named):
    green.write({f"outcomes/{DELETES}/test.sh": script}).commit()
    assert_red(green, f"{named} changed or was saved while the tests ran", "run", "--all")
    assert_red(green, named)
    assert green.seal("outcomes", "run", ADDS).code == 0
    assert_red(green, "a run that does not count")


def test_a_change_that_is_undone_after_the_run(green):
    green.write({f"outcomes/{ADDS}/test.sh": "git checkout -q services"}).commit()
    assert_red(broken(green), "PASS (stale)", "run", "--all")
    assert_red(broken(green), "services/app.txt changed")


def test_a_change_that_is_undone_during_a_diagnosis(green):
    green.write({f"outcomes/{ADDS}/test.sh": "mv README.md ../away; mv ../away README.md"})
    ran = green.seal("outcomes", "diagnose", ADDS)
    assert ran.code and "README.md changed during the experiments" in ran.err


def test_copying_another_promises_pass(green):
    broken(green).seal("outcomes", "run", "--all")
    shutil.copytree(green.root / RESULTS / ADDS, green.root / RESULTS / DELETES, dirs_exist_ok=True)
    assert_red(green, DELETES)


def test_copying_the_pass_of_an_identical_test(checkout):
    checkout.promises(
        {"g/e/a": "[ ! -e ../once ] && touch ../once", "g/e/b": "[ ! -e ../once ] && touch ../once"}
    )
    checkout.seal("outcomes", "run", "--all")
    shutil.copytree(checkout.root / RESULTS / "g/e/a", checkout.root / RESULTS / "g/e/b", dirs_exist_ok=True)
    assert_red(checkout, "g/e/b")


@pytest.mark.parametrize(
    "stamp", ["", "{", "[]", '{"format": 1}', '{"format": 1, "verdict": "PASS", "test": 3}']
)
def test_a_damaged_stamp(green, stamp):
    assert_red(green.write({f"{RESULTS}/{ADDS}/stamp.json": stamp}), "its stamp is damaged")


def test_losing_the_list_of_what_a_pass_was_for(green):
    shutil.rmtree(green.root / RESULTS / "applications.d")
    assert_red(broken(green), "PASS (stale)")


def test_a_test_that_writes_a_later_failures_result(green):
    forge = f"mkdir -p {RESULTS}/{ADDS}; rm -f {RESULTS}/{ADDS}/*; echo 1 >{RESULTS}/{ADDS}/passed"
    green.write({f"outcomes/{ADDS}/test.sh": "false", f"outcomes/{DELETES}/test.sh": f"sleep 0.1; {forge}"})
    assert_red(green, "FAIL", "run", "--all")


def test_a_fix_that_is_only_there_while_the_tests_run(green):
    green.write({f"outcomes/{DELETES}/test.sh": "echo adds >services/app.txt"})
    assert_red(green, "PASS (stale)", "run", "--all")


def test_a_test_edited_while_it_runs(green):
    green.write({f"outcomes/{DELETES}/test.sh": f"echo false >outcomes/{ADDS}/test.sh"})
    assert_red(green, "changed since it ran", "run", "--all")


def test_a_failure_that_passes_when_it_is_run_again(green):
    green.write({f"outcomes/{ADDS}/test.sh": "[ -e ../seen ] || { touch ../seen; false; }"})
    assert_red(green, "FAIL (not confirmed)", "run", "--all", "--confirm")
    assert_red(green, "FAIL (not confirmed)")


@pytest.mark.parametrize(
    "change",
    [
        f"echo Excused >outcomes/{ADDS}/quarantine.md",
        f"rm outcomes/{ADDS}/test.sh",
        "mv outcomes/app ../away",
    ],
    ids=["quarantined", "untranslated", "moved"],
)
def test_a_failure_taken_out_of_the_suite_while_it_runs(green, change):
    green.write({f"outcomes/{ADDS}/test.sh": "false", f"outcomes/{DELETES}/test.sh": change})
    assert_red(green, ADDS, "run", "--all")


def test_a_failing_point_that_is_no_promise(green):
    run = (green.root / "outcomes/app/run").read_text() + "echo not ok - teardown\n"
    assert_red(green.write({"outcomes/app/run": run}), "a failure of `teardown`", "run", "--all")
    assert_red(green, "a failure of `teardown`")


def test_a_checkout_that_leaves_out_a_promise(green):
    broken(green).commit().git("sparse-checkout", "set", "--no-cone", "/*", f"!/outcomes/{DELETES}/")
    assert_red(green, "git sparse-checkout add", "run", "--all")


def test_another_project_that_shadows_this_one(green):
    broken(green).write({"../Tiltfile": "", "../services/.gitkeep": "", "src/outcomes/__init__.py": ""})
    for directory in (".", "src"):
        assert green.seal("outcomes", "run", "--all", "--json", cwd=directory).verdicts[DELETES] == "FAIL"
    assert "has no Tiltfile" in green.seal("ci").err


def test_an_edit_to_an_untracked_file_that_only_looks_like_a_report(green):
    green.write({"app/main.py": ""}).commit().write({"app/settings.json": "1"}).seal(
        "outcomes", "run", "--all"
    )
    assert_red(green.write({"app/settings.json": "2"}), "app/settings.json")


def test_the_passes_of_a_killed_run_after_a_run_of_the_rest(green):
    path = green.root / RESULTS / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"finished": None}))
    assert green.seal("outcomes", "run", DELETES).code == 0
    assert_red(green, "it did not finish")


def test_an_empty_quarantine(green):
    assert_red(broken(green).write({f"outcomes/{DELETES}/quarantine.md": " \n"}), "FAIL", "run", "--all")


def test_a_tree_that_was_named_and_is_not_there(green):
    assert_red(broken(green), "does not exist", "run", "--all", "--outcomes-dir", "moved")


@pytest.mark.parametrize("content", ["", "true", "1 1", "11", "0\n1\n", "PASS"])
def test_a_bare_passed_that_is_not_just_1(checkout, content):
    checkout.promises({ADDS: "false"}).write({f"{RESULTS}/{ADDS}/passed": content})
    assert_red(checkout, "no verdict")


def test_a_bare_passed_is_read_as_it_stands_and_said_to_be_unstamped(checkout):
    ran = (
        checkout.promises({ADDS: "false"})
        .write({f"{RESULTS}/{ADDS}/passed": "1\r\n"})
        .seal("outcomes", "run")
    )
    assert ran.code == 0
    assert "1 unstamped result(s)" in ran.out


class TestMerge:
    @pytest.fixture
    def shards(self, green, tmp_path):
        green.promises({"app/list/third": "true", "app/list/unwritten": None}).commit()
        green.write({"a-tool-that-ci-downloaded": "binary"})
        names = [str(tmp_path / f"shard-{index}") for index in (1, 2, 3)]
        for index, name in enumerate(names, 1):
            ran = green.seal(
                "outcomes", "run", "--all", "--results-dir", name, env={"SEAL_SHARD": f"{index}/3"}
            )
            assert ran.code == 0
            assert "no verdict on the suite" in ran.out
            # As an artifact, which is uploaded and downloaded.
            shutil.copytree(shutil.move(name, f"{name}-sent"), name)
        green.write({"a-tool-that-ci-downloaded": None})
        return names

    def test_whole_shards_are_the_suite_and_can_be_kept_as_one_result(self, green, shards):
        merged = green.seal(
            "outcomes", "merge", "--json", "--out", "all", shards[2], shards[0], f"{shards[1]}/outcomes"
        )
        assert merged.code == 0
        assert merged.verdicts == green.seal("outcomes", "run", "--all", "--json").verdicts
        assert merged.verdicts == green.seal("outcomes", "run", "--json", "--results-dir", "all").verdicts

    def test_a_missing_shard(self, green, shards):
        assert_red(green, "Shard 2/3 is missing", "merge", shards[0], shards[2], "--out", "all")
        assert_red(green, "Shard 2/3 is missing", "run", "--results-dir", "all")
        assert_red(green, "absent is missing", "merge", *shards, "absent")

    def test_a_missing_shard_of_quarantined_promises(self, green, shards):
        green.write({f"outcomes/{DELETES}/quarantine.md": "Flaky."})
        assert_red(green, "Shard 2/3 is missing", "merge", shards[0], shards[2])

    def test_a_doubled_shard(self, green, shards):
        assert_red(green, "is doubled", "merge", *shards, shards[0])

    def test_a_shard_of_another_split(self, green, shards):
        green.seal("outcomes", "run", "--shard", "2/2", "--results-dir", shards[1])
        assert_red(green, "shard-2) is foreign: the others are shards of 3", "merge", *shards)

    def test_a_partial_run_in_place_of_a_shard(self, green, shards):
        green.seal("outcomes", "run", DELETES, "--results-dir", shards[1])
        assert_red(green, "shard-2 is foreign", "merge", *shards)

    def test_a_shard_of_other_code(self, green, shards):
        broken(green).seal("outcomes", "run", "--shard", "1/3", "--results-dir", shards[0])
        assert_red(green, "shard-2) is foreign: it ran other code (services/app.txt)", "merge", *shards)

    def test_a_shard_of_another_test(self, green, shards):
        green.write({f"outcomes/{DELETES}/test.sh": "false"})
        assert_red(green, f"shard-2) is foreign at {DELETES}", "merge", *shards)

    def test_a_promise_that_no_shard_knew(self, green, shards):
        assert_red(green.promises({"app/list/zzz": "false"}), "another outcome tree", "merge", *shards)

    def test_results_written_by_hand(self, green, shards):
        os.remove(f"{shards[1]}/outcomes/{DELETES}/stamp.json")
        assert_red(green, "shard-2) holds an unstamped result", "merge", *shards)
        os.remove(f"{shards[1]}/outcomes/run.json")
        assert_red(green, "shard-2 is unstamped", "merge", *shards)

    def test_a_pass_from_another_run(self, green, shards):
        shutil.copytree(green.root / RESULTS / DELETES, f"{shards[1]}/outcomes/{DELETES}", dirs_exist_ok=True)
        assert_red(green, "its run did not give", "merge", *shards)

    @pytest.mark.parametrize(
        ("change", "said"),
        [({"finished": None}, "did not finish"), ({"problems": ["api died."]}, "api died.")],
    )
    def test_a_shard_that_did_not_end_well(self, green, shards, change, said):
        path = green.root / shards[0] / "outcomes/run.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
        assert_red(green, said, "merge", *shards)
