"""The steps of a run that only an application on a cluster would show: resets, disturbances, lost runners."""

import json

import pytest

from seal.engine.events import OutcomeStarted, RunFinished, VerdictReached, Waiting
from seal.engine.results.reading import read_results
from seal.engine.runners.interface import Concluded, Evidence
from seal.engine.runs.environment import Environment
from seal.engine.runs.suite import Request, begin_run
from seal.engine.targets.address import AddressTarget
from seal.engine.verdicts import Verdict

ONE, TWO = "g/e/one", "g/e/two"


class Scripted(Environment):
    """Gives each turn's verdicts, by name, and notes what it is asked to do."""

    def __init__(self, tree, turns, disturbed_in=None):
        super().__init__(tree, ["g"], AddressTarget(tree.project))
        self.steps, self._turns, self._disturbed_in = [], iter(turns), disturbed_in

    def reset(self):
        self.steps.append("reset")

    def run(self, group, names):
        self.steps.append("run")
        for name, verdict in next(self._turns).items():
            yield Concluded(f"e/{name}", Verdict(verdict), None, 1, 2)

    def disturbances(self):
        return ["api restarted."] if self.steps.count("run") == self._disturbed_in else []

    def what_services_did(self, failures):
        return [Evidence(failure.name, "api.log", b"a traceback") for failure in failures]


@pytest.fixture
def project(checkout):
    return checkout.promises({ONE: "true", TWO: "true"})


def perform(project, *turns, disturbed_in=None, **request):
    events = []
    with begin_run(project.project, Request(**request), events.append) as run:
        environment = Scripted(run.tree, turns, disturbed_in)
        return run.perform(environment), environment.steps, events


GREEN, RED = {"one": "PASS", "two": "PASS"}, {"one": "PASS", "two": "FAIL"}


@pytest.mark.parametrize(
    ("asked", "steps"),
    [
        ({}, "run"),
        ({"reset": True}, "reset run"),
        ({"repeat": 2}, "run run"),
        ({"repeat": 2, "reset": True}, "reset run reset run"),
        ({"confirm": True}, "run reset run"),
    ],
)
def test_resets_come_where_they_were_asked_for(project, asked, steps):
    assert perform(project, RED, RED if "repeat" in asked else {"two": "FAIL"}, **asked)[1] == steps.split()


@pytest.mark.parametrize("turn", [1, 2])
def test_a_disturbance_in_any_turn_voids_the_run_and_its_reading(project, turn):
    report, *_ = perform(project, GREEN, GREEN, repeat=2, disturbed_in=turn)
    assert report.problems == read_results(project.tree).problems == ["api restarted."]


def test_a_promise_that_the_runner_never_mentions_has_no_verdict(project):
    report, *_ = perform(project, {"one": "PASS"})
    assert [result.verdict for result in report.results] == [Verdict.PASS, Verdict.NONE]
    assert report.results[1].reason == "the runner left no verdict"


def test_a_confirmation_is_announced_as_the_first_failure_and_keeps_its_evidence(project):
    report, _, events = perform(project, RED, {"two": "PASS"}, confirm=True)
    assert [event.slug for event in events if isinstance(event, OutcomeStarted)] == [ONE, TWO]
    labels = [event.result.label for event in events if isinstance(event, VerdictReached)]
    assert labels == ["PASS", "FAIL", "FAIL (not confirmed)"]
    assert [[path.name for path in result.evidence()] for result in report.results] == [[], ["api.log"]]


def test_a_run_is_one_stream_that_ends_with_its_final_verdicts(project):
    report, _, events = perform(project, RED, {"two": "PASS"}, confirm=True)
    assert [type(event).__name__ for event in events[:2]] == ["RunStarted", "TestingStarted"]
    assert isinstance(events[-1], RunFinished) and events[-1].report is report
    assert [event.slug for event in events if isinstance(event, Waiting)] == [TWO]


def test_a_run_that_stops_after_its_last_pass_is_not_read_as_green(project, monkeypatch):
    perform(project, GREEN)
    monkeypatch.setattr(Scripted, "disturbances", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        perform(project, GREEN)
    reading = read_results(project.tree)
    assert all(result.held for result in reading.results) and not reading.green


@pytest.mark.parametrize(("names", "code"), [(["--all"], 1), ([ONE], 0)])
def test_a_promise_written_during_a_round_was_not_seen_to_hold(project, names, code):
    project.write({f"outcomes/{ONE}/test.sh": "cp -R outcomes/g/e/two outcomes/g/e/three"})
    assert project.seal("outcomes", "run", *names).code == code


def test_a_promise_that_loses_its_quarantine_during_a_partial_run_is_red(project):
    reason = f"outcomes/{ONE}/quarantine.md"
    project.write({reason: "Flaky.", f"outcomes/{ONE}/test.sh": f"rm {reason}; false"})
    assert project.seal("outcomes", "run", ONE).code == 1


@pytest.mark.parametrize("name", ["run.json", f"{ONE}/stamp.json"])
def test_results_from_a_newer_seal_are_refused(project, name):
    perform(project, GREEN)
    path = project.root / "tests-results/outcomes" / name
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    ran = project.seal("outcomes", "run")
    assert ran.code == 1 and "newer Seal" in ran.err


def test_a_partial_run_does_not_redeem_the_passes_of_a_disturbed_one(project):
    perform(project, GREEN, disturbed_in=1)
    assert project.seal("outcomes", "run", ONE).code == 0
    reading = project.seal("outcomes", "run", "--json")
    assert (reading.code, reading.verdicts) == (1, {ONE: "PASS", TWO: "no verdict"})
    assert "api restarted" in reading.json["outcomes"][1]["reason"]
    assert project.seal("outcomes", "run", "--failed").code == project.seal("outcomes", "run").code == 0
