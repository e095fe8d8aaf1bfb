from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slug
from seal.headless.verdicts import PromiseDocument, promise_document


class Document(TypedDict):
    outcomes: list[PromiseDocument]
    paths: list[str]
    needs: list[str]


def command(
    slug: Slug,
    headline: Annotated[str, typer.Argument(help="The promise, in one sentence.")],
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Write a new promise. It starts the outcome tree if there is none, and never overwrites.

    \b
    Examples:
      seal outcomes new ui/cart/totals-add-up "the total is the sum of what is in my cart"
    """
    from seal.engine.tree.editing import new_promise, project_to_write_in
    from seal.engine.tree.model import read_tree

    project = project_to_write_in(outcomes_dir)
    new = new_promise(read_tree(project), slug, headline)
    if as_json:
        promise = promise_document(read_tree(project).outcomes[new.slug])
        return output.emit(Document(outcomes=[promise], paths=[new.path], needs=list(new.needs)))
    output.say(f"Wrote {new.path}. Under its headline, say what a user does and what they then see.")
    for need in new.needs:
        output.say((need, "yellow"))
    output.say(f"Then `seal outcomes translate {new.slug}` gives the brief for its test.")
    return 0
