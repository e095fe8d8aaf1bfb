"""The dashboard on 2,000 promises and 200 rounds, measured from outside, through a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import SEAL, at_most, begin, command, ms, row
from promises import commit, write_files, write_project

from seal.engine.project import find_project
from seal.engine.record.store import open_record
from seal.engine.verdicts import Result, Verdict

PROMISES, ROUNDS, LOG_LINES = 2000, 200, 1_000_000

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    BINDINGS = [("q", "quit"), ("j", "answer")]
    presses = 0
    def compose(self): yield Static("ready to go")
    def action_answer(self):
        self.presses += 1
        self.query_one(Static).update(f"answer {self.presses}")
Empty().run()
"""
# A service's log, through the same reader, scrubber and screen, from a program that needs no cluster.
FLOODED_APP = """
import sys
from seal.common.scrub import Scrubber
from seal.engine.project import find_project
from seal.tui.children import Child
from seal.tui.launch import open_dashboard
from seal.tui.screens.logs import LogScreen
async def flood(app):
    child = Child(["sh", "-c", sys.argv[1]], app.feed.project.root, scrubber=lambda: Scrubber(["a-secret-value"]))
    app.push_screen(LogScreen({"api": lambda: child.output}, "Log", child.close))
open_dashboard(find_project(), director=flood)
"""
LOG_LINE = "2030-01-01T00:00:00Z INFO GET /api/todos 200 in 12 ms, token a-secret-value, user 12345"
# Says `not ok` when it is told to, so that the moment of the verdict is known.
GATED_RUN = '#!/bin/sh\nexec < "$GATE"\nread -r _\necho "not ok - $2"\nread -r _\n'


class Terminal:
    def __init__(self, words: Sequence[str], root: Path) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color"}
        self.child = subprocess.Popen(
            words, cwd=root, stdin=slave, stdout=slave, stderr=slave, env=environment
        )
        os.close(slave)

    def until(self, text: str, patience: float = 20) -> float:
        """The seconds until `text` is drawn."""
        started, seen = time.perf_counter(), b""
        while text.encode() not in seen:
            if not select.select([self.master], [], [], max(0, started + patience - time.perf_counter()))[0]:
                raise SystemExit(f"{text!r} was never drawn")
            seen = seen[-200:] + os.read(self.master, 1 << 16)
        return time.perf_counter() - started

    def idle(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.master], [], [], left)[0]:
                os.read(self.master, 1 << 16)

    def answer(self, key: str, text: str) -> float:
        self.idle(0.2)
        os.write(self.master, key.encode())
        return self.until(text)

    def ask_ps(self, field: str) -> str:
        return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(self.child.pid)], text=True)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def terminal(words: Sequence[str], root: Path) -> Iterator[Terminal]:
    opened = Terminal(words, root)
    try:
        yield opened
    finally:
        opened.child.terminate()
        with contextlib.suppress(OSError):
            while os.read(opened.master, 1 << 16):
                pass
        opened.child.wait()
        os.close(opened.master)


def within(work: str, ours: float, baseline: float | None, most: float) -> None:
    shown = (ms(baseline), f"{ours / baseline:.1f}x") if baseline else ("", "")
    row(work, ms(ours), *shown, f"at most {ms(most)}", ours <= most)


def prepare(root: Path) -> list[str]:
    slugs = sorted(write_project(root, PROMISES), key=lambda slug: slug.split("/"))
    write_files(root, {"outcomes/gated/one/waits/prompt.md": "# It waits\n", "outcomes/gated/run": GATED_RUN})
    runners = ",".join(f'{{"name": "{name}", "runner_type": "tap"}}' for name in ("api", "gated"))
    write_files(root, {"outcomes/seal-test-config.json": f'{{"runner": [{runners}]}}'})
    (root / "outcomes/gated/run").chmod(0o755)
    commit(root)
    with open_record(find_project(start=root), create=True) as record:
        for n in range(ROUNDS - 1):
            run = record.start_run("round", "main", tuple(slugs))
            verdicts = (Verdict.FAIL if n <= place < n + 20 else Verdict.PASS for place in range(PROMISES))
            record.save_verdicts(run, map(Result, slugs, verdicts))
            record.end_run(run, "finished")
    command([SEAL, "outcomes", "run", "--all"], root)()
    return slugs


