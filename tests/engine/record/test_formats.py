"""What a released Seal stored stays readable. A new format adds a fixture; an old fixture is never made again."""

import contextlib
import hashlib
import json
import sqlite3
from pathlib import Path

import pytest

from seal.engine.record.store import MIGRATIONS
from seal.engine.results.directory import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")
RELEASED_MIGRATIONS = ["8dad9a73a191580f"]
VERDICTS = {
    "api/cart/flaky": "FAIL",
    "api/cart/pays": "PASS",
    "api/cart/planned": "no test yet",
    "api/cart/undoes": "FAIL",
}


@pytest.fixture(params=sorted(path.name for path in FIXTURES.iterdir()))
def stored(request, checkout):
    """A project with its results and record, after a green round and three in which two promises take turns.

    Its snapshots are not kept, as when a record is copied to another machine.
    """
    fixture = FIXTURES / request.param
    checkout.write(json.loads((fixture / "files.json").read_text())).commit()
    checkout.write({".workspace/seal/.gitignore": "*\n"})
    with contextlib.closing(sqlite3.connect(checkout.root / ".workspace/seal/record.sqlite")) as record:
        record.executescript((fixture / "record.sql").read_text())
    return checkout


def test_a_released_migration_never_changes():
    assert [hashlib.sha256(script.encode()).hexdigest()[:16] for script in MIGRATIONS] == RELEASED_MIGRATIONS


def test_the_current_formats_have_a_fixture():
    assert (FIXTURES / f"record-{len(MIGRATIONS)}-results-{FORMAT}").is_dir()


def test_its_verdicts_still_stand_for_the_same_tests_and_code(stored):
    reading = stored.seal("outcomes", "run", "--json")
    assert (reading.code, reading.verdicts) == (1, VERDICTS)
    flaky, pays, _, undoes = reading.json["outcomes"]
    assert flaky["quarantined"] and not pays["stale"]
    assert (undoes["confirmed"], undoes["reason"]) == (True, "the cart kept 2 items")
    assert stored.seal("outcomes", "merge", "tests-results", "--json").verdicts == VERDICTS
    assert "app.txt" in stored.write({"app.txt": "edited"}).seal("outcomes", "run").out


def test_its_loop_and_history_are_whole(stored):
    loop = stored.seal("outcomes", "loop", "--json").json
    assert [done["red"] for done in loop["rounds"]] == [
        [f"api/cart/{n}"] for n in ("undoes", "pays", "undoes")
    ]
    assert [done["changed_files"] for done in loop["rounds"]] == [["app.txt"]] * 3
    assert loop["stop"] == ["cycle"]
    history = stored.seal("outcomes", "history", "api/cart/undoes")
    assert history.code == 0 and "Passed 2 of 4 run(s); 3 flip(s)" in history.out


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ((), "api/cart/undoes"),
        (("explain", "api/cart/undoes"), "the cart kept 2 items"),
        (("review", "api/cart/undoes"), "undoes"),
        *((("report", "--format", form), "the cart kept 2 items") for form in ("html", "junit", "markdown")),
    ],
)
def test_every_other_reading_command_opens_it(stored, command, said):
    ran = stored.seal("outcomes", *command)
    assert ran.code == 0 and said in ran.out


def test_a_new_round_continues_its_loop(stored):
    assert stored.seal("outcomes", "run", "--all", "--json").verdicts == VERDICTS
    assert len(stored.seal("outcomes", "loop", "--json").json["rounds"]) == 4
