import os
import signal
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seal.engine.runners.tap.reader import TapReader
from seal.engine.verdicts import Verdict

PASS, FAIL, NONE = "PASS", "FAIL", "no verdict"


def printing(checkout, text, then="", **runner):
    checkout.promises({"g/e/one": "", "g/e/two": ""}, **runner)
    checkout.write(
        {"outcomes/g/said.tap": text, "outcomes/g/run": f"#!/bin/sh\ncat outcomes/g/said.tap\n{then}\n"}
    )
    return checkout.seal("outcomes", "run", "--all", "--json")


STREAMS = {
    "bare": ("ok e/one\nnot ok e/two\n", PASS, FAIL),
    "numbered, in another order": ("TAP version 14\nnot ok 1 - e/two\nok 2 - e/one\n1..2\n", PASS, FAIL),
    "no last newline": ("ok e/one\nok e/two", PASS, PASS),
    "from Windows": ("\ufeffok 1 - e/one\r\nok 2 - e/two\r\n", PASS, PASS),
    "in colour": ("\x1b[32mok\x1b[0m 1 - e/one\n\x1b[31mnot ok\x1b[0m 2 - e/two\n", PASS, FAIL),
    "timed": ("ok 1 - e/one # time=3ms\nok 2 - e/two # time=1ms # SKIP\n", PASS, NONE),
    "cut short": ("1..2\nok e/one\n", PASS, NONE),
    "silent": ("", NONE, NONE),
    "a word that starts with ok": ("okay e/one\nok e/two\n", NONE, PASS),
    "a longer name": ("ok e/one-more\nok g/e/two\n", NONE, NONE),
    "directives": ("ok e/one #Skipped: no browser\nnot ok e/two # todo\n", NONE, NONE),
    "a passing todo": ("ok e/one # TODO\nok e/two\n", NONE, PASS),
    "bail out": ("ok e/one\nBail out! gone\nok e/two\n", PASS, NONE),
    "bail out in a subtest": ("ok e/one\n    Bail out!\nok e/two\n", PASS, NONE),
    "a failure after a pass": ("ok e/one\nnot ok e/one\nnot ok e/two\nok e/two\n", FAIL, FAIL),
    "a skip after a pass": ("ok e/one\nok e/one # SKIP\nnot ok e/two\nok e/two # SKIP\n", NONE, FAIL),
    "a further point that is skipped": ("ok e/one\nok e/one: more # SKIP\nok e/two\n", NONE, PASS),
    "a further point to do": ("not ok g/e/two/x # TODO\nok e/one\nok e/two\n", PASS, NONE),
    "a skipped point of a longer name": ("ok e/one\nok e/one-more # SKIP\nok e/two\n", PASS, PASS),
    "a plan for each harness": ("1..1\nok 1 e/one\nok 1 e/two\n1..1\n", PASS, PASS),
    "a failing subtest": ("    not ok 1 - inner\n    1..1\nok e/one\nok e/two\n", FAIL, PASS),
    "a failing subtest under a skip": ("    not ok - inner\nok e/one # SKIP\nok e/two\n", FAIL, PASS),
    "a deep failing subtest": ("        not ok - deep\n    ok - inner\nok e/one\nok e/two\n", FAIL, PASS),
    "a skipped subtest": ("    ok - a\n    ok - b # SKIP\nok e/one\nok e/two\n", NONE, PASS),
    "no subtests at all": ("# Subtest: e/one\n    1..0\nok e/one\nok e/two\n", NONE, PASS),
    "fewer subtests than planned": (
        "    1..2\n    ok - a\nok e/one\n    ok - a\n    1..1\nok e/two\n",
        NONE,
        PASS,
    ),
    "a subtest with an outcome's name": ("    ok - e/two\nok e/one\n", PASS, NONE),
    "points in a YAML block": (
        "ok e/one\n  ---\n  out: |\n    not ok x\n    ...\n    ok e/two\n  ...\n",
        PASS,
        NONE,
    ),
    "after a progress line": ("ok e/one\nok e/two\nworking... not ok 3 - e/two\n", PASS, FAIL),
    "glued to a point": ("ok e/two\nok 2 - e/onenot ok 3 - e/two\n", PASS, FAIL),
    "glued to a comment": ("ok e/one\nok e/two\n# checkingnot ok - e/one\n", FAIL, PASS),
    "after a carriage return": ("ok e/one\nok e/two\n50%\rnot ok e/two\n", PASS, FAIL),
    "after tput": ("ok e/one\nok e/two\n\x1b[1mnot\x1b(B\x1b[m  ok\te/two\n", PASS, FAIL),
    "after a long line": (f"ok e/one\nok e/two\n{'.' * 200_000}not ok 3 - e/two\n", PASS, FAIL),
    "a directive after a long line": (f"    ok {'a ' * 70_000}# SKIP\nok e/one\nok e/two\n", NONE, PASS),
    "indented by mistake": ("ok e/one\n  not ok e/one\nok e/two\n", FAIL, FAIL),
    "prose": (
        'all is not ok yet\n# not ok 1 - e/one\n    ok - reads "not ok 1 - a"\nok e/one\nok e/two\n',
        PASS,
        PASS,
    ),
    "a fragment or a selector": (
        "    ok /home#skip-nav\nok e/one\n    ok - fills #todo-list\nok e/two\n",
        PASS,
        PASS,
    ),
    "a failure with a fragment": ("    not ok /home#todo\nok e/one\nok e/two\n", FAIL, PASS),
    "escapes": ("    ok - a \\# SKIP\nok e/one\n    ok - C:\\\\# TODO\nok e/two\n", PASS, NONE),
    "a subtest in a block left open": ("ok e/one\n  ---\n  a: 1\n    not ok inner\nok e/two\n", PASS, FAIL),
    "a YAML block left open": ("ok e/one\n  ---\n  a: 1\nnot ok e/two\n", PASS, FAIL),
}


