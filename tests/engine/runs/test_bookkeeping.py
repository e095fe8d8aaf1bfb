"""What a run or a reading keeps, clears and counts as a round."""

import pytest

from seal.common.errors import SealError
from seal.engine.git.fingerprint import take_fingerprint
from seal.engine.results.overlap import refuse_overlap

ONE, TWO = "g/e/one", "g/e/two"
RESULTS = "tests-results/outcomes"


@pytest.fixture
def project(checkout):
    return checkout.promises({ONE: "true", TWO: "test ! -s bug"}).write({"app.py": "1"}).commit()


def run(project, *arguments):
    return project.seal("outcomes", "run", *arguments, "--json")


def reds(project):
    return [done["red"] for done in project.seal("outcomes", "loop", "--json").json["rounds"]]


def test_only_a_whole_run_is_a_round_and_only_a_round_says_to_stop(project):
    config = {"runner": [{"name": "g", "runner_type": "tap"}], "loop": {"max_iterations": 1}}
    project.write({"bug": "1", "outcomes/seal-test-config.json": config})
    assert run(project, "--all").json["stop"] == ["iterations"]
    failed, shard, reading = run(project, "--failed"), run(project, "--shard", "2/2"), run(project)
    assert failed.verdicts == shard.verdicts == {TWO: "FAIL"}
    assert failed.json["stop"] == shard.json["stop"] == reading.json["stop"] == []
    assert reds(project) == [[TWO]]


def test_bare_results_are_a_round_once(project):
    config = {"runner": [{"name": "g", "runner_type": "tap"}], "loop": {"max_iterations": 1}}
    project.write({"outcomes/seal-test-config.json": config})
    project.write({f"{RESULTS}/{ONE}/passed": "1", f"{RESULTS}/{TWO}/passed": "0"})
    assert [run(project).json["stop"] for _ in range(2)] == [["iterations"], []]
    assert reds(project) == [[TWO]]


def test_a_failure_written_over_a_pass_stands(project):
    run(project, "--all")
    assert run(project.write({f"{RESULTS}/{ONE}/passed": "0"})).verdicts[ONE] == "FAIL"


def test_a_pass_that_the_runner_takes_back_leaves_no_passed_file(project):
    run(project.write({"outcomes/g/run": "#!/bin/sh\necho ok e/one; echo 'ok e/one # SKIP'"}), ONE)
    assert not (project.root / RESULTS / ONE / "passed").exists()
    assert "SKIP" in run(project).json["outcomes"][0]["reason"]


def test_a_partial_run_keeps_what_the_other_verdicts_were_for(project):
    run(project, "--all")
    run(project.write({"app.py": "2"}), ONE)
    assert "app.py" in run(project).json["outcomes"][1]["reason"]
    run(project, "--all")
    assert len(list((project.root / RESULTS / "applications.d").iterdir())) == 1


def test_confirming_needs_a_test_but_not_a_failure(project):
    run(project, "--all")
    assert run(project, "--failed", "--confirm").code == run(project, "--shard", "3/3", "--confirm").code == 0
    project.write({f"outcomes/{slug}/test.sh": None for slug in (ONE, TWO)})
    assert run(project, "--all", "--confirm").json["error"]["kind"] == "usage"


def test_a_shard_that_is_no_fraction(project):
    assert run(project, "--shard", "half").json["error"]["kind"] == "usage"


@pytest.mark.parametrize("directory", [".", "..", "outcomes", "outcomes/g/results"])
def test_results_may_not_overlap_the_tree_where_git_would_not_say_so(checkout, monkeypatch, directory):
    checkout.promises({ONE: "true"}).write({"outcomes/seal-test-config.json": None})
    monkeypatch.setenv("SEAL_RESULTS_DIR", directory)
    with pytest.raises(SealError, match="overlaps the outcome tree"):
        refuse_overlap(checkout.project)


def test_what_a_run_wrote_is_only_what_is_untracked_named_as_output_and_changed(project):
    project.write({"lib/a.py": ""}).commit()
    before = take_fingerprint(
        project.write(dict.fromkeys(("lib/b.json", "lib/c.json", "lib/d.py", "lib/report.json"), "1")).project
    )
    edited = ("app.py", "lib/c.json", "lib/d.py", "lib/report.json")
    after = take_fingerprint(project.write(dict.fromkeys(edited, "2")).project)
    kept = [entry.partition(b"\t")[2].decode() for entry in before.without_what_a_run_wrote(after)]
    assert kept == ["app.py", "lib/a.py", "lib/b.json", "lib/c.json", "lib/d.py"]


def test_an_untracked_file_that_was_there_during_a_round_counts_when_it_is_edited(project):
    run(project.write({"helper.py": "1"}), "--all")
    assert run(project.write({"helper.py": "2"})).code == 1


def test_a_failures_log_has_what_came_before_and_after_its_point(project):
    script = "#!/bin/sh\necho before; echo not ok e/one; echo '# after'; echo last words"
    run(project.write({"outcomes/g/run": script}), "--all")
    logs = [(project.root / RESULTS / slug / "log.txt").read_text() for slug in (ONE, TWO)]
    assert logs == ["before\nnot ok e/one\n# after\n", "last words\n"]


def test_a_pass_moved_to_where_a_first_run_goes_does_not_hide_a_failure(project):
    run(project, "--all")
    (project.root / RESULTS / TWO).rename(project.root / RESULTS / f"{TWO}.first-run")
    assert run(project.write({f"{RESULTS}/{TWO}/passed": "0"})).verdicts[TWO] == "no verdict"
