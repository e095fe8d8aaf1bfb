"""The `tap` runner: the group's own `run`, on this machine."""

import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen

from seal.common.process import FIRST_LINE_FIX, first_line_fault
from seal.common.text import printable, some
from seal.engine.results.directory import RUNNER_LOG
from seal.engine.runners.base import Fault, LineOf, Located, RunnerType
from seal.engine.runners.host.streams import Output, following, on_terminal
from seal.engine.runners.interface import Concluded, Evidence, Job, Log, Messages, Remark
from seal.engine.runners.tap.reader import Point, TapReader
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Tree
from seal.engine.verdicts import Verdict

_MOST_UNKNOWN_NAMES = 100
# What `tput sgr0` ends a colour with, a byte order mark, and the spaces of no width.
_UNSEEN = re.compile("\x1b[()][0-~]|[\ufeff\u200b]")
_MENTIONED = re.compile(r"(?<![\w-])(?=([\w-]+/[\w-]+))")
# From here up, a shell says that a command could not start or was killed.
_FIRST_ABNORMAL_EXIT = 126


class Tap(RunnerType):
    entry_point = "run"

    def faults(self, tree: Tree, runner: RunnerConfig, line_of: LineOf) -> Iterable[Located]:
        path = self.needed_file(runner)
        run = tree.directory / path
        shown = tree.project.relative(run)
        if not run.is_file():
            fix = f"Write {shown}: an executable that prints one TAP point for each outcome it is given."
            yield path, Fault("missing-run", f"The `tap` group `{runner.name}` has no `run`.", None, fix)
        elif not os.access(run, os.X_OK):
            fix = f"Run `chmod +x {shown}`."
            yield path, Fault("run-not-executable", "`run` is not executable.", None, fix)
        elif fault := first_line_fault(str(run)):
            yield path, Fault("run-cannot-start", f"`run` {fault}.", 1, f"Save {shown} {FIRST_LINE_FIX}.")

    def run_here(self, root: Path, job: Job) -> Messages:
        command = [str(job.group.directory / "run"), *job.arguments()]
        reading, seconds = _Reading(job), job.config.timeout_seconds
        with following(command, seconds, cwd=root, env={**os.environ, **job.variables}) as output:
            for is_stdout, line in output:
                awaited = len(reading.concluded)
                yield from reading.feed(line, is_stdout)
                if len(reading.concluded) > awaited:
                    output.extend_deadline(seconds)
            code = output.exit_code()
        yield from reading.finish(code)

    def debug(self, root: Path, job: Job, arguments: Sequence[str], stdout: int) -> int:
        def judge(child: Popen[bytes]) -> int:
            """Its verdict is in what it prints too."""
            reading, output = _Reading(job), Output(child, math.inf, tee=partial(os.write, stdout))
            fed = [message for _, line in output for message in reading.feed(line, True)]
            fed += reading.finish(0)
            failed = any(point.verdict.failed for point in fed if isinstance(point, Concluded))
            return child.wait() or int(failed or any(m.fails_the_run for m in fed if isinstance(m, Remark)))

        command = [str(job.group.directory / "run"), *arguments, *job.arguments()]
        return on_terminal(command, judge, cwd=root, env={**os.environ, **job.variables}, stdout=PIPE)


TYPE = Tap()


