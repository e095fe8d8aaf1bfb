import zlib

import pytest

from seal.engine.history.loop import read_loop
from seal.engine.record import retention
from seal.engine.record.store import open_record
from tests.records import add_rounds

SLUG = "api/items/first"


@pytest.fixture
def app(checkout, monkeypatch):
    monkeypatch.setattr(retention, "KEPT", 3)
    monkeypatch.setattr(retention, "TRIM_EVERY", 1)
    return checkout.promises({SLUG: "grep -q good app/code"}).write({"app/code": "good\n"}).commit()


def count(app, rows):
    with open_record(app.project) as record:
        return record.sql.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def test_old_rounds_go_with_their_verdicts_and_their_files(app):
    for n in range(8):
        app.write({"app/code": f"good {n}\n"}).seal("outcomes", "run", "--all")
    assert [count(app, table) for table in ("runs", "verdicts", "sheets")] == [4, 4, 4]
    objects = (app.root / ".workspace/seal/snapshots").glob("objects/??/*")
    stored = b"".join(zlib.decompress(path.read_bytes()) for path in objects)
    assert [n for n in range(8) if b"good %d" % n in stored] == [3, 4, 5, 6, 7]


def test_the_current_loop_is_never_dropped(app):
    for code in ["good", "good!", *(f"bad {n}" for n in range(7))]:
        app.write({"app/code": f"{code}\n"}).seal("outcomes", "run", "--all")
    loop = read_loop(app.project)
    assert (len(loop.rounds), loop.rounds[0].broke, count(app, "runs")) == (7, (SLUG,), 8)
    assert "-good!\n+bad 0\n" in app.seal("outcomes", "loop", "--diff", "1").out


def test_another_branchs_loop_stays_until_the_branch_is_deleted(app):
    app.git("branch", "paused")
    add_rounds(app.project, {SLUG: "FPFF", "api/items/gone": "PPPP"}, branch="paused")
    add_rounds(app.project, {SLUG: "PPPP"}, branch="main")
    app.seal("outcomes", "run", "--all")
    assert count(app, "runs WHERE branch = 'paused'") == 3
    app.git("branch", "--delete", "paused")
    app.seal("outcomes", "run", "--all")
    assert (count(app, "runs WHERE branch = 'paused'"), count(app, "rosters")) == (0, 1)


def test_partial_runs_are_bounded_and_push_out_no_round(app):
    add_rounds(app.project, {SLUG: "PP"}, branch="main")
    add_rounds(app.project, {SLUG: "P" * 9}, branch="main", kind="partial")
    app.seal("outcomes", "run", SLUG)
    assert [count(app, f"runs WHERE kind = '{kind}'") for kind in ("round", "partial")] == [2, 3]
