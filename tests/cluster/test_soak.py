"""`make soak`: too long for every change, and the last test leaves the test bed without its API server."""

import os
import signal
import statistics
import time
from pathlib import Path

from tests.cluster.subjects import GREETS, eventually, new_site, running
from tests.cluster.test_session import HANG, PAGE, runner_processes
from tests.tui.driver import in_terminal

ROUNDS = 200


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
