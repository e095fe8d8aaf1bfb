"""The `mcp` runner: each translation is a `seal-mcp.yaml`, graded by `seal mcp run` on this machine."""

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path

from seal.engine import process
from seal.engine.runners.interface import Concluded, Evidence, Job, Log, Messages
from seal.engine.runners.streams import following
from seal.engine.tree.config import MCP_CONFIG
from seal.engine.verdicts import Verdict


def grader_command(job: Job, name: str) -> list[str]:
    config = job.group.directory / name / MCP_CONFIG
    return [*process.SEAL, "mcp", "run", f"--config={config}", *job.config.runner_args]


def grader_environment(variables: Mapping[str, str]) -> dict[str, str]:
    # The grader takes any setting from the environment, and only a code owner may change a translation.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SEAL_MCP_")}
    return {**inherited, **variables}


def run_mcp(root: Path, job: Job) -> Messages:
    environment = grader_environment(job.variables)
    for name in job.names:
        command = [*grader_command(job, name), "--format=json"]
        report, log, started = Log(), Log(), time.time()
        with following(command, job.config.timeout_seconds, cwd=root, env=environment) as output:
            for is_stdout, line in output:
                (report if is_stdout else log).add(line)
            code = output.exit_code()
        yield Evidence(name, "report.json", report.content())
        yield Evidence(name, "log.txt", log.content())
        verdict, reason = (Verdict.NONE, job.timed_out) if code is None else _judge(code, report, log)
        yield Concluded(name, verdict, reason, started, time.time())


def _judge(code: int, report: Log, log: Log) -> tuple[Verdict, str | None]:
    try:
        graded = json.loads(report.content())
    except ValueError:
        said = log.content().decode(errors="replace").strip()[-300:]
        return Verdict.NONE, f"the grader exited {code} and left no report: {said}"
    if code == 0:
        gaps = ", ".join(check["id"] for check in graded["notCovered"])
        return Verdict.PASS, f"graded {graded['grade']}; not covered: {gaps}" if gaps else None
    if code == 1:
        failed = [check["id"] for check in graded["checks"] if check["verdict"] == "fail"]
        wanted = f"graded {graded['grade']} against {graded['gate']['failUnder']}"
        parts = {"failed": failed, "required, and did not pass": graded["gate"]["unmet"]}
        lists = [f"{lead}: {', '.join(names)}" for lead, names in parts.items() if names]
        return Verdict.FAIL, "; ".join([wanted, *lists])
    why = (graded.get("error") or {}).get("message") or "nothing could be graded"
    return Verdict.NONE, f"the grader exited {code}: {why}"
