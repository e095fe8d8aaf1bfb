"""What `merge` makes of odd shards, and the results directory that it leaves."""

import json

import pytest

ONE, TWO = "g/e/one", "g/e/two"


@pytest.fixture
def sharded(checkout):
    checkout.promises({ONE: "true", TWO: "true"}).write({"app.py": "1", ".gitignore": "/shards/"}).commit()
    for index in "12":
        checkout.seal("outcomes", "run", "--shard", f"{index}/2", "--results-dir", f"shards/{index}")
    return checkout


def merge(checkout, *arguments):
    return checkout.seal("outcomes", "merge", *arguments)


def test_merged_results_read_as_the_merge_did_and_can_be_merged_again(sharded):
    for _ in range(2):
        assert merge(sharded, "shards/1", "shards/2", "--out", "tests-results").code == 0
    assert sharded.seal("outcomes", "run").code == 0
    log = (sharded.root / "tests-results/outcomes/g/runner.log").read_text()
    assert log == "ok - e/one\nok - e/two\n"
    assert "changed since it passed: app.py" in sharded.write({"app.py": "2"}).seal("outcomes", "run").out


def test_a_damaged_directory_beside_all_the_shards(sharded):
    ran = merge(sharded.write({"shards/3/outcomes/run.json": "{"}), "shards/1", "shards/2", "shards/3")
    assert ran.code == 1 and "damaged" in ran.err


@pytest.mark.parametrize("directories", [["shards/1"], ["nowhere"]])
def test_a_promise_of_a_missing_shard_has_no_verdict(sharded, directories):
    ran = merge(sharded, *directories, "--json", "--out", "tests-results")
    assert (ran.code, ran.verdicts[TWO]) == (1, "no verdict")
    assert sharded.seal("outcomes", "run").code == 1


@pytest.mark.parametrize(("out", "said"), [("shards/1", "one of the shards"), (".", "overlaps")])
def test_merging_never_clears_a_shard_or_the_promises(sharded, out, said):
    refused = merge(sharded, "shards/1", "shards/2", "--out", out)
    assert refused.code == 1 and said in refused.err
    assert merge(sharded, "shards/1", "shards/2").code == 0


def test_a_whole_round_is_a_merge_of_one(sharded):
    sharded.seal("outcomes", "run", "--all")
    assert merge(sharded, "tests-results").code == 0


def test_a_shards_log_that_is_a_link_is_not_followed(sharded):
    log = sharded.root / "shards/1/outcomes/g/runner.log"
    log.unlink()
    log.symlink_to(sharded.root / "app.py")
    merge(sharded, "shards/1", "shards/2", "--out", "tests-results")
    assert (sharded.root / "tests-results/outcomes/g/runner.log").read_text() == "ok - e/two\n"


def test_shards_of_two_different_deployments_are_no_verdict(sharded):
    for index, overlay in (("1", "dev"), ("2", "staging")):
        path = sharded.root / f"shards/{index}/outcomes/run.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"variant": f"--k8s_overlay {overlay}"}))
    ran = merge(sharded, "shards/1", "shards/2")
    assert ran.code == 1
    assert "Shard 2/2 (shards/2) ran with `--k8s_overlay staging`" in ran.err
