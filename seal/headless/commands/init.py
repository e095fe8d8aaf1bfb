from enum import StrEnum
from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.engine.errors import SealError
from seal.engine.project import Project
from seal.headless import output
from seal.headless.options import AsJson, Owner
from seal.headless.suggestions import SuggestionDocument, show_suggestions, suggestion_document


class Platform(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"


class Document(TypedDict):
    """`paths` were written. `text` is what --ci or --agent prints."""

    paths: list[str]
    text: str | None
    suggestions: list[SuggestionDocument]


def command(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write the files without asking.")] = False,
    owner: Owner = None,
    ci: Annotated[Platform | None, typer.Option(help="Print a CI job that runs the gate.")] = None,
    shards: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=200, help="With --ci: split the suite over N jobs.")
    ] = None,
    agent: Annotated[bool, typer.Option("--agent", help="Print instructions for a coding agent.")] = False,
    as_json: AsJson = False,
) -> int:
    """Start a project, or add what a repository lacks to be one.

    An empty directory gets a small working project. Anywhere else it writes only the files that are missing,
    and prints the lines to paste into the others. It never overwrites. --ci and --agent only print.

    \b
    Examples:
      seal init --yes --owner @acme/qa
      seal init --ci github --shards 3 > .github/workflows/seal.yml
      seal init --agent >> AGENTS.md
    """
    from seal.engine.setup.ci_jobs import agent_instructions, ci_job
    from seal.engine.tree.editing import project_to_write_in

    if shards and not ci:
        raise SealError("usage", "--shards is part of a CI job.", "Add --ci github or --ci gitlab.")
    if ci and agent:
        raise SealError("usage", "--ci and --agent print different files.", "Ask for one at a time.")
    project = project_to_write_in()
    if ci:
        job = ci_job(project, ci, shards or 1)
        return _print(job.text, job.to_do, as_json)
    if agent:
        return _print(agent_instructions(project), [], as_json)
    return _write(project, owner, yes, as_json)


def _print(text: str, to_do: list[str], as_json: bool) -> int:
    if as_json:
        output.emit(Document(paths=[], text=text, suggestions=[]))
    else:
        output.say(text.rstrip("\n"))
    for line in to_do:
        output.note(line)
    return 0


def _write(project: Project, owner: str | None, yes: bool, as_json: bool) -> int:
    from seal.engine.setup.doctor import still_to_do
    from seal.engine.setup.init import plan_init

    plan = plan_init(project, owner)
    paths = sorted(plan.files)
    listing = "".join(f"\n  {path}" for path in paths)
    if paths and not yes:
        output.note(f"These would be added to {project.root}:{listing}")
        if as_json or not typer.confirm("Write them?", default=True, err=True):
            raise SealError("usage", "Nothing was written.", "Pass --yes to write them.")
    plan.write()
    suggestions = still_to_do(project, owner)
    if as_json:
        documents = [suggestion_document(suggestion) for suggestion in suggestions]
        return output.emit(Document(paths=paths, text=None, suggestions=documents))
    added = f"Added to {project.root}:{listing}" if yes else f"Added {len(paths)} file(s)."
    output.say(added if paths else f"No file is missing from {project.root}.")
    show_suggestions("Left for you, in order", suggestions)
    gate = "seal ci" if project.uses_tilt else "seal outcomes run --all"
    output.say(
        "\n", ("Next: ", "bold"), f"`seal doctor` says what else the gate needs here. Then run `{gate}`."
    )
    return 0
