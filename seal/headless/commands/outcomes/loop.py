from typing import Annotated, NotRequired

import typer
from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.loop import LoopDocument, loop_document, show_loop
from seal.headless.options import AsJson, OutcomesDir
from seal.wording.loop import left_out, reasons_to_stop


class DiffDocument(TypedDict):
    round: int
    patch: str
    secret_files: list[str]
    unkept_files: list[str]


class Document(LoopDocument):
    diff: NotRequired[DiffDocument]


def command(
    diff: Annotated[
        int | None, typer.Option(metavar="N", help="Print what changed before round N instead.")
    ] = None,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Show the fix loop: what each round changed, fixed and broke, and any reason to stop.

    The loop is this branch's rounds since the last one with nothing red. It exits 1 on a cycle or at the
    backstop, and 0 otherwise. That is no verdict on the suite: `seal outcomes run` gives that.

    \b
    Examples:
      seal outcomes loop           the rounds, and the budget left
      seal outcomes loop --diff 3  the edits between rounds 2 and 3
    """
    from seal.engine.history.loop import read_loop
    from seal.engine.project import find_project

    project = find_project(outcomes_dir=outcomes_dir)
    loop = read_loop(project, or_last=diff is not None)
    if diff is not None:
        from seal.engine.history.round_diff import read_diff

        edits = read_diff(project, loop, diff)
        if as_json:
            shown = DiffDocument(
                round=diff, patch=edits.patch, secret_files=edits.secret, unkept_files=edits.unkept
            )
            return output.emit({**loop_document(loop), "diff": shown})
        lines = [f"# {line}" for line in left_out(edits)] + edits.patch.split("\n")[:-1]
        for line in lines or [f"# No file changed before round {diff}."]:
            output.say((line, {"+": "green", "-": "red", "@": "cyan", "#": "yellow"}.get(line[:1], "")))
        return 0

    if as_json:
        output.emit(loop_document(loop), ok=not loop.stop)
    else:
        show_loop(loop)
    if loop.stop:
        why = "\n".join(reasons_to_stop(loop)) if as_json else ", ".join(loop.stop) + "."
        output.complain(f"This loop should stop: {why}")
    return 1 if loop.stop else 0