def first_frames(root: Path, repeats: int) -> None:
    empty, ours = [], []
    for _ in range(repeats):
        with terminal([sys.executable, "-c", EMPTY_APP], root) as app:
            empty.append(app.until("ready to go"))
        with terminal([SEAL, "tui"], root) as tui:
            ours.append(tui.until("GREEN"))
    work = "the first frame with every verdict, against an empty Textual app"
    at_most(work, statistics.median(ours), statistics.median(empty), 3.5)


def keys_and_idling(root: Path, slugs: list[str], repeats: int) -> float:
    with terminal([sys.executable, "-c", EMPTY_APP], root) as app:
        app.until("ready to go")
        baseline = statistics.median(app.answer("j", f"answer {n + 1}") for n in range(repeats))
    with terminal([SEAL, "tui"], root) as tui:
        tui.until("GREEN")
        tui.idle(4)
        before = tui.cpu_seconds()
        tui.idle(2 * repeats)
        share = (tui.cpu_seconds() - before) / (2 * repeats)
        row("a core's time, idle", f"{share:.1%}", "", "", "under 2%", share < 0.02)
        taken = [tui.answer("j", f" {slug} \x1b") for slug in slugs[1 : repeats + 1]]
        within("a key answered, against an empty Textual app", statistics.median(taken), baseline, 0.05)
    return baseline


def flood(root: Path, baseline: float, repeats: int) -> None:
    with terminal([sys.executable, "-c", FLOODED_APP, f"yes '{LOG_LINE}'"], root) as tui:
        tui.until("INFO")
        tui.idle(4)
        taken = []
        for _ in range(repeats):
            taken.append(tui.answer("/", "ilter\x1b"))
            tui.answer("\r", "follow the end")
        within("a key answered in a flood of logs", statistics.median(taken), baseline, 0.05)
    script = f"yes '{LOG_LINE}' | head -n {LOG_LINES}; echo the-last-line"
    with terminal([sys.executable, "-c", FLOODED_APP, script], root) as tui:
        tui.until("the-last-line", patience=300)
        tui.idle(3)
        megabytes = int(tui.ask_ps("rss")) / 1024
        row(
            f"memory after {LOG_LINES:,} log lines",
            f"{megabytes:.0f} MB",
            "",
            "",
            "under 200 MB",
            megabytes < 200,
        )


def another_process(root: Path, repeats: int) -> None:
    write_files(root, {"outcomes/gated/one/waits/test.sh": "true\n"})
    gate, taken = root.with_name("gate"), []
    os.mkfifo(gate)
    with terminal([SEAL, "tui"], root) as tui:
        tui.until("no verdict")
        for _ in range(repeats):
            tui.idle(3)
            words, quiet = [SEAL, "outcomes", "run", "gated"], subprocess.DEVNULL
            environment = {**os.environ, "GATE": str(gate)}
            with subprocess.Popen(words, cwd=root, env=environment, stdout=quiet, stderr=quiet):
                tui.until("RUNNING")
                with gate.open("w", buffering=1) as opened:
                    tui.idle(0.5)
                    opened.write("\n")
                    taken.append(tui.until("1 failed"))
    within("another process's verdict on screen", statistics.median(taken), None, 0.25)


if __name__ == "__main__":
    turns = int(sys.argv[1]) if sys.argv[1:] else 7
    begin()
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        names = prepare(project)
        first_frames(project, turns)
        flood(project, keys_and_idling(project, names, turns), turns)
        another_process(project, turns)
