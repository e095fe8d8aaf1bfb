"""Runs that are killed, interrupted, short of disk or started together. `SEAL_TEST_TIMES` tries more moments."""

import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from seal.common.signals import Signalled
from seal.engine.record.store import MIGRATIONS
from tests.faults import TIMES, capped, processes_with
from tests.projects import Checkout
from tests.stores import CONFIG

SECRET = "correct-horse-battery-staple"
HOLDS, BROKEN = "api/items/holds", "api/items/is-broken"
VERDICTS = {HOLDS: "PASS", BROKEN: "FAIL"}
RUN = ("outcomes", "run", "--all", "--confirm", "--json")
RECORD = ".workspace/seal/record.sqlite"
READERS = [
    ("outcomes",),
    ("outcomes", "loop"),
    ("outcomes", "history", BROKEN),
    ("outcomes", "explain", BROKEN),
]


class Shop(Checkout):
    """A git project with a secret from a provider, a promise that holds and one that is broken."""

    def __init__(self, directory):
        super().__init__(directory / "project")
        self.temporary = directory / "temporary"
        self.temporary.mkdir()
        (directory / "secret").write_text(SECRET)
        provider = {"scheme": "vault://", "cli": "cat", "form": "get", "command": ["cat", "../{item}"]}
        self.promises({HOLDS: 'echo "$TOKEN"', BROKEN: 'echo "$TOKEN"; test ! -e bug'})
        self.write(
            {"outcomes/api/.env": "TOKEN=vault://secret\n", CONFIG: {"provider": [provider]}, "bug": "1"}
        )
        self.commit()

    def start(self, *arguments, **options):
        return super().start(*arguments, env={"TMPDIR": str(self.temporary)}, **options)

    def query(self, question):
        with contextlib.closing(sqlite3.connect(self.root / RECORD)) as record, record:
            return record.execute(question).fetchall()

    def assert_unharmed(self, printed):
        assert "Traceback" not in printed and SECRET not in printed
        assert not processes_with(f"TMPDIR={self.temporary}")
        assert not list(self.temporary.iterdir())
        assert not [p for p in self.root.rglob("*") if p.is_file() and SECRET.encode() in p.read_bytes()]
        if (self.root / RECORD).exists():
            assert self.query("PRAGMA integrity_check") == [("ok",)]
        reading = self.seal("outcomes", "run", "--json")
        assert reading.code == 1 and "unstamped" not in reading.out + reading.err
        assert "error" not in self.seal("outcomes", "loop", "--json").json
        again = self.seal(*RUN)
        assert (again.code, again.verdicts) == (1, VERDICTS)
        assert self.query("SELECT id FROM runs WHERE status = 'running'") == []
        assert self.git("status", "--porcelain", "-uall", "--", ".workspace", "tests-results") == ""


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_a_run_killed_at_any_moment(shop):
    chance = random.Random(1)
    with shop.start(*RUN) as child:
        began = wait_for_the_lock(shop, child)
        child.communicate()
    length = time.monotonic() - began
    for turn in range(TIMES):
        if turn % 2:
            for generated in (".workspace", "tests-results"):
                shutil.rmtree(shop.root / generated)
        else:
            assert shop.write({"bug": None}).seal(*RUN).code == 0
        with shop.write({"bug": str(turn)}).start(*RUN) as child:
            wait_for_the_lock(shop, child)
            time.sleep(chance.uniform(0, length))
            child.kill()
            shop.assert_unharmed("".join(child.communicate()))


def wait_for_the_lock(shop, child):
    """Until then Seal has written nothing, so a kill would try nothing."""
    while child.poll() is None:
        with contextlib.suppress(FileNotFoundError):
            if f"pid {child.pid}," in (shop.root / ".workspace/seal/run.lock").read_text():
                break
        time.sleep(0.002)
    return time.monotonic()


def test_a_run_killed_while_it_clears_a_pass_leaves_none_without_its_stamp(shop, monkeypatch):
    def die_after_the_stamp(location, **_):
        os.unlink(f"{location}/stamp.json")
        raise Signalled(signal.SIGKILL)

    assert shop.write({"bug": None}).seal(*RUN).code == 0
    with monkeypatch.context() as patched, pytest.raises(Signalled):
        patched.setattr(shutil, "rmtree", die_after_the_stamp)
        shop.write({"bug": "2"}).seal("outcomes", "run", BROKEN)
    assert shop.seal("outcomes", "run", HOLDS).code == 0
    reading = shop.seal("outcomes", "run", "--json")
    assert (reading.code, reading.verdicts[BROKEN]) == (1, "no verdict")


@pytest.mark.parametrize("form", ["get", "resolve"])
def test_a_run_killed_while_a_provider_answers(shop, form):
    whole = (shop.root / CONFIG).read_text()
    command = ["sh", "-c", "sleep 0.2; kill -9 $PPID; sleep 600", "{item}" if form == "get" else "{env_file}"]
    provider = {"scheme": "vault://", "cli": "sh", "form": form, "command": command}
    ran = shop.write({CONFIG: {"provider": [provider]}}).spawn(*RUN, start_new_session=True)
    assert ran.code == -signal.SIGKILL
    shop.write({CONFIG: whole}).assert_unharmed(ran.out + ran.err)


