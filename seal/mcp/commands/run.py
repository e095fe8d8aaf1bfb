"""`seal mcp run`: grades the server and writes the report."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import typer

from seal.common.errors import SealError
from seal.mcp import config, render, report
from seal.mcp.commands.common import as_json, run_with_limit, show, show_error, write_file
from seal.mcp.config_file import DEFAULT_PATH
from seal.mcp.grading import grade_server
from seal.mcp.known_secrets import Secrets


@dataclass(frozen=True)
class _Output:
    path: Path | None
    is_json: bool

    @classmethod
    def of(cls, given: dict[str, object]) -> "_Output":
        """Read before the settings are validated, so that a config error goes to the same place."""
        path = Path(str(given["out"])) if given.get("out") else None
        by_suffix = "json" if path and path.suffix == ".json" else "text"
        return cls(path, (given.get("format") or by_suffix) == "json")

    def is_at(self, other: Path | None) -> bool:
        return bool(self.path and other and self.path.resolve() == other.resolve())

    def write(self, text: str) -> None:
        if self.path:
            write_file(self.path, re.sub(r"\x1b\[\d+m", "", text), "Check `out` (--out).")
        else:
            typer.echo(text, nl=False)


def run(path: Path | None, flags: Sequence[config.Layer], replay: Path | None) -> int:
    secrets, started, clock = Secrets(), datetime.now(UTC), time.perf_counter()
    output = _Output.of(config.merged(flags))
    inputs = [path or DEFAULT_PATH, replay]
    try:
        file = config.read_file(path)
        inputs.append(file.path)
        output = _Output.of(config.merged([*config.layers(file), *flags]))
        if output.is_at(file.path):
            raise SealError("config", f"`out` (--out) would overwrite {file.path}.", "Name another file.")
        settings = config.load(file, flags, replay)
        secrets.add_settings(settings)
        # Emptied first, so that an interrupted run cannot leave an earlier grade standing.
        if not output.is_at(replay):
            output.write("")
        result = run_with_limit(grade_server(settings, secrets), settings.limits)
        data = secrets.scrub_report(report.of_run(result))
        data["timing"] |= {
            "started": started.isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - clock, 3),
        }
        quotes = {
            check.id: secrets.scrub(next((item.quote for item in result.evidence if item.quote), ""))
            for check, result in result.results.items()
        }
        text = secrets.scrub(render.run(data, {} if output.path else quotes))
        output.write((as_json(data) if output.is_json else text) + "\n")
        if output.path or output.is_json:
            show(render.run(data, quotes, brief=True), secrets, err=True)
    except Exception as error:
        data = show_error(error, secrets)
        if (output.is_json or output.path) and not any(map(output.is_at, inputs)):
            with suppress(SealError):
                output.write((as_json(data) if output.is_json else render.error(data, "")) + "\n")
    return int(data["exitCode"])
