"""The `mcp` runner: each translation is a `seal-mcp.yaml`, graded by `seal mcp run` on this machine."""

import json
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from seal.common import process
from seal.common.text import read_text
from seal.engine.credentials.env_file import ENV_NAME, parse_dotenv
from seal.engine.runners.base import Fault, RunnerType
from seal.engine.runners.host.streams import following, on_terminal
from seal.engine.runners.interface import Concluded, Evidence, Job, Log, Messages
from seal.engine.verdicts import Verdict

_CONFIG = "seal-mcp.yaml"


class Mcp(RunnerType):
    extra = "mcp"
    collected = re.compile(re.escape(_CONFIG))
    collected_in_words = f"`{_CONFIG}`"
    tests_are_code = False

    def test_faults(self, source: str) -> Iterable[Fault]:
        import yaml

        try:
            config = yaml.safe_load(source)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            message = f"This is not valid YAML: {getattr(error, 'problem', error)}."
            yield Fault("unreadable-file", message, mark.line + 1 if mark else None, "Correct the YAML.")
            return
        if not isinstance(config, dict) or config.get("fail_under") in (None, ""):
            message = "There is no `fail_under`, so nothing says which grade keeps the promise."
            fix = "Add the lowest grade that passes, as in `fail_under: B`."
            yield Fault("no-fail-under", message, None, fix)

    def run_here(self, root: Path, job: Job) -> Messages:
        for name in job.names:
            command = [*_command(job, name), "--format=json"]
            report, log, started = Log(), Log(), time.time()
            with following(command, job.config.timeout_seconds, cwd=root, env=_environment(job)) as output:
                for is_stdout, line in output:
                    (report if is_stdout else log).add(line)
                code = output.exit_code()
            yield Evidence(name, "report.json", report.content())
            yield Evidence(name, "log.txt", log.content())
            verdict, reason = (Verdict.NONE, job.timed_out) if code is None else _judge(code, report, log)
            yield Concluded(name, verdict, reason, started, time.time())

    def debug(self, root: Path, job: Job, arguments: Sequence[str], stdout: int) -> int:
        command = [*_command(job, job.names[0]), *arguments]
        return on_terminal(command, cwd=root, env=_environment(job), stdout=stdout)


TYPE = Mcp()


def _command(job: Job, name: str) -> list[str]:
    config = job.group.directory / name / _CONFIG
    return [*process.SEAL, "mcp", "run", f"--config={config}", *job.config.runner_args]


def _environment(job: Job) -> dict[str, str]:
    # The grader takes any setting from the environment, and only a code owner may change a translation.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SEAL_MCP_")}
    return {**inherited, **job.variables, "SEAL_RESOLVED_VARIABLES": " ".join(_resolved(job))}


def _resolved(job: Job) -> list[str]:
    """The variables that came from a secret store. The grader fails a server that shows one."""
    path = job.group.directory / ENV_NAME
    entries, _ = parse_dotenv(read_text(path) if path.exists() else "")
    written = {entry.key: entry.value for entry in entries}
    return [key for key, value in written.items() if job.variables.get(key, value) != value]


def _judge(code: int, report: Log, log: Log) -> tuple[Verdict, str | None]:
    try:
        graded = json.loads(report.content())
    except ValueError:
        said = log.content().decode(errors="replace").strip()[-300:]
        return Verdict.NONE, f"the grader exited {code} and left no report: {said}"
    if code not in (0, 1):
        errors = [graded["error"]] if graded.get("error") else _warnings(graded, "nothing-worked")
        why = errors[0]["message"] if errors else "nothing could be graded"
        return Verdict.NONE, f"the grader exited {code}: {why}"
    parts = {
        "failed": graded["gate"]["failed"],
        "required, and did not pass": graded["gate"]["unmet"],
        "not covered": [check["id"] for check in graded["notCovered"] if code == 0],
    }
    notes = [f"{lead}: {', '.join(names)}" for lead, names in parts.items() if names]
    grade = f"graded {graded['grade']}" if graded["grade"] else "no call worked, so there is no grade"
    if code == 1:
        against = f" against {graded['gate']['failUnder']}" if graded["grade"] else ""
        return Verdict.FAIL, "; ".join([grade + against, *notes])
    notes += ["authentication was not tested" for _ in _warnings(graded, "auth-not-tested")]
    return Verdict.PASS, "; ".join([grade, *notes]) if notes else None


def _warnings(graded: Mapping[str, Any], code: str) -> list[Mapping[str, Any]]:
    return [warning for warning in graded["warnings"] if warning["code"] == code]
