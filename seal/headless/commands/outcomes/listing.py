from typing import Annotated, Any

import typer

from seal.common.errors import SealError
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, open_tree
from seal.headless.promises_json import PromisesDocument, promises_document

Document = PromisesDocument


def command(
    ctx: typer.Context,
    untranslated: Annotated[
        bool, typer.Option("--untranslated", help="Only the promises with no test yet, as bare slugs.")
    ] = False,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """List the project's promises, or work on them with one of the commands below.

    The list also names the promises whose verdict keeps changing, and how each quarantine has done.

    \b
    Examples:
      seal outcomes                 every promise
      seal outcomes --untranslated  those that still need a test
      seal outcomes run --all       run them all
    """
    if ctx.invoked_subcommand:
        _hand_on(ctx, {"untranslated": untranslated, "outcomes_dir": outcomes_dir, "as_json": as_json})
        return 0
    from seal.headless.promises import read_evidence, show_promises

    tree = open_tree(outcomes_dir)
    outcomes = [outcome for outcome in tree.outcomes.values() if not (untranslated and outcome.translated)]
    unsteady, quarantines = ([], []) if untranslated else read_evidence(tree)
    if as_json:
        return output.emit(promises_document(outcomes, unsteady, quarantines))
    if not untranslated:
        show_promises(outcomes, unsteady, quarantines)
    elif outcomes:
        output.say("\n".join(outcome.slug for outcome in outcomes))
    return 0


def _hand_on(ctx: Any, options: dict[str, object]) -> None:
    """Options that were written before a subcommand count as its own."""
    name, given = ctx.invoked_subcommand, {key: value for key, value in options.items() if value}
    if not given:
        return
    taken = {parameter.opts[0]: parameter.name for parameter in ctx.command.get_command(ctx, name).params}
    defaults = {}
    for parameter in ctx.command.params:
        flag = parameter.opts[0]
        if parameter.name in given:
            if flag not in taken:
                raise SealError("usage", f"`seal outcomes {name}` does not take {flag}.", f"Drop {flag}.")
            defaults[taken[flag]] = given[parameter.name]
    ctx.default_map = {name: defaults}
