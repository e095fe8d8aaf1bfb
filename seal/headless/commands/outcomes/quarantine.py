from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.common.errors import SealError
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slug, open_outcome
from seal.headless.verdicts import PromiseDocument, promise_document


class Document(TypedDict):
    outcomes: list[PromiseDocument]
    paths: list[str]


def command(
    slug: Slug,
    reason: Annotated[str | None, typer.Argument(help="Why its failure should not block a merge.")] = None,
    lift: Annotated[bool, typer.Option("--lift", help="End the quarantine.")] = False,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Keep an unreliable test from failing runs while it is mended, or lift that.

    The test still runs, and is never counted as passed. A code owner must approve the change.

    \b
    Examples:
      seal outcomes quarantine ui/cart/totals-add-up "races the price feed"
      seal outcomes quarantine ui/cart/totals-add-up --lift
    """
    from seal.engine.tree import editing

    if lift and reason is not None:
        raise SealError("usage", "--lift takes no reason.", "Give either a reason or --lift.")
    tree, outcome = open_outcome(slug, outcomes_dir)
    path = editing.lift_quarantine(tree, outcome) if lift else editing.quarantine(tree, outcome, reason or "")
    if as_json:
        output.note(editing.NEEDS_APPROVAL)
        promise = promise_document(outcome)
        promise["quarantined"] = not lift
        return output.emit(Document(outcomes=[promise], paths=[path]))
    if lift:
        output.say(f"Deleted {path}: a failure of {outcome.slug} fails the run again.")
    else:
        output.say(f"Wrote {path}: {outcome.slug} still runs, but neither fails a run nor counts as passed.")
    output.say(editing.NEEDS_APPROVAL)
    return 0
