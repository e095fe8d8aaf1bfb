"""`make soak`: too long for every change, and the last test leaves the test bed without its API server."""

import os
import random
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from tests.cluster.subjects import GREETS, eventually, new_site, running
from tests.cluster.test_session import HANG, PAGE, runner_processes
from tests.tui.driver import in_terminal

ROUNDS = 200
EDITED_ROUNDS = 50


def megabytes(words):
    """The resident memory of the processes whose command line holds `words`."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if words in (process / "cmdline").read_bytes():
                total += int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        except OSError:
            continue
    return total / 1e6


def test_two_hundred_rounds_under_the_dashboard_give_no_wrong_verdict(site):
    seconds, memory = [], []
    with running(site), in_terminal(site.root, "tui", size=(160, 50)) as terminal:
        for number in range(ROUNDS):
            holds = number % 3 == 0
            site.write({PAGE: f"{'hello' if holds else 'broken'} {number}\n"})
            started = time.monotonic()
            ran = site.round()
            seconds.append(time.monotonic() - started)
            assert (ran.code, ran.verdicts) == (int(not holds), {GREETS: "PASS" if holds else "FAIL"}), (
                ran.out
            )
            terminal.sees("GREEN" if holds else "RED")
            memory.append(megabytes(b"seal\0tui"))
        assert len(runner_processes(site).splitlines()) < 6
    for name, values in (("seconds a round", seconds), ("MB in the dashboard", memory)):
        early, late = statistics.median(values[10:60]), statistics.median(values[-50:])
        print(f"\n{name}: {early:.2f} in rounds 11 to 60, {late:.2f} in the last 50")
    assert statistics.median(memory[-50:]) < 1.25 * statistics.median(memory[10:60])


def served_and_written(site):
    listing = "find . -type f | sort | xargs sha1sum"
    written = subprocess.check_output(["sh", "-c", listing], cwd=site.root / "services/site/www", text=True)
    return site.kubectl("exec", "deploy/site", "--", "sh", "-c", f"cd /www; {listing}"), written


@pytest.mark.parametrize("settled", [True, False], ids=["with settled", "without"])
def test_whatever_is_done_to_a_session_a_round_tests_the_files_on_disk(site, settled):
    chance = random.Random(int(os.environ.get("SEAL_TEST_SEED", "1")) + settled)
    extra = "services/site/www/extra.txt"

    def toggle(name, line):
        text = (site.root / name).read_text()
        site.write({name: text.removesuffix(line) if text.endswith(line) else text + line})

    steps = {
        "fix": lambda: site.write({PAGE: "hello\n"}),
        "break": lambda: site.write({PAGE: "broken\n"}),
        "add or delete a file": lambda: site.write({extra: None if (site.root / extra).exists() else "x"}),
        "touch what is not synced": lambda: site.write({"services/site/notes.txt": str(chance.random())}),
        "edit the image": lambda: toggle("services/site/Dockerfile", "ENV EDITED=1\n"),
        "edit the Tiltfile": lambda: toggle("services/site/Tiltfile", "# edited\n"),
        "edit a value": lambda: toggle("services/site/.env", "EDITED=1\n"),
        "edit the overlay": lambda: toggle("k8s/dev/kustomization.yaml", "commonAnnotations: {a: b}\n"),
        "undo all": site.restore,
        "delete the pod": lambda: site.kubectl("delete", "pods", "--selector=app=site", "--wait=false"),
    }
    weights = [4, 4, 2, 3, 1, 1, 1, 1, 2, 1]
    if not settled:
        site.edit("services/site/Tiltfile", "settled='true', ", "").commit()
    done = []
    with running(site):
        assert site.round().code == 0
        for _ in range(EDITED_ROUNDS):
            for name in chance.choices(list(steps), weights, k=chance.randint(1, 3)):
                steps[name]()
                pause = chance.choice([0, 0, 0.1, 0.3, 1.5])
                done.append((name, pause))
                time.sleep(pause)
            ran, holds = site.round(), (site.root / PAGE).read_text() == "hello\n"
            story = f"{done[-12:]}\n{ran.err}"
            assert "error" not in ran.json, story
            assert (ran.code, ran.verdicts) == (int(not holds), {GREETS: "PASS" if holds else "FAIL"}), story
            served, written = served_and_written(site)
            assert served == written, story
            done.append("round")


def test_losing_the_api_server_mid_round_is_red(tmp_path):
    site = new_site(tmp_path / "site").checks({"shell/page/it-hangs": HANG})
    daemons = Path(os.environ["SEAL_TESTBED_INSIDE"], "run/daemons").read_text()
    with running(site):
        site.round(GREETS)
        with site.start("outcomes", "run", "--all") as run:
            eventually(lambda: HANG in runner_processes(site))
            os.kill(int(dict(map(str.split, daemons.splitlines()))["kube-apiserver"]), signal.SIGKILL)
            assert "was lost during the run" in run.communicate()[1]
        assert run.returncode == 1
        assert site.spawn("outcomes", "run").code == 1
        assert site.spawn("outcomes", "loop", "--json").json["rounds"] == []
        ran = site.round(GREETS)
        assert ran.code == 1
        assert "cluster" in ran.json["error"]["fix"]
