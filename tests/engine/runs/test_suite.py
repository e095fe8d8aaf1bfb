"""`seal outcomes run` in each of its forms, under the `tap` runner."""

import os
import pty
import signal
import subprocess

import pytest

from tests.engine.runners.test_tap import wait_for
from tests.projects import TAP_RUN

ADDS, DELETES, LATER = "app/list/adds", "app/list/deletes", "app/sort/later"


@pytest.fixture
def shop(checkout):
    tests = {ADDS: "grep -q adds app.txt", DELETES: "grep -q deletes app.txt", LATER: None}
    return checkout.promises(tests).write({"app.txt": "adds deletes\n"}).commit()


def run(checkout, *arguments, **options):
    return checkout.seal("outcomes", "run", *arguments, **options)


def rounds(checkout):
    return len(checkout.seal("outcomes", "loop", "--json").json["rounds"])


def without_timing(value):
    if isinstance(value, dict):
        return {key: without_timing(item) for key, item in value.items() if key != "timing"}
    return [without_timing(item) for item in value] if isinstance(value, list) else value


def test_a_green_round_says_so_and_leaves_git_status_clean(shop):
    ran = run(shop, "--all")
    assert ran.code == 0
    assert ran.out == (
        "PASS         app/list/adds     adds\n"
        "PASS         app/list/deletes  deletes\n"
        "no test yet  app/sort/later    later\n"
        "\n3 outcome(s): 2 passed, 1 no test yet.\nThe whole suite was run now.\n"
    )
    assert (shop.root / f"tests-results/outcomes/{ADDS}/passed").read_text() == "1\n"
    assert shop.git("status", "--porcelain") == ""
    assert run(shop).code == 0


def test_a_red_round_names_the_promise_on_stderr_and_two_runs_differ_only_in_timing(shop):
    shop.write({"app.txt": "adds\n"})
    first, second = run(shop, "--all", "--json"), run(shop, "--all", "--json")
    assert (first.code, first.json["ok"]) == (1, False)
    assert DELETES in first.err.splitlines()[-1]
    assert without_timing(first.json) == without_timing(second.json)


def test_reading_before_any_run_is_red(shop):
    ran = run(shop, "--json")
    assert (ran.code, ran.verdicts) == (1, {ADDS: "no verdict", DELETES: "no verdict", LATER: "no test yet"})
    assert not (shop.root / "tests-results").exists()


@pytest.mark.parametrize(
    ("names", "ran_slugs"),
    [([ADDS], [ADDS]), (["app/list"], [ADDS, DELETES]), ([DELETES, f"outcomes/{ADDS}/"], [ADDS, DELETES])],
)
def test_a_partial_run_reports_only_its_own_and_is_no_round(shop, names, ran_slugs):
    shop.write({"app.txt": ""})
    assert list(run(shop, "--json", *names).verdicts) == ran_slugs
    assert "partial" in run(shop, *names).out
    assert "The last run was partial" in run(shop).out
    assert rounds(shop) == 0


def test_failed_runs_what_was_red(shop):
    run(shop.write({"app.txt": "adds\n"}), "--all")
    assert run(shop.write({"app.txt": "adds deletes\n"}), "--failed", "--json").verdicts == {DELETES: "PASS"}


def test_with_nothing_red_failed_runs_what_is_stale_and_then_nothing(shop):
    run(shop, "--all")
    ran = run(shop.write({"app.txt": "adds\n"}), "--failed", "--json")
    assert (ran.code, ran.verdicts) == (1, {ADDS: "PASS", DELETES: "FAIL"})
    run(shop.write({"app.txt": "adds deletes\n"}), "--all")
    ran = run(shop, "--failed", "--json")
    assert (ran.code, ran.verdicts) == (0, {})
    assert "partial" not in run(shop).out


@pytest.mark.parametrize("accident", ["echo 'not ok - teardown'", "echo more >>app.txt"])
def test_a_run_that_fails_with_nothing_red_does_not_end_the_loop(shop, accident):
    shop.write({"outcomes/app/run": f"{TAP_RUN}grep -q deletes app.txt && {accident}\n", "app.txt": "adds\n"})
    config = {"runner": [{"name": "app", "runner_type": "tap"}], "loop": {"max_iterations": 2}}
    run(shop.write({"outcomes/seal-test-config.json": config}), "--all")
    ran = run(shop.write({"app.txt": "adds deletes\n"}), "--all", "--json")
    assert (ran.code, ran.verdicts[DELETES]) == (1, "PASS")
    loop = shop.seal("outcomes", "loop", "--json").json
    assert [each["red"] for each in loop["rounds"]] == [[DELETES], []]
    assert loop["stop"] == ["iterations"]
    assert "no promise, but the last round failed." in shop.seal("outcomes", "loop").out
    assert run(shop, "--failed").code == 1


