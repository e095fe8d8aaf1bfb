"""The command tree. A command's module is imported only when it is run or listed."""

from importlib import import_module
from typing import Annotated, Any, ClassVar, get_args

import typer
from typer.core import TyperCommand, TyperGroup

from seal.common.errors import SealError
from seal.headless import output

COMMANDS = {
    "up": "up",
    "ci": "ci",
    "run": "run",
    "check": "check",
    "outcomes": "outcomes.listing",
    "credentials": "credentials",
    "tui": "tui",
    "demo": "demo",
    "init": "init",
    "doctor": "doctor",
    "schema": "schema",
    "mcp": "mcp",
    "extension-url": "extension_url",
}
OUTCOME_COMMANDS = {
    name: f"outcomes.{name}"
    for name in (
        *("new", "translate", "review", "vet", "quarantine", "touched"),
        *("run", "explain", "debug", "diagnose", "loop", "history", "report", "merge"),
    )
}
# These hand their arguments on to another program, so Typer must not read them.
_PASS_THROUGH = ("up", "ci", "run")


class _Verbatim(TyperCommand):
    """Leaves every argument in `ctx.args`, the `--` included. Only a leading `--help` is Seal's."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args[:1] in (["--help"], ["-h"]):
            return super().parse_args(ctx, args[:1])
        ctx.args = args
        return args


class _Lazy(TyperGroup):
    modules: ClassVar[dict[str, str]] = COMMANDS

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.modules:
            # Typer suggests near misses from the commands it has loaded.
            self.commands = dict.fromkeys(self.modules, self)
            return None
        module = import_module(f"seal.headless.commands.{self.modules[cmd_name]}")
        app = getattr(module, "app", None) or _new_app()
        if self.modules[cmd_name] == COMMANDS["outcomes"]:
            app.callback(cls=_Outcomes, invoke_without_command=True)(module.command)
        elif not hasattr(module, "app"):
            verbatim = self.modules[cmd_name] in _PASS_THROUGH
            app.command(cls=_Verbatim if verbatim else None)(module.command)
        command = typer.main.get_command(app)
        command.name = cmd_name
        return command


class _Outcomes(_Lazy):
    modules = OUTCOME_COMMANDS


def dispatch(arguments: list[str]) -> int:
    """Run the command that `arguments` name. A command returns its exit code."""
    if arguments[:2] == ["outcomes", "run"] and (code := _run_with_switches(arguments[2:])) is not None:
        return code
    app = _new_app(completion=True)
    app.callback(cls=_Lazy, invoke_without_command=True)(_seal)
    try:
        return int(typer.main.get_command(app).main(arguments, "seal", standalone_mode=False) or 0)
    except typer.Abort:
        raise SealError("usage", "There was no answer.", "Pass --yes to go on without asking.") from None
    except typer.TyperException as error:
        usage: Any = error
        path = usage.ctx.command_path if getattr(usage, "ctx", None) else "seal"
        raise SealError("usage", usage.format_message(), f"See `{path} --help`.") from None


def _run_with_switches(words: list[str]) -> int | None:
    """Call a run that has only switches and slugs. To parse even those, Typer loads pydantic: 90 ms a round."""
    from seal.headless.commands.outcomes.run import command

    hints = (hint for hint in command.__annotations__.items() if get_args(hint[1])[:1] == (bool,))
    switches = {get_args(hint)[1].default: name for name, hint in hints}
    slugs = [word for word in words if word not in switches]
    if any(slug.startswith("-") for slug in slugs):
        return None
    given: dict[str, Any] = {switches[word]: True for word in words if word in switches}
    return command(slugs or None, **given)


def _new_app(completion: bool = False) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    return typer.Typer(add_completion=completion, rich_markup_mode=None, context_settings=settings)


def _seal(
    ctx: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> int:
    """A merge gate and fix loop for applications on Tilt and Kubernetes.

    \b
    Examples:
      seal up                                    bring the application up
      seal outcomes run --reset --all --confirm  one round of the fix loop
      seal tui                                   watch it
      seal ci                                    the gate
    """
    if version:
        from seal.install import version as installed

        output.say(f"seal {installed()}")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        output.note(ctx.get_help())
        return 1
    return 0
