"""`diagnose`, `vet` and `debug`, under the `tap` runner."""

import random
import signal

import pytest

from seal.engine.explain.diagnosis import diagnose
from tests.engine.runners.test_tap import wait_for

THIRTY = [f"p{number:02}" for number in range(30)]
# $PPID is the group's `run`, so this state lasts as long as one experiment.
DIRTIES, IS_CLEAN = "touch ../dirty.$PPID", "[ ! -e ../dirty.$PPID ]"


@pytest.mark.parametrize(
    ("script", "kind", "polluters"),
    [
        ("false", "broken", []),
        ("true", "holds", []),
        ("echo >>../count; [ $(($(wc -l <../count) % 3)) != 0 ]", "flaky", []),
        (IS_CLEAN, "order-dependent", ["g/early/p17"]),
    ],
)
def test_each_kind_is_named_and_no_verdict_or_round_changes(checkout, script, kind, polluters):
    checkout.promises({f"g/early/{name}": DIRTIES if name == "p17" else "true" for name in THIRTY})
    checkout.promises({"g/late/it": script, "g/later/red": "false"}).commit().seal("outcomes", "run", "--all")

    def state():
        return checkout.seal("outcomes", "run", "--json").json, checkout.seal(
            "outcomes", "loop", "--json"
        ).json["rounds"]

    before = state()
    ran = checkout.seal("outcomes", "diagnose", "--json", "g/late/it")
    assert ran.code == 0
    assert (ran.json["diagnosis"]["kind"], ran.json["diagnosis"]["polluters"]) == (kind, polluters)
    assert "experiment 1: g/late/it alone" in ran.err
    assert state() == before


@pytest.mark.parametrize("count", [30, 1000])
def test_one_polluter_takes_about_log2_runs_to_find(count):
    names = [str(number) for number in range(count)]
    for polluter in (names[0], names[count // 3], names[-1]):
        found = diagnose(names, lambda order, polluter=polluter: polluter not in order)
        assert found.polluters == [polluter]
        assert sum(trial.passed + trial.failed for trial in found.trials) <= count.bit_length() + 10


def test_two_that_pollute_only_together_and_one_that_is_needed():
    assert diagnose(THIRTY, lambda order: not {"p03", "p20"} <= set(order)).polluters == ["p03", "p20"]
    needing = diagnose(THIRTY, lambda order: "p09" in order)
    assert (needing.kind, needing.polluters, needing.needs) == ("order-dependent", [], ["p09"])


def test_a_test_that_fails_one_time_in_three_is_seldom_called_anything_else():
    dice = random.Random(1)
    kinds = [diagnose(THIRTY, lambda order: dice.random() > 1 / 3).kind for _ in range(2000)]
    assert kinds.count("flaky") > 1960
    assert kinds.count("order-dependent") < 10


def test_an_edit_during_the_experiments_gives_no_diagnosis(checkout):
    checkout.promises({"g/e/it": "echo >>app.txt"}).write({"app.txt": ""}).commit()
    ran = checkout.seal("outcomes", "diagnose", "g/e/it")
    assert ran.code == 1
    assert "app.txt changed during the experiments" in ran.err


def test_vet_accuses_only_what_asked_and_passed_anyway(checkout):
    ask = 'curl -sf "$SEAL_BASE_URL/items"'
    tests = {
        "sound": f"{ask} | grep milk",
        "status": ask,
        "swallows": f"{ask} || true",
        "reads-no-url": "true",
    }
    checkout.promises({f"g/e/{name}": script for name, script in tests.items()} | {"g/e/unwritten": None})
    ran = checkout.write({"outcomes/g/.env": "SEAL_BASE_URL=http://the-real-one\n"}).seal(
        "outcomes", "vet", "--json"
    )
    assert ran.code == 1
    assert {outcome["slug"]: outcome["finding"] for outcome in ran.json["outcomes"]} == {
        "g/e/reads-no-url": "unknown",
        "g/e/sound": "can-fail",
        "g/e/status": "can-fail",
        "g/e/swallows": "cannot-fail",
    }
    assert "g/e/swallows" in ran.err.splitlines()[-2]
    assert checkout.seal("outcomes", "vet", "g/e/sound", "g/e/reads-no-url").code == 0
    assert "passes when nothing answers" in checkout.seal("outcomes", "review", "g/e/swallows").out
    assert not (checkout.root / "tests-results").exists()


def test_vet_does_not_vouch_for_a_test_that_fails_anyway(checkout):
    checkout.promises({"g/e/red": "false"}).seal("outcomes", "run", "--all")
    ran = checkout.seal("outcomes", "vet")
    assert ran.code == 0
    assert "fails with the application too" in ran.out
    assert "of 1, Seal cannot tell" in ran.out
    assert "cannot tell" not in checkout.write({"services/api/app.py": "fixed"}).seal("outcomes", "vet").out


def test_debug_goes_by_the_points_of_a_tap_runner(checkout):
    checkout.promises({"g/e/green": "true", "g/e/red": "false"})
    assert checkout.spawn("outcomes", "debug", "g/e/green").code == 0
    ran = checkout.spawn("outcomes", "debug", "g/e/red")
    assert (ran.code, ran.out) == (1, "not ok - e/red\n")
    checkout.write({"outcomes/g/run": "#!/bin/sh\necho ok e/green; exit 3\n"})
    assert checkout.spawn("outcomes", "debug", "g/e/green", "--json").json["framework_exit_code"] == 3


@pytest.mark.parametrize("command", ["diagnose", "vet"])
def test_an_interrupted_experiment_leaves_the_results_as_they_were(checkout, command):
    checkout.promises({"g/e/it": "[ -e ../hang ] && touch ../begun && sleep 600; true"})
    checkout.seal("outcomes", "run", "--all")
    with checkout.write({"../hang": ""}).start("outcomes", command, "g/e/it") as experiment:
        wait_for((checkout.root.parent / "begun").exists)
        experiment.send_signal(signal.SIGINT)
    assert experiment.returncode == -signal.SIGINT
    assert checkout.seal("outcomes", "run").code == 0


def test_debug_runs_pytest_here_with_the_groups_environment_and_its_debugger(checkout):
    test = "import os\n\n\ndef test_it(base_url):\n    assert (os.environ['WHO'], base_url) == ('me', 'http://other')\n"
    checkout.write({"outcomes/g/e/it/prompt.md": "# it\n", "outcomes/g/e/it/test_it.py": test})
    checkout.write({"outcomes/seal-test-config.json": {"runner": [{"name": "g", "runner_type": "pytest"}]}})
    checkout.write({"outcomes/g/.env": "WHO=me\n"}).commit()
    ran = checkout.spawn("outcomes", "debug", "g/e/it", "--", "--pdb", env={"SEAL_BASE_URL": "http://there"})
    assert ran.code == 1
    assert "(Pdb)" in ran.out
    assert checkout.spawn("outcomes", "debug", "g/e/it", env={"SEAL_BASE_URL": "http://other"}).code == 0
    assert checkout.git("status", "--porcelain") == ""
    assert not (checkout.root / "tests-results").exists()
