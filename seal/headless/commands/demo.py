import contextlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seal.common.errors import SealError
from seal.headless import output

if TYPE_CHECKING:
    from seal.engine.project import Project


def command(
    directory: Annotated[
        str | None,
        typer.Argument(metavar="[DIR]", help="A new or empty directory. Default: a temporary one."),
    ] = None,
) -> int:
    """Watch a real fix loop on a small shop: red, a fix that breaks another promise, green.

    It needs no cluster. On a terminal it plays in the dashboard; anywhere else it prints the rounds.

    \b
    Examples:
      seal demo
      seal demo shop  keep the project, to go on with it
    """
    from seal.demo.story import isolate, write_shop
    from seal.tui.launch import open_dashboard

    isolate()
    with contextlib.ExitStack() as stack:
        place = directory or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seal-")), "shop")
        project = write_shop(Path(place).resolve())
        if output.on_terminal():
            from seal.demo.director import direct

            code = open_dashboard(project, director=direct)
        else:
            code = _print_loop(project)
    kept = f"The shop is in {project.root}. Try `seal tui` there."
    output.say(kept if directory else "`seal demo DIR` keeps the shop, to go on with it.")
    return code


def _print_loop(project: "Project") -> int:
    from seal.common import process
    from seal.demo.story import ROUND, STEPS

    def seal_outcomes(*words: str) -> tuple[int, str]:
        done = process.run([*process.SEAL, "outcomes", *words], cwd=project.root)
        output.say(f"$ seal outcomes {' '.join(words)}\n", done.stdout.decode(errors="replace"))
        return done.returncode, process.complaint(done)

    for step in STEPS:
        output.say(step.words, "\n")
        step.apply(project)
        code, complaint = seal_outcomes(*ROUND)
        if code and step is not STEPS[0]:
            seal_outcomes("loop")
    if code:
        raise SealError(
            "environment", f"The demo's last round was not green:\n{complaint}", "See `seal doctor`."
        )
    return 0
