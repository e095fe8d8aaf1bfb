"""`seal mcp doctor`: starts the server as `run` would and says what could be graded. It calls no tool."""

from collections.abc import Sequence
from pathlib import Path

import typer

from seal.mcp import config, packs, render, report, suggestions
from seal.mcp.commands.common import as_json, show, show_error, visit
from seal.mcp.errors import ServerFailure
from seal.mcp.grading import check_required
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Settings
from seal.mcp.subject import examined


async def diagnosed(settings: Settings, secrets: Secrets) -> report.Report:
    check_required(settings)
    async with examined(settings, secrets) as subject:
        for crash in subject.target.transcript.crashes[:1]:
            raise ServerFailure(crash.described(secrets), "`seal mcp run` grades the rest.", crash.log)
        plan = packs.plan(subject)
        remedies = [skip.remedy for skip in plan.values() if skip and skip.remedy]
        advice = list(dict.fromkeys([*suggestions.from_tools(subject), *remedies]))
        data: report.Report = secrets.scrub_report(report.of_doctor(subject, plan, advice))
    return data


def doctor(path: Path | None, flags: Sequence[config.Layer], *, json: bool) -> int:
    secrets = Secrets()
    try:
        settings = config.load(config.read_file(path), flags)
        secrets.add_settings(settings)
        data = visit(diagnosed(settings, secrets), settings.limits)
        if json:
            typer.echo(as_json(data))
        else:
            show(render.doctor(data), secrets)
    except Exception as error:
        data = show_error(error, secrets, print_json=json)
    return int(data["exitCode"])