def test_a_round_names_a_promise_that_is_in_no_epic(shop):
    ran = run(shop.write({"outcomes/app/totals/prompt.md": "# totals\n"}), "--all")
    assert "app/totals/prompt.md is in no <group>/<epic>/<outcome>/, so it did not run." in ran.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--all", ADDS], "cannot be combined"),
        (["--all", "--failed"], "cannot be combined"),
        (["--reset"], "--reset needs outcomes"),
        (["--confirm"], "--confirm needs outcomes"),
        (["--repeat", "2"], "--repeat needs outcomes"),
        (["--reset", LATER], "nothing to run"),
        (["--shard", "1/2", ADDS], "whole suite"),
        (["--shard", "3/2"], "names no shard"),
        (["app/list/add"], f"\n  {ADDS}\n"),
        (["--no-such-flag"], "No such option"),
    ],
)
def test_a_usage_error_exits_1_with_its_fix(shop, arguments, said):
    ran = run(shop, "--json", *arguments)
    assert (ran.code, ran.json["error"]["kind"]) == (1, "usage")
    assert said in ran.json["error"]["message"]
    assert "\nfix: " in ran.err


def test_a_failure_is_confirmed_or_not_and_stays_a_failure(checkout):
    checkout.promises(
        {"g/e/a-dirties": "touch ../dirty.$PPID", "g/e/b-clean": "! ls ../dirty.$PPID", "g/e/c": "false"}
    )
    ran = run(checkout, "--all", "--confirm")
    assert ran.code == 1
    for output in (ran.out, run(checkout).out):
        assert "FAIL (not confirmed)  g/e/b-clean" in output
        assert "FAIL (confirmed)      g/e/c" in output
    assert [outcome["confirmed"] for outcome in run(checkout, "--json").json["outcomes"]] == [
        None,
        False,
        True,
    ]
    assert run(checkout, "g/e/b-clean").code == 0
    assert not (checkout.root / "tests-results/outcomes/g/e/b-clean.first-run").exists()


def test_repeat_keeps_the_first_failure(checkout):
    checkout.promises(
        {"g/e/second-time": "echo >>../count; echo turn $(wc -l <../count); [ $(wc -l <../count) != 2 ]"}
    )
    ran = run(checkout, "--all", "--repeat", "4")
    assert ran.code == 1
    assert "g/e/second-time passed 3 of 4 times." in ran.out
    assert run(checkout).code == 1
    assert "turn 2" in (checkout.root / "tests-results/outcomes/g/e/second-time/log.txt").read_text()


def test_a_quarantined_promise_runs_fails_nothing_and_is_never_counted_as_passed(shop):
    shop.write(
        {f"outcomes/{slug}/quarantine.md": "Flaky.\n" for slug in (ADDS, DELETES)} | {"app.txt": "adds\n"}
    )
    ran = run(shop, "--all", "--confirm")
    assert ran.code == 0
    assert "PASS (quarantined)" in ran.out
    assert "FAIL (quarantined)" in ran.out
    assert "3 outcome(s): 2 quarantined, 1 no test yet." in ran.out


def test_results_go_where_the_flag_or_else_the_variable_says(shop):
    run(shop, "--all", "--results-dir", "flag", env={"SEAL_RESULTS_DIR": "variable"}, cwd="outcomes/app")
    assert [path.parent.name for path in shop.root.glob("*/outcomes")] == ["flag"]
    assert run(shop, env={"SEAL_RESULTS_DIR": "flag"}).code == 0
    assert run(shop, env={"SEAL_RESULTS_DIR": ""}).code == 1


@pytest.mark.parametrize("directory", [".", "..", "outcomes", "outcomes/app", "docs", "linked", "../other"])
def test_results_may_not_overlap_promises_or_tracked_files(shop, directory):
    shop.write({"docs/page.md": "", "../other/outcomes/seal-test-config.json": "{}"}).commit()
    (shop.root / "linked").mkdir()
    (shop.root / "linked/outcomes").symlink_to("../outcomes")
    ran = run(shop, "--all", "--results-dir", directory)
    assert ran.code == 1
    assert "overlaps" in ran.err
    assert shop.git("status", "--porcelain", "outcomes", "docs") == ""


