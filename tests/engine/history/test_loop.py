import re
import shutil
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seal.engine.history.loop import read_loop, read_strips
from seal.engine.record.lock import holding
from seal.engine.record.queries import last_resets, latest_run, verdicts_of
from seal.engine.record.store import open_record
from seal.engine.verdicts import Result, Verdict
from tests.records import add_rounds, add_run

SLUGS = ("g/e/a", "g/e/b", "g/e/c")
MAX_ROUNDS, MAX_MINUTES = 5, 150

runs = st.fixed_dictionaries(
    {
        "marks": st.text("PPPPFFNUpf ", min_size=3, max_size=3),
        "kind": st.sampled_from(["round"] * 6 + ["partial", "shard", "experiment"]),
        "status": st.sampled_from(["finished"] * 6 + ["failed", "interrupted", "killed"]),
        "branch": st.sampled_from([""] * 6 + ["other"]),
        "pause": st.sampled_from([0, 60, 3600, 3601, 86400]),
        "takes": st.sampled_from([1, 600]),
    }
)


@pytest.fixture
def project(checkout):
    limits = {"max_iterations": MAX_ROUNDS, "max_minutes": MAX_MINUTES}
    return checkout.write({"outcomes/seal-test-config.json": {"loop": limits}}).project


def naive(history):
    """The contract's sentences, with no thought for speed."""
    rounds = [r for r in history if (r["kind"], r["status"], r["branch"]) == ("round", "finished", "")]
    states = [re.sub("[^PR]", "-", re.sub("[FNU]", "R", r["marks"])) for r in rounds]
    start = max((n + 1 for n, state in enumerate(states) if "R" not in state), default=0)

    def whose(pattern, first, last):
        past = {slug: "".join(state[i] for state in states[first : last + 1]) for i, slug in enumerate(SLUGS)}
        return tuple(slug for slug in SLUGS if re.search(pattern, past[slug]))

    loop = [
        (whose("R-*P$", start, n), whose("P-*R$", max(0, start - 1), n), whose("R$", n, n))
        for n in range(start, len(states))
    ]
    seconds = sum(min(b["started"] - a["finished"], 3600) + b["takes"] for a, b in pairwise(rounds[start:]))
    cycling = whose("R.*P.*R", start, len(states))
    stop = {"cycle": cycling, "iterations": len(loop) >= MAX_ROUNDS, "minutes": seconds >= MAX_MINUTES * 60}
    strips = {slug: "".join(r["marks"][i] for r in rounds[-4:]) for i, slug in enumerate(SLUGS)}
    return loop, cycling, seconds, [reason for reason, applies in stop.items() if applies], strips


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(runs, min_size=4, max_size=16))
def test_the_loop_agrees_with_a_naive_reading_of_its_rules(project, history):
    shutil.rmtree(project.workspace, ignore_errors=True)
    clock = 1000
    with open_record(project, create=True) as record:
        for run in history:
            run["started"] = clock + run["pause"]
            run["finished"] = clock = run["started"] + run["takes"]
            facts = {key: run[key] for key in ("kind", "status", "branch", "started", "finished")}
            add_run(record, dict(zip(SLUGS, run["marks"], strict=True)), **facts)
        loop, strips = read_loop(project), read_strips(project, SLUGS, 4)

    rounds, cycling, seconds, stop, expected_strips = naive(history)
    assert [(r.fixed, r.broke, r.red) for r in loop.rounds] == rounds
    assert tuple(sorted(cycle.slug for cycle in loop.cycles)) == cycling
    assert loop.minutes == pytest.approx(seconds / 60)
    assert loop.stop == stop
    assert strips == expected_strips


@pytest.mark.parametrize(
    ("strip", "stop"),
    [("FPF", ["cycle"]), ("NPU", ["cycle"]), ("FpF", []), ("F F", []), ("FfPF", ["cycle"]), ("PFP", [])],
)
def test_only_a_pass_between_two_reds_is_a_cycle(project, strip, stop):
    add_rounds(project, {"g/e/a": strip, "g/e/b": "F" * len(strip)})
    assert read_loop(project).stop == stop


def test_a_cycle_whose_last_failure_was_not_confirmed_looks_flaky(project):
    add_rounds(project, {"g/e/a": "FPU", "g/e/b": "FPF", "g/e/c": "FFF"})
    assert [(c.slug, c.looks_flaky) for c in read_loop(project).cycles] == [("g/e/a", True), ("g/e/b", False)]


def test_a_weekend_between_rounds_counts_as_an_hour(project):
    with open_record(project, create=True) as record:
        for started in (1000, 200_000, 400_000):
            add_run(record, {"g/e/a": "F"}, started=started, finished=started + 60)
    loop = read_loop(project)
    assert (loop.minutes, loop.minutes_left, loop.rounds_left, loop.stop) == (122, 28, 2, [])


def test_a_loop_that_ended_can_still_be_asked_for_and_gives_no_reason_to_stop(project):
    add_rounds(project, {"g/e/a": "FPFPFP", "g/e/b": "PPPFPP"})
    assert read_loop(project).rounds == ()
    ended = read_loop(project, or_last=True)
    assert [len(r.red) for r in ended.rounds] == [1, 1, 1, 0]
    assert ended.cycles
    assert ended.stop == []


def test_an_unfinished_run_is_going_while_the_lock_is_held_and_killed_once_it_is_free(project):
    with open_record(project, create=True) as record:
        with holding(project, print):
            run = record.start_run("round", "", SLUGS)
            record.save_verdicts(run, [Result(SLUGS[0], Verdict.FAIL)])
            assert latest_run(record, project).status == "running"
            assert [result.label for result in verdicts_of(record, run)] == ["FAIL"]
            assert read_loop(project).attempts == ()
        assert latest_run(record, project).status == "killed"
    loop = read_loop(project)
    assert (loop.rounds, [attempt.status for attempt in loop.attempts]) == ((), ["killed"])


def test_only_the_last_of_each_reset_is_remembered(project):
    with open_record(project, create=True) as record:
        record.save_reset("api", 2.5)
        record.save_reset("api", 1.5)
        assert [(name, seconds) for name, (_, seconds) in last_resets(record).items()] == [("api", 1.5)]