@pytest.mark.parametrize(("text", "one", "two"), STREAMS.values(), ids=STREAMS)
def test_a_stream_gives_its_verdicts(checkout, text, one, two):
    ran = printing(checkout, text)
    assert ran.verdicts == {"g/e/one": one, "g/e/two": two}
    assert ran.code == int((one, two) != (PASS, PASS))
    assert checkout.seal("outcomes", "run", "--json").verdicts == ran.verdicts


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("not ok e/one\n  ---\n  message: 'off by one'\n  ...\n", "off by one"),
        ("not ok e/one\n  ---\n  error: |-\n    off by one\n  ...\n", "off by one"),
        ("not ok e/one\n# off by one\n# at line 3\n", "off by one"),
        ("    not ok - adds\nnot ok e/one\n", "the subtest `adds` failed"),
        ("Bail out! no database\n", "the runner bailed out: no database"),
    ],
)
def test_a_failure_has_the_reason_that_the_stream_gave(checkout, text, reason):
    assert printing(checkout, text).json["outcomes"][0]["reason"] == reason


def test_stderr_is_evidence_and_never_a_point(checkout):
    ran = printing(checkout, "", "echo ok e/two >&2; echo it broke >&2; sleep 0.1; echo not ok e/one")
    assert ran.verdicts == {"g/e/one": FAIL, "g/e/two": NONE}
    assert "it broke" in (checkout.root / "tests-results/outcomes/g/e/one/log.txt").read_text()


def test_an_unknown_name_and_an_odd_exit_are_reported(checkout):
    ran = printing(checkout, "ok e/one\nok e/two\nok e/three\n", "exit 3")
    assert "`e/three`" in ran.err
    assert "exited 3" in ran.err


def test_the_runner_starts_once_in_the_root_with_its_arguments_and_variables(checkout):
    checkout.promises({"g/e/one": "", "g/e/two": "", "g/e/unwritten": None}, runner_args=["-x", "a b"])
    script = '#!/bin/sh\nprintf "[%s]" "$PWD" "$WHO" "$SEAL_BASE_URL" "$@" >>../seen\n'
    checkout.write({"outcomes/g/run": script, "outcomes/g/.env": "WHO=me\n"})
    checkout.seal("outcomes", "run", "--all", cwd="outcomes/g", env={"SEAL_BASE_URL": "http://there"})
    assert (
        checkout.root.parent / "seen"
    ).read_text() == f"[{checkout.root}][me][http://there][-x][a b][--][e/one][e/two]"


def alive(pid_file):
    try:
        return "Z" not in Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text().split()[2]
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_hang_times_out_and_what_the_runner_started_is_ended(checkout):
    ran = printing(checkout, "ok e/one\n", "sleep 600 & echo $! >../pid; wait", timeout_seconds=0.3)
    assert ran.verdicts == {"g/e/one": PASS, "g/e/two": NONE}
    assert "timed out" in ran.json["outcomes"][1]["reason"]
    wait_for(lambda: not alive(checkout.root.parent / "pid"))


def test_the_timeout_is_for_each_verdict(checkout):
    ran = printing(checkout, "", "sleep 0.6; echo ok e/one; sleep 0.6; echo ok e/two", timeout_seconds=1)
    assert ran.code == 0


