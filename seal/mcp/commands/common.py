"""What the commands share: the time limit, signals, output and errors."""

import asyncio
import json
import signal
import traceback
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

import typer

from seal.common.errors import SealError
from seal.common.signals import INTERRUPTS, die_by
from seal.mcp import render, report
from seal.mcp.errors import ServerFailure
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Limits

T = TypeVar("T")


def run_with_limit(work: Coroutine[Any, Any, T], limits: Limits) -> T:
    """Run `work` within `limits.run_seconds`. On a signal it cleans up, then Seal dies by that signal."""
    caught: list[signal.Signals] = []

    async def bounded() -> T:
        task = asyncio.current_task()
        assert task

        def interrupt(number: signal.Signals) -> None:
            caught.append(number)
            task.cancel()

        for number in INTERRUPTS:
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
            die_by(caught[0])


def show(text: str, secrets: Secrets, *, err: bool = False) -> None:
    typer.echo(secrets.scrub(text), err=err)


def as_json(data: report.Report) -> str:
    return json.dumps(data, indent=2)


def write_file(path: Path, text: str, fix: str = "") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise SealError("config", f"Cannot write {path}: {error.strerror}.", fix) from None


def show_error(error: Exception, secrets: Secrets, *, print_json: bool = False) -> report.Report:
    """Say on stderr why a command failed. Even a bug ends as exit 4, since 1 would read as a grade."""
    quote = error.quote if isinstance(error, ServerFailure) else ""
    if not isinstance(error, SealError):
        quote = "".join(traceback.format_exception(error, limit=-4, chain=False))
        message = f"The grader itself failed with {type(error).__name__}."
        error = SealError("environment", message, "Please report this.")
    data: report.Report = secrets.scrub_report(report.of_error(error))
    show(render.error(data, secrets.scrub(quote)), secrets, err=True)
    if print_json:
        typer.echo(as_json(data))
    return data