def test_a_link_inside_the_results_is_never_cleared_through(shop):
    (shop.root / "tests-results/outcomes").mkdir(parents=True)
    (shop.root / "tests-results/outcomes/app").symlink_to("../../outcomes/app")
    assert "leads through a link" in run(shop, "--all").err
    assert shop.git("status", "--porcelain", "outcomes") == ""


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"outcomes/seal-test-config.json": '{"runner": [\n{"name": "app",}]}'}, "seal-test-config.json:2"),
        ({"outcomes/seal-test-config.json": "{}"}, "has tests and no runner"),
        ({"outcomes/app/.env": "A='open\n"}, "outcomes/app/.env:1"),
        ({"outcomes/app/run": None}, "cannot start"),
        ({"outcomes/app/run": "#!/bin/sh\r\necho ok\r\n"}, "LF line ends"),
        (
            {"outcomes/seal-test-config.json": {"runner": [{"name": "app", "runner_type": "pytest"}]}},
            "no Tilt project",
        ),
    ],
)
def test_what_keeps_a_run_from_starting_loses_no_earlier_round(shop, files, said):
    run(shop.write({"app.txt": ""}), "--all")
    ran = run(shop.write(files), "--all")
    assert ran.code == 1
    assert said in ran.err
    shop.git("checkout", "outcomes")
    assert rounds(shop) == 1


def test_a_runner_in_the_cluster_or_a_reset_needs_a_session(shop):
    shop.write({"Tiltfile": "", "services/api/.env": ""})
    assert run(shop, "--all").code == 0
    assert "seal up" in run(shop, "--all", "--reset").err


def test_a_secret_is_in_no_output_result_or_record(shop, tmp_path):
    (tmp_path / "secret").write_text("hunter2-hunter2")
    provider = {"scheme": "v://", "cli": "cat", "form": "get", "command": ["cat", f"{tmp_path}/{{item}}"]}
    shop.write(
        {"seal-credentials-config.json": {"provider": [provider]}, "outcomes/app/.env": "KEY=v://secret\n"}
    )
    ran = run(shop.write({f"outcomes/{ADDS}/test.sh": 'echo "key is $KEY"; false'}), "--all", "--confirm")
    assert "key is ***" in ran.out
    files = b"".join(path.read_bytes() for path in shop.root.rglob("*") if path.is_file())
    assert b"hunter2" not in files + (ran.out + ran.err).encode()


def test_a_second_run_says_who_holds_the_project_and_waits(shop):
    shop.write({f"outcomes/{ADDS}/test.sh": "touch ../begun; until [ -e ../go ]; do sleep 0.02; done"})
    with shop.start("outcomes", "run", "--all") as first:
        wait_for((shop.root.parent / "begun").exists)
        with shop.start("outcomes", "run", DELETES) as second:
            assert f"pid {first.pid}, `seal outcomes run --all`" in second.stderr.readline()
            assert "has not finished" in run(shop).err
            (shop.root.parent / "go").touch()
            assert (first.wait(), second.wait()) == (0, 0)


def test_progress_on_a_terminal_is_one_line_that_changes(shop):
    shop.write({f"outcomes/{DELETES}/test.sh": "sleep 0.4"})
    ours, theirs = pty.openpty()
    assert shop.spawn("outcomes", "run", "--all", stderr=theirs).code == 0
    shown = os.read(ours, 1 << 16).decode()
    assert f"[2/2] {DELETES}" in shown
    assert "\n" not in shown
    assert shown.endswith("\r\x1b[K")


def test_watch_runs_again_after_an_edit_and_not_after_its_own_output(shop):
    shop.write({f"outcomes/{ADDS}/test.sh": "echo >>calls; grep -q adds app.txt"})
    with shop.start("outcomes", "run", "--watch", ADDS, stderr=subprocess.STDOUT) as watching:

        def until_it_waits():
            return "".join(iter(watching.stdout.readline, "Watching for edits. Ctrl-C ends this.\n"))

        assert "PASS" in until_it_waits()
        shop.write({"app.txt": ""})
        assert "Changed: app.txt\n" in until_it_waits()
        shop.write({f"outcomes/{ADDS}/test.sh": "echo >>calls"})
        assert "PASS" in until_it_waits()
        watching.send_signal(signal.SIGINT)
    assert watching.returncode == -signal.SIGINT
    assert (shop.root / "calls").read_text() == "\n" * 3
