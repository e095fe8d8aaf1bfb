"""The tree's config, which is checked once and then read directly."""

import pytest

from seal.common.errors import FindingsError
from seal.engine.tree.config import CONFIG_NAME, RunnerConfig, read_config

FULL = {
    "$schema": "./schema.json",
    "runner": [{"name": "api", "runner_type": "tap", "runner_args": ["-x"], "timeout_seconds": 12}],
    "loop": {"max_minutes": 5},
    "tiltfile": "deploy/Tiltfile",
}


def read(checkout, config):
    checkout.write({f"outcomes/{CONFIG_NAME}": config, ".workspace/seal/.gitignore": "*\n"})
    return read_config(checkout.project, checkout.root / "outcomes" / CONFIG_NAME)


def test_a_config_reads_the_same_the_second_time(checkout):
    first, second = read(checkout, FULL), read(checkout, FULL)
    assert first == second
    assert first.runner[0].declared() == second.runner[0].declared()
    assert (second.runner[0].timeout_seconds, second.loop.max_minutes) == (12, 5)


def test_an_edit_is_checked_every_time_until_it_is_mended(checkout):
    read(checkout, FULL)
    for _ in range(2):
        with pytest.raises(FindingsError):
            read(checkout, FULL | {"loop": {"max_minutes": -1}})


def test_a_runner_is_digested_as_the_first_release_did():
    runner = RunnerConfig("é", "pytest", ["-k", 'a "b"'], 12, base_image="python:3")
    assert runner.declared() == (
        '{"name":"é","runner_type":"pytest","runner_args":["-k","a \\"b\\""],'
        '"timeout_seconds":12.0,"base_image":"python:3"}'
    )
    assert RunnerConfig("a", "tap", [], 300.0).declared() == '{"name":"a","runner_type":"tap"}'


def test_a_round_with_a_checked_config_loads_no_pydantic(checkout):
    checkout.promises({"api/list/there": "true"}).commit()
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    rounds = [checkout.spawn("outcomes", "run", "--all", "--json", env=env) for _ in range(3)]
    assert [ran.code for ran in rounds] == [0, 0, 0]
    assert "pydantic" in rounds[0].err
    assert "pydantic" not in rounds[2].err
