from typing import Annotated

import typer

from seal.headless import output

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.callback()
def credentials() -> None:
    """Bring a running session's credentials up to date."""


@app.command()
def refresh(
    service: Annotated[str | None, typer.Argument(help="A directory under services/.")] = None,
) -> int:
    """Ask the providers again, and restart each workload that reads a value that changed.

    A session takes up an edited .env by itself. This is for a value rotated in its store.

    \b
    Examples:
      seal credentials refresh
      seal credentials refresh api
    """
    from seal.engine.project import find_project
    from seal.engine.tilt.refreshing import refresh_credentials
    from seal.headless.progress import Progress

    project = find_project(needs_tilt=True)
    # A provider may prompt on this terminal.
    refreshed = refresh_credentials(project, service, Progress(plain=True))
    for file in refreshed:
        output.say(f"{file.env_file}: {f'{file.changed} value(s) changed' if file.changed else 'unchanged'}")
    if not refreshed:
        output.say("No .env of this session refers to a provider.")
    return 0
