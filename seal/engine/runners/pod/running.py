"""Running a group in its idle pod, over one `kubectl exec`. The pod's half is `supervise.sh`."""

import base64
import contextlib
import io
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from seal.common.errors import SealError
from seal.engine.results.directory import RUNNER_LOG
from seal.engine.runners.events import Progress
from seal.engine.runners.host.streams import Output
from seal.engine.runners.interface import (
    MAX_GROUP_BYTES,
    Concluded,
    Evidence,
    Job,
    Message,
    Messages,
    Remark,
    Visited,
)
from seal.engine.runners.pod.archives import pack_job, unpack_results
from seal.engine.runners.pod.connection import TUNNEL_PORT, Connection
from seal.engine.verdicts import Verdict, verdict_in

PROGRAMS = Path(__file__).parent
STAND_IN_PORT = 18089
_LAST_LINE = b"seal-runner-ended"
# For all that is not the runner's own time: connecting, reaching Services, copying evidence.
_PLUMBING_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Program:
    """What to start in the pod."""

    command: Sequence[str]
    directory: str = ""
    files: Mapping[str, Path] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    reports_events: bool = False
    """If not, it leaves its verdicts in files, as a `custom` runner does."""


@dataclass(slots=True)
class Network:
    """What a runner's pod needs to know of the application's addresses. Each is `ip:port`."""

    new_services: Sequence[str] = ()
    """Those that may not lead to their new pods yet. The runner starts once they do."""
    routes: Mapping[int, str] = field(default_factory=dict)
    """Where each port of the pod's `localhost` is to lead. Empty for a server on this machine."""
    on_this_machine: Callable[[int], int] = int
    """The port here that leads to the same place, for a route that the pod cannot take."""
    servers: Sequence[str] = ()
    """Those to try when the runner has ended."""
    answered: Sequence[str] = ()
    """Those of `servers` that answered then."""


def run_in_pod(connection: Connection, program: Program, job: Job, network: Network) -> Messages:
    """Run `job`. Closes `connection`."""
    while True:
        with contextlib.closing(connection):
            attempt = _Attempt(connection, program, job, network)
            yield from attempt.run()
        seen = attempt.progress
        pending = [name for name in job.names if name not in seen.concluded]
        # An outcome that had begun is to blame. If none had, the runner itself is, and would fail again.
        blamed = [name for name in pending if name in seen.under_way]
        for name in blamed or pending:
            yield Concluded(name, Verdict.NONE, attempt.why_no_verdict(), seen.last_verdict, attempt.now())
        if not pending and not seen.done and (last := seen.concluded[job.names[-1]]).verdict is Verdict.PASS:
            reason = f"{attempt.why_no_verdict()}, and never wrote `done`"
            yield replace(last, verdict=Verdict.NONE, reason=reason)
        job = replace(job, names=tuple(name for name in pending if name not in blamed))
        if not (blamed and job.names):
            return
        connection = Connection(connection.cluster, connection.pod)


