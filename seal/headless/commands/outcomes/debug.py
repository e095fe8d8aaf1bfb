from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slug, open_outcome


class Document(TypedDict):
    slug: str
    framework_exit_code: int


def command(
    slug: Slug,
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGUMENT...]", help="For the test framework.")
    ] = None,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Run one translation on this machine, with its framework's own debugging tools.

    It reaches the application through a port-forward, gets its group's environment, and records nothing.

    \b
    Examples:
      seal outcomes debug ui/list/an-item-survives-a-reload -- --headed
      seal outcomes debug ui/list/an-item-survives-a-reload -- --ui
      seal outcomes debug api/items/deleting-is-permanent -- --pdb
    """
    from seal.engine.runs.debugging import debug
    from seal.headless.progress import Progress

    tree, outcome = open_outcome(slug, outcomes_dir)
    code = debug(tree, outcome, arguments or [], Progress(plain=True), keep_off_stdout=as_json)
    if code:
        output.note(("seal: ", "red"), f"The test did not pass (status {code}).")
    if as_json:
        output.emit(Document(slug=outcome.slug, framework_exit_code=code), ok=not code)
    return 1 if code else 0
