"""The `tap` runner: the group's own `run`, on this machine."""

import os
import time
from collections import defaultdict
from pathlib import Path

from seal.engine.record.results import RUNNER_LOG
from seal.engine.runners.interface import Concluded, Evidence, Job, Log, Messages, Remark
from seal.engine.runners.streams import following
from seal.engine.runners.tap_reader import Point, TapReader
from seal.engine.text import printable, some
from seal.engine.verdicts import Verdict

_MOST_UNKNOWN_NAMES = 100


def run_tap(root: Path, job: Job) -> Messages:
    command = [str(job.group.directory / "run"), *job.arguments()]
    reading = _Reading(job)
    with following(
        command, job.config.timeout_seconds, cwd=root, env={**os.environ, **job.variables}
    ) as output:
        for is_stdout, line in output:
            awaited = len(reading.concluded)
            yield from reading.feed(line, is_stdout)
            if len(reading.concluded) > awaited:
                output.extend_deadline(job.config.timeout_seconds)
        code = output.exit_code()
    yield from reading.finish(code)


def all_held(job: Job, printed: bytes) -> bool:
    """Whether a run that printed this would be green."""
    reading = _Reading(job)
    fed = [message for line in printed.splitlines(keepends=True) for message in reading.feed(line, True)]
    return not any(
        (isinstance(message, Concluded) and message.verdict.failed)
        or (isinstance(message, Remark) and message.fails_the_run)
        for message in (*fed, *reading.finish(0))
    )


class _Reading:
    """Gives each outcome its point, and the output that came with it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._asked = set(job.names)
        self._reader = TapReader()
        self.concluded: dict[str, tuple[Point, float, float]] = {}
        self._unknown: dict[str, bool] = {}
        self._logs: defaultdict[str, Log] = defaultdict(Log)
        self._everything, self._unclaimed = Log(), Log()
        self._complaint: str | None = None
        self._since = time.time()

    def feed(self, line: bytes, is_stdout: bool) -> Messages:
        self._everything.add(line)
        text = printable(line.decode("utf-8-sig", errors="replace"))
        point = self._reader.feed(text) if is_stdout else None
        explained = self._reader.explains if is_stdout else None
        (self._logs[explained.name] if explained and explained.name in self._asked else self._unclaimed).add(
            line
        )
        if not is_stdout and text.strip():
            self._complaint = text.strip()
        if point is None:
            return
        started, self._since = self._since, time.time()
        if point.name in self._asked:
            self._logs[point.name].add(self._unclaimed.content())
            earlier = self.concluded.get(point.name)
            if not earlier or earlier[0].verdict.worse(point.verdict) is not earlier[0].verdict:
                if point.verdict is Verdict.FAIL:
                    point.reason = point.reason or self._complaint
                self.concluded[point.name] = (point, started, self._since)
                yield self._conclusion(point.name)
        elif len(self._unknown) < _MOST_UNKNOWN_NAMES or (
            point.verdict is Verdict.FAIL and not any(self._unknown.values())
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
        known = {outcome.name for outcome in job.group.outcomes}
        for failed, verb in ((False, "reported"), (True, "reported a failure of")):
            if names := [f"`{n}`" for n, red in self._unknown.items() if red is failed and n not in known]:
                text = (
                    f"{job.group.name}/run {verb} {some(names)}, which is no <epic>/<outcome> of its group."
                )
                yield Remark(text, fails_the_run=failed)
        points = [point for point, _, _ in self.concluded.values()]
        if len(points) < len(job.names):
            return
        if failure := self._reader.unclaimed_failure:
            yield Remark(f"After the last point of {job.group.name}/run, {failure}.", fails_the_run=True)
        elif all(point.verdict is Verdict.PASS for point in points):
            yield from self._odd_ending(code)

    def _odd_ending(self, code: int | None) -> Messages:
        reader, run = self._reader, f"{self._job.group.name}/run"
        if reader.bailed is not None:
            yield Remark(f"{run} bailed out after its last point: {reader.bailed or 'it gave no reason'}")
        elif code != 0:
            ending = "did not exit, and was ended" if code is None else f"exited {code}"
            yield Remark(f"{run} {ending} after its last point.")
        elif reader.planned > reader.counted:
            yield Remark(f"{run} planned {reader.planned} points, and printed {reader.counted}.")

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
