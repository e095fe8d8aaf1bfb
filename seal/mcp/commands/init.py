"""`seal mcp init`: writes the config, its probes, or a CI job."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import typer

from seal.common.errors import SealError
from seal.mcp import ci, config, lock, render
from seal.mcp.commands.common import run_with_limit, show, show_error, write_file
from seal.mcp.commands.doctor import diagnose
from seal.mcp.config_file import ConfigFile, dump
from seal.mcp.errors import Exit, ServerRefusal
from seal.mcp.known_secrets import Secrets
from seal.mcp.server import connect_to
from seal.mcp.settings import Settings
from seal.mcp.wire.messages import Json

_NEW_FILE = """\
# How `seal mcp` grades this server. `seal mcp doctor` says what else to add.
fail_under: B
"""


def init(
    path: Path | None,
    flags: Sequence[config.Layer],
    *,
    probes: bool,
    platform: str | None,
    write: bool,
    yes: bool,
) -> int:
    secrets = Secrets()
    try:
        if platform and probes:
            raise SealError("usage", "--ci and --probes write different files.", "Run init once with each.")
        file = config.read_file(path, may_be_new=not platform)
        settings = config.load(file, flags)
        secrets.add_settings(settings)
        if platform:
            _job(platform, file, settings, secrets, write=write, yes=yes)
            return Exit.PASSED
        if not probes and not (file.text or settings.url or settings.start):
            fix = "Pass --from-url URL, or --start COMMAND."
            raise SealError("usage", "init needs to know the server.", fix)
        edited = _with_flags(
            file if file.text else ConfigFile.parse(file.path, _NEW_FILE),
            flags,
            lock.locked(settings, secrets),
        )
        if probes:
            found, failing = run_with_limit(_probes(settings, secrets), settings.limits)
            reminder = _commented(failing)
            if not write:
                known = lock.locked(settings, secrets)["probes"]
                text = dump({"probes": {**known, **found}}) + reminder
                show(render.escaped(text, keep="\n").rstrip(), secrets)
                _say(f"Add --write to put these in {file.path}.")
                return Exit.PASSED
            if found:
                edited = edited.with_value("probes", {**(file.data.get("probes") or {}), **found})
            edited = edited.with_comment(reminder)
        else:
            _introduce(settings, secrets)
        _save(file.path, file.text, edited.text, yes=yes)
        _say(f"Next: seal mcp {'run' if probes else 'doctor'}")
    except Exception as error:
        return int(show_error(error, secrets)["exitCode"])
    return Exit.PASSED


def _say(text: str) -> None:
    typer.echo(render.escaped(text), err=True)


def _with_flags(file: ConfigFile, flags: Sequence[config.Layer], safe: Json) -> ConfigFile:
    """Keeps what was passed as flags, apart from anything that could be a secret."""
    given = config.merged(flags)
    for key in ("url", "start"):
        if key in given and safe[key] != given[key]:
            del given[key]
            _say(f"`{key}` seems to hold a secret, so it is not saved. Write the secret as ${{NAME}}.")
    for name, value in list(given.get("headers", {}).items()):
        if safe["headers"][name] != value:
            given["headers"][name] = f"${{{(variable := lock.variable_for(name))}}}"
            _say(f"The {name} header could be a secret, so it is not saved: set {variable} to its value.")
    both = config.merged([config.Layer(file.data, file.place), config.Layer(given, file.place)])
    for key in given:
        file = file.with_value(key, both[key])
    return file


def _introduce(settings: Settings, secrets: Secrets) -> None:
    found = run_with_limit(diagnose(settings, secrets), settings.limits)
    if found["ok"]:
        _say(f"Found {found['server']['name'] or 'a server'}; tools: {len(found['tools'])}.")
    else:
        _say(f"Found a server, but nothing can be graded yet. {found['packs']['core']['reason']}")


def _commented(failing: dict[str, Json]) -> str:
    """Calls that did not work, as comments: saved as probes, they would fail the gate."""
    lines = ["These calls did not work. Correct them, and move them under `probes`."]
    lines += [f"  {line}" for line in dump(failing).splitlines()]
    return "".join(f"# {render.escaped(line)}\n" for line in lines) if failing else ""


async def _probes(settings: Settings, secrets: Secrets) -> tuple[dict[str, Json], dict[str, Json]]:
    """A call for each tool with no probe: those to save, and those that failed."""
    probes: dict[str, Json] = {}
    failing: dict[str, Json] = {}
    async with connect_to(settings, secrets) as server:
        if server.was_refused:
            raise ServerRefusal(
                "The server refused the caller, so its tools are unknown.", "Run `seal mcp doctor`."
            )
        for name, tool in server.tools.items():
            kept, words = probes, ""
            if not server.may_call(tool):
                arguments = server.candidates(tool)[0]
                outcome = "not tried, and never called until `allow_writes` lists it"
            else:
                call = await server.retry_after_crash(partial(server.valid_call, tool))
                arguments, outcome = call.arguments, "works"
                if not call.worked:
                    kept, words = failing, call.reply.quote
                    outcome = f"got {call.shape}; put arguments that work in `probes.{name}`"
            for line in (f"{name}: {outcome}", *render.quoted(secrets.scrub(words))[:3]):
                _say(secrets.scrub(line))
            if name not in settings.probes:
                kept[name] = secrets.scrub_all(arguments)
    return probes, failing


def _job(
    platform: str, file: ConfigFile, settings: Settings, secrets: Secrets, *, write: bool, yes: bool
) -> None:
    if not (settings.url or settings.start):
        fix = "Pass --url or --start, or run `seal mcp init --from-url URL` first."
        raise SealError("config", "The job needs to know the server.", fix)
    job, notes = ci.job(platform, settings, file, secrets)
    job = secrets.scrub(job)
    if write:
        path = ci.PATHS[platform]
        _save(path, path.read_text(encoding="utf-8") if path.exists() else "", job, yes=yes)
    else:
        typer.echo(job, nl=False)
    for note in notes:
        _say(note)


def _save(path: Path, old: str, new: str, *, yes: bool) -> None:
    if new == old:
        _say(f"{path} needs no change.")
        return
    if not yes:
        if not sys.stdin.isatty():
            raise SealError("usage", f"There is no terminal to confirm writing {path}.", "Add --yes.")
        try:
            typer.confirm(f"{'Change' if old else 'Create'} {path}?", default=not old, abort=True, err=True)
        except typer.Abort:
            raise SealError("usage", "Nothing was written.", "") from None
    write_file(path, new)
    _say(f"Wrote {path}.")
