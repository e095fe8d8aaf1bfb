from enum import StrEnum
from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.common.errors import SealError
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, ResultsDir, Since, complete_slug, open_tree
from seal.headless.review_json import ReviewDocument, review_document
from seal.headless.verdicts import VerdictDocument, verdict_document
from seal.wording.review import NOTHING_CHANGED

_HEADLESS_FORMS = (
    "Name a promise (`seal outcomes review <slug>`), or pass --touched, --json or --format markdown."
)


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"


class Document(TypedDict):
    base: str | None
    outcomes: list[VerdictDocument]
    reviews: list[ReviewDocument]


def command(
    slug: Annotated[
        str | None, typer.Argument(help="<group>/<epic>/<outcome>", autocompletion=complete_slug)
    ] = None,
    touched: Annotated[bool, typer.Option("--touched", help="Review all that this change reaches.")] = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Open the dashboard's Review screen.")
    ] = False,
    form: Annotated[Format | None, typer.Option("--format", help="Print, even on a terminal.")] = None,
    since: Since = None,
    outcomes_dir: OutcomesDir = None,
    results_dir: ResultsDir = None,
    as_json: AsJson = False,
) -> int:
    """Show a promise beside its test, with what is already settled mechanically.

    With no slug, on a terminal, it opens the dashboard to step through them. With --touched, changes to the
    files that steer the gate, such as a Tiltfile or the CI job, come first.

    \b
    Examples:
      seal outcomes review ui/cart/totals-add-up
      seal outcomes review --touched                    step through what this change reaches
      seal outcomes review --touched --format markdown  a comment for the pull request
    """
    from seal.engine.review.items import Reviews

    if sum((as_json, form is not None, interactive)) > 1:
        raise SealError("usage", "--json, --format and -i cannot be combined.", "Pass one of them.")
    on_terminal = output.on_terminal()
    browsing = interactive or not (slug or as_json or form or (touched and not on_terminal))
    if browsing and not on_terminal:
        raise SealError("usage", "Stepping through reviews needs a terminal.", _HEADLESS_FORMS)
    tree = open_tree(outcomes_dir, results_dir)
    reviews = Reviews(tree, since)
    named = reviews.find(slug, touched=touched) if slug else None
    if browsing:
        from seal.tui.launch import open_dashboard

        slug = named.slug if named else None
        return open_dashboard(tree.project, screen="review", slug=slug, touched=touched, since=since)

    found = [reviews.review(item) for item in ([named] if named else reviews.items(touched=touched))]
    if as_json:
        outcomes = [verdict_document(tree, review.checks.result) for review in found if review.checks]
        return output.emit(
            Document(base=reviews.base, outcomes=outcomes, reviews=list(map(review_document, found)))
        )
    if form is Format.MARKDOWN:
        from seal.headless.review_markdown import review_markdown

        output.say(review_markdown(found, reviews.base, touched=touched))
    elif found:
        from seal.headless.review_text import show_reviews

        show_reviews(found, reviews.base, reviews.no_base)
    elif touched:
        output.say(f"{NOTHING_CHANGED} since {reviews.base}.")
    else:
        output.say("No promise has a test yet.")
    return 0