def test_a_server_left_running_does_not_hold_the_run(checkout):
    assert printing(checkout, "ok e/one\nok e/two\n", "sleep 600 &").code == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_seal_the_usual_way_and_its_runner_too(checkout, number):
    pid = checkout.root.parent / "pid"
    checkout.promises(
        {"g/e/one": "true", "g/e/two": "sleep 600 & echo $! >../pid.new; mv ../pid.new ../pid; wait"}
    )
    with checkout.start("outcomes", "run", "--all") as run:
        wait_for(pid.exists)
        os.kill(run.pid, number)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode == -number
    wait_for(lambda: not alive(pid))
    assert checkout.seal("outcomes", "run").code == 1
    assert checkout.seal("outcomes", "loop", "--json").json["rounds"] == []


def test_a_flood_and_a_huge_line_are_cut(checkout):
    ran = printing(
        checkout, "", "head -c 30000000 /dev/zero; echo; yes $(seq 200) | head -n 20000; echo ok e/one"
    )
    assert ran.verdicts["g/e/one"] == PASS
    assert (checkout.root / "tests-results/outcomes/g/runner.log").stat().st_size < 5_000_000


NOISE = st.sampled_from(
    ["# a comment", "", "1..9", "some output", "  ---", "  ...", "    ok - inner", "pragma +strict"]
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.lists(NOISE, max_size=3)), max_size=8))
def test_noise_between_points_changes_none_of_them(points):
    reader, read = TapReader(), []
    for name, holds, noise in points:
        for line in (*noise, f"{'ok' if holds else 'not ok'} - {name}"):
            if point := reader.feed(line):
                read.append((point.name, point.verdict))
    assert read == [(name, Verdict.PASS if holds else Verdict.FAIL) for name, holds, _ in points]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text(alphabet="nok t#-.12\\SKIPa\t", max_size=14), max_size=8))
def test_only_a_line_that_starts_with_ok_can_be_a_pass(lines):
    reader = TapReader()
    for line in lines:
        point = reader.feed(line)
        assert not (point and point.verdict is Verdict.PASS) or line.startswith("ok")


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("echo '    not ok - inner'", "the subtest `inner` failed"),
        ("echo '    1..2'; echo '    ok'", "1 of 2 planned subtests ran"),
        ("echo 'Bail out! db'", "bailed out after its last point: db"),
        ("echo '...Bail out! db'", "bailed out after its last point: db"),
        ("echo 1..5", "planned 5 points, and printed 2"),
        ("echo 1..1", "planned 1 points, and printed 2"),
        ("echo '1..0 # SKIP no database'; echo 1..2", "beside `1..0`"),
        ("echo '..not ok 3 - teardown'", "a failure of `teardown`"),
        ("echo 'cleaning... not ok - teardown'", "a failure of `teardown`"),
        ("echo no disk >&2; exit 1", "exited 1 after its last point"),
        ("kill -KILL $$", "was killed by signal 9"),
        ("sleep 600", "did not exit"),
    ],
)
def test_a_bad_ending_fails_the_run_though_every_outcome_has_passed(checkout, ending, said):
    ran = printing(checkout, "ok e/one\nok e/two\n", ending, timeout_seconds=1)
    assert ran.verdicts == {"g/e/one": PASS, "g/e/two": PASS}
    assert ran.code == 1
    assert said in ran.err
    assert checkout.seal("outcomes", "run").code == 1


def test_a_quarantine_excuses_a_harnesss_exit_code_and_no_crash(checkout):
    checkout.write({"outcomes/g/e/two/quarantine.md": "a race"})
    assert printing(checkout, "ok e/one\nnot ok e/two\n", "exit 1").code == 0
    assert printing(checkout, "ok e/one\nnot ok e/two\n", "exit 139").code == 1
    assert printing(checkout, "ok e/one\n", "kill -KILL $$").code == 1


@pytest.mark.parametrize(("script", "said"), [("#!/bin/sh\r\n", "CRLF"), ("\ufeff#!/bin/sh\n", "order mark")])
def test_a_runner_saved_on_windows_is_named_as_that(checkout, script, said):
    ran = (
        checkout.promises({"g/e/one": ""}).write({"outcomes/g/run": script}).seal("outcomes", "run", "--all")
    )
    assert ran.code == 1
    assert said in ran.err.partition("fix: ")[0]


def test_a_quarantined_failure_does_not_hide_a_subtest_that_no_point_follows(checkout):
    checkout.write({"outcomes/g/e/two/quarantine.md": "a race"})
    assert printing(checkout, "ok e/one\nnot ok e/two\n").code == 0
    assert printing(checkout, "ok e/one\nnot ok e/two\n    not ok teardown\n").code == 1
