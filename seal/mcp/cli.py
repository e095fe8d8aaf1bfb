"""The `seal mcp` command line. Each command imports what it needs only once it runs."""

from collections.abc import Mapping
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seal.common.errors import SealError

if TYPE_CHECKING:
    from seal.mcp.config import Layer

app = typer.Typer(
    help="Grade an MCP server. Exits 0 at or above the gate, 1 below it, 2 for a config error, "
    "3 if nothing was graded, and 4 if the server or the grader failed.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Platform(StrEnum):
    github = "github"
    gitlab = "gitlab"


def _option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


Many = list[str] | None
Config = Annotated[
    Path | None, _option("--config", metavar="PATH", help="The config file, if not ./seal-mcp.yaml.")
]
Url = Annotated[str | None, _option("--url", metavar="URL", help="The streamable HTTP endpoint.")]
Start = Annotated[
    str | None, _option(metavar="COMMAND", help="Start the server with this. With no URL, it speaks stdio.")
]
Upstream = Annotated[
    bool, _option("--upstream", help="Run the recording stub backend that {upstream} names.")
]
Header = Annotated[
    Many, _option(metavar="'NAME: VALUE'", help="Send this header; {bearer} is the caller's token.")
]
ScopeTool = Annotated[Many, _option(metavar="TOOL=PARAMETER", help="A tool that must keep to the scope.")]
ScopeAllow = Annotated[Many, _option(metavar="NAME", help="A name or prefix inside the scope.")]
ScopeDeny = Annotated[Many, _option(metavar="NAME", help="A name that exists outside the scope.")]
SqlTool = Annotated[Many, _option(metavar="TOOL=PARAMETER", help="A SQL tool that must only read.")]
AllowWrite = Annotated[Many, _option(metavar="TOOL", help="Call this tool although it may write.")]
Protocol = Annotated[str | None, _option(metavar="REVISION", help="Speak this protocol revision.")]
Pack = Annotated[Many, _option(metavar="NAME", help="Only these: core, http, scope, sql-guard, upstream.")]

# The setting behind each flag.
_KEYS = {
    **{name: name for name in ("url", "start", "upstream", "protocol", "require", "format", "out")},
    "fail_under": "fail_under",
    "scope_allow": "scope.allow",
    "scope_deny": "scope.deny",
    "allow_write": "allow_writes",
    "pack": "packs",
}
_PAIRS = {
    "header": ("headers", ":", "'Name: value'"),
    "scope_tool": ("scope.tools", "=", "TOOL=PARAMETER"),
    "sql_tool": ("sql.tools", "=", "TOOL=PARAMETER"),
}


def _flags(given: Mapping[str, Any]) -> "list[Layer]":
    from seal.mcp.config import Layer

    layers = []
    for name, value in given.items():
        flag = f"--{name.replace('_', '-')}"
        if name in _KEYS and value not in (None, False, (), []):
            layers.append(
                Layer.single(flag, _KEYS[name].split("."), list(value) if isinstance(value, tuple) else value)
            )
        for pair in value or () if name in _PAIRS else ():
            key, separator, form = _PAIRS[name]
            left, _, right = (part.strip() for part in pair.partition(separator))
            if not (left and right) or " " in left:
                raise typer.BadParameter(f"write it as {form}.", param_hint=flag)
            layers.append(Layer.single(flag, [*key.split("."), left], right))
    return layers


@app.command()
def init(
    context: typer.Context,
    url: Annotated[
        str | None, _option("--from-url", "--url", metavar="URL", help="Write a config for the server here.")
    ] = None,
    probes: Annotated[bool, _option("--probes", help="Print one valid call per tool.")] = False,
    ci: Annotated[Platform | None, _option(help="Print a CI job for the config.")] = None,
    write: Annotated[
        bool, _option("--write", help="Save the probes or the job, in place of printing.")
    ] = False,
    yes: Annotated[bool, _option("--yes", "-y", help="Write without asking.")] = False,
    config: Config = None,
    start: Start = None,
    upstream: Upstream = False,
    header: Header = None,
    scope_tool: ScopeTool = None,
    scope_allow: ScopeAllow = None,
    scope_deny: ScopeDeny = None,
    sql_tool: SqlTool = None,
    allow_write: AllowWrite = None,
    protocol: Protocol = None,
) -> int:
    """Write seal-mcp.yaml, its probes, or a CI job."""
    from seal.mcp.commands.init import init

    return init(config, _flags(context.params), probes=probes, platform=ci, write=write, yes=yes)


@app.command()
def doctor(
    context: typer.Context,
    config: Config = None,
    url: Url = None,
    start: Start = None,
    upstream: Upstream = False,
    header: Header = None,
    scope_tool: ScopeTool = None,
    scope_allow: ScopeAllow = None,
    scope_deny: ScopeDeny = None,
    sql_tool: SqlTool = None,
    allow_write: AllowWrite = None,
    protocol: Protocol = None,
    pack: Pack = None,
    json: Annotated[bool, _option("--json", help="Print one JSON object.")] = False,
) -> int:
    """Say which packs would run, and what to add. Calls no tool."""
    from seal.mcp.commands.doctor import doctor

    return doctor(config, _flags(context.params), json=json)


@app.command()
def run(
    context: typer.Context,
    config: Config = None,
    url: Url = None,
    start: Start = None,
    upstream: Upstream = False,
    header: Header = None,
    scope_tool: ScopeTool = None,
    scope_allow: ScopeAllow = None,
    scope_deny: ScopeDeny = None,
    sql_tool: SqlTool = None,
    allow_write: AllowWrite = None,
    protocol: Protocol = None,
    pack: Pack = None,
    fail_under: Annotated[
        str | None,
        _option(
            metavar="GRADE", help="The lowest grade that exits 0. Default: B, which no failed check meets."
        ),
    ] = None,
    require: Annotated[
        Many, _option(metavar="CHECK", help="A check that must pass, whatever the grade.")
    ] = None,
    format: Annotated[
        str | None, _option(metavar="text|json", help="Default: text, or json for a .json file.")
    ] = None,
    json: Annotated[bool, _option("--json", help="The same as --format json.")] = False,
    out: Annotated[
        str | None, _option(metavar="PATH", help="Write the report here, and a summary to stderr.")
    ] = None,
    replay: Annotated[
        Path | None, _option(metavar="REPORT", help="Use the settings locked in this report.")
    ] = None,
) -> int:
    """Grade the server."""
    from seal.mcp.commands.run import run

    return run(config, _flags(context.params | ({"format": "json"} if json else {})), replay)


def main(argv: list[str]) -> int:
    try:
        return int(app(argv, prog_name="seal mcp", standalone_mode=False) or 0)
    except typer.TyperException as error:
        fix = "See `seal mcp --help`: the commands are init, doctor and run."
        return _usage_error(argv, error.format_message(), fix)


def _usage_error(argv: list[str], message: str, fix: str) -> int:
    from seal.mcp.commands.common import show_error
    from seal.mcp.known_secrets import Secrets

    secrets = Secrets()
    # A header typed without its quotes comes back in the message, as stray arguments.
    secrets.add_arguments(" ".join(argv))
    wants_json = "--json" in argv or "--format=json" in argv or ("--format", "json") in pairwise(argv)
    return int(show_error(SealError("usage", message, fix), secrets, print_json=wants_json)["exitCode"])