class _Reading:
    """Gives each outcome its point, and the output that came with it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._asked = set(job.names)
        self._known = {outcome.name: outcome for outcome in job.group.outcomes}
        self._a_point_failed = False
        self._reader = TapReader()
        self.concluded: dict[str, tuple[Point, float, float]] = {}
        self._unknown: dict[str, bool] = {}
        self._logs: defaultdict[str, Log] = defaultdict(Log)
        self._everything, self._unclaimed = Log(), Log()
        self._complaint: str | None = None
        self._since = time.time()

    def feed(self, line: bytes, is_stdout: bool) -> Messages:
        self._everything.add(line)
        text = _UNSEEN.sub("", line.decode(errors="replace"))
        if not is_stdout:
            self._unclaimed.add(line)
            self._complaint = printable(text).strip() or self._complaint
            return
        reader, points = self._reader, []
        # After a carriage return, a terminal shows what follows as a line of its own.
        for part in text.rstrip("\r\n").split("\r"):
            points += [reader.feed(printable(part)), reader.buried]
            if reader.failed_subtest in self._asked:
                points.append(Point(reader.failed_subtest, Verdict.FAIL, None))
        explained = reader.explains.name if reader.explains else ""
        (self._logs[explained] if explained in self._asked else self._unclaimed).add(line)
        for point in filter(None, points):
            for each in self._about(point):
                yield from self._take(each)

    def _about(self, point: Point) -> list[Point]:
        """A point that settles nothing counts against each outcome that its description mentions."""
        if point.verdict is not Verdict.NONE or point.name in self._known:
            return [point]
        names = [name for name in _MENTIONED.findall(point.name) if name in self._asked]
        return [Point(name, point.verdict, f"`{point.name}`: {point.reason}") for name in names] or [point]

    def _take(self, point: Point) -> Messages:
        self._a_point_failed |= point.verdict is Verdict.FAIL
        started, self._since = self._since, time.time()
        if point.name in self._asked:
            self._logs[point.name].add(self._unclaimed.content())
            earlier = self.concluded.get(point.name)
            if not earlier or earlier[0].verdict.worse(point.verdict) is not earlier[0].verdict:
                if point.verdict is Verdict.FAIL:
                    point.reason = point.reason or self._complaint
                self.concluded[point.name] = (point, started, self._since)
                yield self._conclusion(point.name)
        elif point.name not in self._known and (
            len(self._unknown) < _MOST_UNKNOWN_NAMES
            or (point.verdict is Verdict.FAIL and not any(self._unknown.values()))
        ):
            self._unknown[point.name] = self._unknown.get(point.name) or point.verdict is Verdict.FAIL
        self._unclaimed, self._complaint = Log(), None

    def finish(self, code: int | None) -> Messages:
        job = self._job
        for name in job.names:
            if name not in self.concluded:
                yield Concluded(name, Verdict.NONE, self._why_missing(code), self._since, time.time())
                self._logs[name].add(self._unclaimed.content())
                self._unclaimed, self._since = Log(), time.time()
            elif self.concluded[name][0].detail:
                yield self._conclusion(name)
            yield Evidence(name, "log.txt", self._logs[name].content())
        yield Evidence(None, RUNNER_LOG, self._everything.content())
        for failed, verb in ((False, "reported"), (True, "reported a failure of")):
            if names := [f"`{n}`" for n, red in self._unknown.items() if red is failed]:
                text = (
                    f"{job.group.name}/run {verb} {some(names)}, which is no <epic>/<outcome> of its group."
                )
                yield Remark(text, fails_the_run=failed)
        # An outcome with no point has the cause as its reason, and fails the run unless it is quarantined.
        told = any(name not in self.concluded and not self._known[name].quarantined for name in job.names)
        if not told and (fault := self._bad_ending(code)):
            yield Remark(f"{job.group.name}/run {fault}.", fails_the_run=True)

    def _bad_ending(self, code: int | None) -> str | None:
        """Why the runner may have had more to say than it did."""
        reader = self._reader
        if reader.bailed is not None:
            return f"bailed out after its last point: {reader.bailed or 'it gave no reason'}"
        if code is None:
            return "did not exit after its last point, and was ended (`timeout_seconds`)"
        if code < 0:
            return f"was killed by signal {-code} after its last point"
        if unclaimed := reader.unclaimed():
            return f"printed no point after these subtests: {unclaimed}"
        if off_plan := reader.off_plan():
            return off_plan
        # Most harnesses exit 1 for a failing point, and that point may be quarantined.
        if code and not (self._a_point_failed and code < _FIRST_ABNORMAL_EXIT):
            return f"exited {code} after its last point{f': {self._complaint}' if self._complaint else ''}"
        return None

    def _conclusion(self, name: str) -> Concluded:
        point, started, ended = self.concluded[name]
        reason = point.reason
        if point.verdict is Verdict.FAIL:
            reason = point.detail or reason or "the runner printed `not ok`"
        return Concluded(name, point.verdict, reason, started, ended)

    def _why_missing(self, code: int | None) -> str:
        if self._reader.bailed is not None:
            return f"the runner bailed out: {self._reader.bailed or 'it gave no reason'}"
        if code is None:
            return self._job.timed_out
        last_words = f": {self._complaint}" if code and self._complaint else ""
        return f"the runner exited {code} without a point for it{last_words}"
