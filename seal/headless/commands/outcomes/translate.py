from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slug, open_outcome
from seal.headless.verdicts import PromiseDocument, promise_document


class Document(TypedDict):
    outcomes: list[PromiseDocument]
    directory: str
    brief: str


def command(
    slug: Slug,
    rewrite: Annotated[bool, typer.Option("--rewrite", help="Replace the translation that it has.")] = False,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Print the brief for writing one promise's test. It writes nothing and starts no agent.

    \b
    Examples:
      seal outcomes translate ui/cart/totals-add-up > brief.md
      seal outcomes translate --rewrite ui/cart/totals-add-up
    """
    from seal.engine.runs.brief import translation_brief

    tree, outcome = open_outcome(slug, outcomes_dir)
    brief = translation_brief(tree, outcome, rewrite)
    if as_json:
        promise = promise_document(outcome)
        directory = tree.project.relative(outcome.directory)
        return output.emit(Document(outcomes=[promise], directory=directory, brief=brief))
    output.say(brief.rstrip("\n"))
    return 0
