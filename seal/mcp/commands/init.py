"""`seal mcp init`: writes the config, its probes, or a CI job."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import typer

from seal.common.errors import SealError
from seal.mcp import ci, config, lock, render
from seal.mcp.commands.common import show, show_error, visit, write_file
from seal.mcp.commands.doctor import diagnosed
from seal.mcp.config_file import ConfigFile, dump
from seal.mcp.errors import Exit, ServerRefusal
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Settings
from seal.mcp.subject import examined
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
            raise SealError(
                "usage", "init needs to know the server.", "Pass --from-url URL, or --start COMMAND."
            )
        edited = _with_flags(
            file if file.text else ConfigFile.parse(file.path, _NEW_FILE),
            flags,
            lock.locked(settings, secrets),
        )
        if probes:
            found, failing = visit(_probes(settings, secrets), settings.limits)
            reminder = _commented(failing)
            if not write:
                known = lock.locked(settings, secrets)["probes"]
                text = dump({"probes": {**known, **found}}) + reminder
                show(render.plain(text, keep="\n").rstrip(), secrets)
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
    typer.echo(render.plain(text), err=True)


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
    found = visit(diagnosed(settings, secrets), settings.limits)
    if found["ok"]:
        _say(f"Found {found['server']['name'] or 'a server'}; tools: {len(found['tools'])}.")
    else:
        _say(f"Found a server, but nothing can be graded yet. {found['packs']['core']['reason']}")


def _commented(failing: dict[str, Json]) -> str:
    """A probe that fails would fail the gate, so a guess that did not work is left for its owner to mend."""
    lines = ["These calls did not work. Correct them, and move them under `probes`."]
    lines += [f"  {line}" for line in dump(failing).splitlines()]
    return "".join(f"# {render.plain(line)}\n" for line in lines) if failing else ""


async def _probes(settings: Settings, secrets: Secrets) -> tuple[dict[str, Json], dict[str, Json]]:
    """A call for each tool that has none, and apart from those the ones that were tried in vain."""
    probes: dict[str, Json] = {}
    failing: dict[str, Json] = {}
    async with examined(settings, secrets) as subject:
        if subject.was_refused:
            raise ServerRefusal(
                "The server refused the caller, so its tools are unknown.", "Run `seal mcp doctor`."
            )
        for name, tool in subject.tools.items():
            kept, words = probes, ""
            if not subject.may_call(tool):
                arguments = subject.drafts(tool)[0]
                outcome = "not tried, and never called until `allow_writes` lists it"
            else:
                call = await subject.surviving(partial(subject.valid_call, tool))
                arguments, outcome = call.arguments, "works"
                if not call.worked:
                    kept, words = failing, call.reply.words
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
        raise SealError(
            "config",
            "The job needs to know the server.",
            "Pass --url or --start, or run `seal mcp init --from-url URL` first.",
        )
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
