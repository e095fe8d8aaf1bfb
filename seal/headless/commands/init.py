from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typing_extensions import TypedDict

from seal.common.errors import SealError
from seal.engine.project import Project
from seal.headless import output
from seal.headless.options import AsJson, Owner
from seal.headless.suggestions import SuggestionDocument, show_suggestions, suggestion_document

if TYPE_CHECKING:
    from seal.engine.setup.init import Wishes


class Platform(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"


class Document(TypedDict):
    """`paths` were created, and `edited` changed as `diff` shows. `text` is what --ci or --agent prints."""

    paths: list[str]
    edited: list[str]
    diff: str
    text: str | None
    suggestions: list[SuggestionDocument]


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="-- ARGS", help="With --apply: the arguments that the Tiltfile needs to load."
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing, and take the likeliest answers.")
    ] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="Also edit existing files. This runs the Tiltfile.")
    ] = False,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The application's address. Default: a port-forward's.")
    ] = None,
    tiltfile: Annotated[
        str | None, typer.Option(metavar="PATH", help="The Tiltfile that starts the application.")
    ] = None,
    owner: Owner = None,
    ci: Annotated[Platform | None, typer.Option(help="Print a CI job that runs the gate.")] = None,
    shards: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=200, help="With --ci: split the suite over N jobs.")
    ] = None,
    agent: Annotated[bool, typer.Option("--agent", help="Print instructions for a coding agent.")] = False,
    as_json: AsJson = False,
) -> int:
    """Start a project, or add what a repository lacks to be one.

    An empty directory gets a small working project. Anywhere else it writes the files that are missing, and
    prints the lines to paste into the others. With --apply it shows those as a diff and makes them too.
    It moves none of your files. --ci and --agent only print.

    \b
    Examples:
      seal init --apply --owner @acme/qa
      seal init --apply --yes --base-url http://localhost:8000
      seal init --ci github --shards 3 > .github/workflows/seal.yml
      seal init --agent >> AGENTS.md
    """
    from seal.engine.setup.ci_jobs import agent_instructions, ci_job
    from seal.engine.tree.editing import project_to_write_in

    if shards and not ci:
        raise SealError("usage", "--shards is part of a CI job.", "Add --ci github or --ci gitlab.")
    if ci and agent:
        raise SealError("usage", "--ci and --agent print different files.", "Ask for one at a time.")
    if (ci or agent) and (apply or base_url or tiltfile):
        raise SealError(
            "usage", "--ci and --agent only print.", "Leave out --apply, --base-url and --tiltfile."
        )
    if arguments and not apply:
        message = f"`{arguments[0]}` would go to the Tiltfile, which only --apply runs."
        raise SealError("usage", message, "Leave it out. `seal init` works in the working directory.")
    project = project_to_write_in()
    if ci:
        job = ci_job(project, ci, shards or 1)
        return _print(job.text, job.to_do, as_json)
    if agent:
        return _print(agent_instructions(project), [], as_json)
    from seal.engine.setup.init import Wishes

    wishes = Wishes(owner, base_url, tiltfile, apply, None if yes or as_json else _ask, arguments or ())
    return _write(project, wishes, yes, as_json)


def _print(text: str, to_do: list[str], as_json: bool) -> int:
    if as_json:
        output.emit(Document(paths=[], edited=[], diff="", text=text, suggestions=[]))
    else:
        output.say(text.rstrip("\n"))
    for line in to_do:
        output.note(line)
    return 0


def _ask(question: str, options: Sequence[str]) -> str:
    output.note(question, *(f"\n  {number}. {option}" for number, option in enumerate(options, 1)))
    if not options:
        return str(typer.prompt("Address", err=True))
    numbers = {str(number): option for number, option in enumerate(options, 1)}
    while (answer := typer.prompt("Number", default="1", err=True).strip()) not in numbers:
        output.note(f"Give a number from 1 to {len(options)}.")
    return numbers[answer]


def _coloured(diff: str) -> list[output.Piece]:
    styles = {"+": "green", "-": "red", "@": "cyan"}
    return [(line, styles.get(line[:1], "")) for line in diff.splitlines(keepends=True)]


def _write(project: Project, wishes: "Wishes", yes: bool, as_json: bool) -> int:
    from seal.engine.setup.init import plan_init

    plan = plan_init(project, wishes)
    project = plan.project
    paths = sorted(change.path for change in plan.changes if change.before is None)
    edits = [change for change in plan.changes if change.before is not None]
    listing, diff = "".join(f"\n  {path}" for path in paths), "".join(f"{edit.diff()}\n" for edit in edits)
    for line in plan.notes:
        output.note(line)
    if plan.changes and not yes:
        if paths:
            output.note(f"These would be added to {project.root}:{listing}")
        if edits:
            output.note("These edits would be made:\n", *_coloured(diff))
        if as_json or not typer.confirm("Write them?", default=True, err=True):
            raise SealError("usage", "Nothing was written.", "Pass --yes to write them.")
    suggestions = plan.carry_out()
    edited = [edit.path for edit in edits]
    if as_json:
        documents = [suggestion_document(suggestion) for suggestion in suggestions]
        return output.emit(Document(paths=paths, edited=edited, diff=diff, text=None, suggestions=documents))
    if edits and yes:
        output.say(*_coloured(diff))
    added = f"Added to {project.root}:{listing}" if yes else f"Added {len(paths)} file(s)."
    output.say(added if paths else f"No file is missing from {project.root}.")
    if edits:
        output.say(f"Edited {', '.join(edited)}.")
    elif not wishes.apply and any(suggestion.apply == "edit" for suggestion in suggestions):
        output.say("`seal init --apply` would make the edits below.")
    show_suggestions("Left for you, in order", suggestions)
    gate = "seal ci" if project.uses_tilt else "seal outcomes run --all"
    output.say(
        "\n", ("Next: ", "bold"), f"`seal doctor` says what else the gate needs here. Then run `{gate}`."
    )
    return 0
