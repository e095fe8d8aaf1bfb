"""What the commands share: a bounded, interruptible visit to the server, and how they print."""

import asyncio
import json
import signal
import traceback
from collections.abc import Coroutine
from typing import Any, TypeVar

import typer

from seal.mcp import render, report
from seal.mcp.errors import GraderError, ServerFailure
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Limits

T = TypeVar("T")
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def visit(work: Coroutine[Any, Any, T], limits: Limits) -> T:
    """Runs `work` within the run's limit. A signal lets it clear up, then ends Seal the usual way."""
    caught: list[signal.Signals] = []

    async def bounded() -> T:
        task = asyncio.current_task()
        assert task

        def interrupt(number: signal.Signals) -> None:
            caught.append(number)
            task.cancel()

        for number in _INTERRUPTS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        try:
            async with asyncio.timeout(limits.run_seconds):
                return await work
        except TimeoutError:
            message = f"The run took over {limits.run_seconds:g} s."
            raise ServerFailure(message, "If it needs longer, raise `limits.run_seconds`.") from None

    try:
        return asyncio.run(bounded())
    finally:
        if caught:
            signal.signal(caught[0], signal.SIG_DFL)
            signal.raise_signal(caught[0])


def show(text: str, secrets: Secrets, *, err: bool = False) -> None:
    typer.echo(secrets.scrub(text), err=err)


def as_json(data: report.Report) -> str:
    return json.dumps(data, indent=2)


def failed(problem: Exception, secrets: Secrets) -> report.Report:
    """Says on stderr why a command failed. Even a bug ends as exit 4, since 1 would read as a grade."""
    if not isinstance(problem, GraderError):
        trace = "".join(traceback.format_exception(problem, limit=-4, chain=False))
        problem = GraderError(
            f"The grader itself failed with {type(problem).__name__}.", "Please report this.", trace
        )
    data: report.Report = secrets.scrub_report(report.of_error(problem))
    show(render.error(data, secrets.scrub(problem.quote)), secrets, err=True)
    return data