class _Attempt:
    """One start of the runner."""

    def __init__(self, connection: Connection, program: Program, job: Job, network: Network) -> None:
        self._connection, self._program, self._job, self._network = connection, program, job, network
        self.progress = Progress(job.names)
        self._clock_skew = 0.0
        self._exit_code: str | None = None
        self._timed_out = False
        self._archive = io.BytesIO()
        self._said: dict[str, str] = {}
        self._reasons: dict[str, str] = {}
        self._written: dict[str, float] = {}

    def now(self) -> float:
        return time.time() + self._clock_skew

    def run(self) -> Messages:
        connection, program, job, network = self._connection, self._program, self._job, self._network
        stand_in = str(STAND_IN_PORT) if job.answer_empty else ""
        settings = {
            "names": "" if program.reports_events else " ".join(job.names),
            "addresses": " ".join([*network.new_services, *([f"127.0.0.1:{stand_in}"] if stand_in else [])]),
            "stand_in": stand_in,
            "directory": program.directory,
            "routes": " ".join(f"{port}={address}" for port, address in network.routes.items()),
            "entrance": str(TUNNEL_PORT),
            "servers": " ".join(network.servers),
            "last_line": _LAST_LINE.decode(),
        }
        files = {**program.files, **({"answer.sh": PROGRAMS / "answer.sh"} if stand_in else {})}
        if network.routes:
            files |= {f"localhost/{path.name}": path for path in (PROGRAMS / "localhost").glob("*.*")}
        variables = {**job.variables, **program.variables}
        connection.send(pack_job(settings, [*program.command, *job.arguments()], files, variables))
        output = Output(connection.kubectl, _PLUMBING_SECONDS)
        ended = yield from self._follow(output)
        if not ended and output.timed_out:
            self._timed_out = True
            connection.send(b"stop\n")
            output.extend_deadline(_PLUMBING_SECONDS)
            ended = yield from self._follow(output)
        yield from map(self.progress.log_of, self.progress.under_way)
        yield Evidence(None, RUNNER_LOG, self.progress.log.content())
        if not ended:
            message = f"The runner's pod {connection.pod.name} was lost during the run: {self._last_words()}"
            raise SealError("environment", message, "Check that the cluster is up, then run again.")
        self._archive.seek(0)
        yield from unpack_results(self._archive, job.names)

    def why_no_verdict(self) -> str:
        if self._timed_out:
            return self._job.timed_out
        if self.progress.done:
            return "the runner wrote `done` and no `passed` for it"
        last_words = self._last_words()
        return f"the runner exited {self._exit_code}{f': {last_words}' if last_words else ''}"

    def _last_words(self) -> str:
        return self.progress.log.content().strip().rpartition(b"\n")[2].decode(errors="replace")

    def _follow(self, output: Output) -> Generator[Message, None, bool]:
        ended = logged = False
        for is_stdout, line in output:
            if not is_stdout:
                logged = logged or line.endswith(_LAST_LINE + b"\n")
                line = line.removesuffix(_LAST_LINE + b"\n")
                if not self._program.reports_events:
                    self.progress.log.add(line)
                elif messages := list(self.progress.feed(line)):
                    yield from messages
                    output.extend_deadline(self._job.config.timeout_seconds)
                if ended and logged:
                    break
                continue
            word, _, rest = line.decode(errors="replace").strip().partition(" ")
            name, _, detail = rest.partition(" ")
            match word:
                case "began":
                    self.progress.last_verdict = _file_time(rest)
                    self._clock_skew = self.progress.last_verdict - time.time()
                    output.extend_deadline(self._job.config.timeout_seconds)
                case "reason":
                    self._reasons[name] = detail
                case "said" if name in self._job.names:
                    self._said[name] = detail
                case "written":
                    self._written[name.removesuffix("/passed")] = _file_time(detail)
                case "looked":
                    yield from self._conclude()
                    output.extend_deadline(self._job.config.timeout_seconds)
                case "exited":
                    self._exit_code = rest
                case "done":
                    self.progress.done = True
                case "visited":
                    yield Visited()
                case "data" if self._archive.tell() > MAX_GROUP_BYTES:
                    yield Remark("The runner left over 1 GiB of evidence; the rest was left out.")
                    return True
                case "data":
                    self._archive.write(base64.b64decode(rest))
                    output.extend_deadline(_PLUMBING_SECONDS)
                case "carry":
                    self._connection.carry(
                        {int(p): self._network.on_this_machine(int(p)) for p in rest.split()}
                    )
                case "answered":
                    self._network.answered = rest.split()
                case "end":
                    ended = True
                    if logged:
                        break
        return ended

    def _conclude(self) -> Messages:
        for name in sorted(self._said, key=lambda name: self._written.get(name, 0)):
            said = self._said.pop(name)
            verdict = verdict_in(said.encode())
            reason = self._reasons[name] if verdict.failed else None
            if verdict is Verdict.NONE:
                reason = reason or f"its `passed` holds `{said}`, not 1 or 0"
            at = self._written.get(name, self.progress.last_verdict)
            yield self.progress.conclude(name, verdict, reason or None, at)


def _file_time(text: str) -> float:
    """A time as `stat` prints it: `2030-01-02 03:04:05.123456789 +0000`."""
    return datetime.fromisoformat("".join(text.rsplit(" ", 1))).timestamp()
