"""`seal mcp doctor`: starts the server as `run` would and says what could be graded. It calls no tool."""

from collections.abc import Sequence
from pathlib import Path

import typer

from seal.mcp import config, packs, render, report, suggestions
from seal.mcp.commands.common import as_json, run_with_limit, show, show_error
from seal.mcp.errors import ServerFailure
from seal.mcp.grading import check_required
from seal.mcp.known_secrets import Secrets
from seal.mcp.server import connect_to
from seal.mcp.settings import Settings


async def diagnose(settings: Settings, secrets: Secrets) -> report.Report:
    check_required(settings)
    async with connect_to(settings, secrets) as server:
        for crash in server.transcript.crashes[:1]:
            raise ServerFailure(crash.described(secrets), "`seal mcp run` grades the rest.", crash.log)
        plan = packs.plan(server)
        remedies = [skip.remedy for skip in plan.values() if skip and skip.remedy]
        advice = list(dict.fromkeys([*suggestions.from_tools(server), *remedies]))
        data: report.Report = secrets.scrub_report(report.of_doctor(server, plan, advice))
    return data


def doctor(path: Path | None, flags: Sequence[config.Layer], *, json: bool) -> int:
    secrets = Secrets()
    try:
        settings = config.load(config.read_file(path), flags)
        secrets.add_settings(settings)
        data = run_with_limit(diagnose(settings, secrets), settings.limits)
        if json:
            typer.echo(as_json(data))
        else:
            show(render.doctor(data), secrets)
    except Exception as error:
        data = show_error(error, secrets, print_json=json)
    return int(data["exitCode"])