def test_an_ignore_file_that_a_full_disk_left_empty(shop):
    shop.write({".workspace/seal/.gitignore": "", "tests-results/outcomes/.gitignore": ""})
    shop.assert_unharmed("")


def test_a_signal_that_lands_in_a_finalizer_is_not_lost():
    script = """
import os, time, weakref
from seal.headless import main
def command(_):
    watch = weakref.ref(set(), lambda _: (os.kill(os.getpid(), 15), time.sleep(30)))
    time.sleep(30)
main.run_command = command
main.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_command_interrupted_at_any_moment(shop, number):
    chance = random.Random(number)
    others = [*READERS, ("check",), ("outcomes", "report", "--format", "html")]
    began = time.monotonic()
    shop.spawn(*RUN)
    length = time.monotonic() - began
    for turn in range(TIMES):
        with shop.start(*(chance.choice(others) if turn % 2 else RUN)) as child:
            wait_for_handlers(child)
            time.sleep(chance.uniform(0, length / (2 if turn % 2 else 1)))
            child.send_signal(number)
            out, err = child.communicate()
        # It may have finished first, but never as a green run.
        assert child.returncode == -number or (out and (turn % 2 or child.returncode == 1))
        shop.assert_unharmed(out + err)


def wait_for_handlers(child):
    """While Python itself starts, an interrupt is the interpreter's to report."""
    status = Path(f"/proc/{child.pid}/status")
    while child.poll() is None:
        if not status.exists():
            return time.sleep(0.5)
        caught = int(status.read_text().partition("SigCgt:")[2].split()[0], 16)
        if caught >> (signal.SIGHUP - 1) & 1:
            return None
        time.sleep(0.002)
    return None


def test_a_disk_that_fills_at_any_point(shop):
    chance = random.Random(2)
    shop.write({f"outcomes/{HOLDS}/test.sh": 'seq 80000; echo "$TOKEN"'})
    for turn in range(TIMES):
        shutil.rmtree(shop.root / ".workspace", ignore_errors=True)
        # The record is the first to outgrow the small limits, and the log the large ones.
        room = chance.randrange(300_000, 400_000) if turn % 2 else chance.randrange(10, 150_000)
        ran = shop.spawn(*RUN, preexec_fn=capped(FSIZE=room))
        assert ran.code == 1 and "free space" in ran.json["error"]["fix"]
        shop.assert_unharmed(ran.out + ran.err)


@pytest.mark.parametrize("count", [2, 5] if TIMES > 2 else [3])
def test_runs_started_together_where_there_is_no_record_yet(shop, count):
    for _ in range(max(1, TIMES // 10)):
        shutil.rmtree(shop.root / ".workspace", ignore_errors=True)
        children = [shop.start(*RUN) for _ in range(count)]
        printed = "".join("".join(child.communicate()) for child in children)
        assert [child.returncode for child in children] == [1] * count
        rounds = shop.query("SELECT status, red, started, finished FROM runs ORDER BY id")
        assert [row[:2] for row in rounds] == [("finished", 1)] * count
        moments = [moment for row in rounds for moment in row[2:]]
        assert moments == sorted(moments)
        shop.assert_unharmed(printed)


def test_a_record_damaged_anywhere_is_read_or_refused_and_verdicts_can_be_read(shop):
    chance, record = random.Random(3), shop.root / RECORD
    shop.seal(*RUN)
    whole = record.read_bytes()
    for _ in range(TIMES * 2):
        at = chance.randrange(0, len(whole), 4096)
        page = chance.choice([bytes(4096), chance.randbytes(4096)])
        record.write_bytes(whole[:at] + chance.choice([page + whole[at + 4096 :], page[:100]]))
        assert shop.seal("outcomes", "run", "--json").verdicts == VERDICTS
        for command in (*READERS, RUN[:-1]):
            error = shop.seal(*command, "--json").json.get("error")
            assert not error or "Move it away" in error["fix"]
        record.unlink()
        shop.assert_unharmed("")


def test_a_record_whose_text_is_garbled(shop):
    shop.seal(*RUN)
    shop.query("UPDATE sheets SET marks = CAST(x'ff' AS TEXT)")
    assert "Move it away" in shop.seal("outcomes", "loop", "--json").json["error"]["fix"]


def test_a_record_that_cannot_be_written(shop, monkeypatch):
    shop.seal(*RUN)
    connect = sqlite3.connect
    # Permissions would not stop root, who runs the tests in a container.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, timeout: connect(f"file:{path}?mode=ro", timeout=timeout, uri=True)
    )
    refused = shop.seal(*RUN)
    assert refused.code == 1 and "writable" in refused.json["error"]["fix"]
    assert len(shop.seal("outcomes", "loop", "--json").json["rounds"]) == 1
    assert shop.seal("outcomes", "run", "--json").verdicts == VERDICTS


def test_a_record_from_a_newer_seal_is_left_as_it_is(shop):
    shop.seal(*RUN)
    shop.query(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = (shop.root / RECORD).read_bytes()
    for command in (RUN, ("outcomes", "loop", "--json")):
        refused = shop.seal(*command)
        assert refused.code == 1 and "newer Seal" in refused.json["error"]["message"]
    assert (shop.root / RECORD).read_bytes() == before
    assert shop.seal("outcomes", "run", "--json").verdicts == VERDICTS
