from typing import Annotated

import typer

from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir


def command(ctx: typer.Context, outcomes_dir: OutcomesDir = None, as_json: AsJson = False) -> int:
    """List the project's promises."""
    if ctx.invoked_subcommand:
        return 0
    from seal.engine.project import find_project
    from seal.engine.tree.model import read_tree

    for outcome in read_tree(find_project(outcomes_dir=outcomes_dir)).outcomes.values():
        output.say(outcome.slug)
    return 0
