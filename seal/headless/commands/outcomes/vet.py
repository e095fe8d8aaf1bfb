from typing_extensions import TypedDict

from seal.engine.record.store import VetFinding
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slugs, open_tree
from seal.headless.verdicts import PromiseDocument, promise_document

_WORDS = {
    "can-fail": ("can fail", "green"),
    "cannot-fail": ("CANNOT FAIL", "red"),
    "unknown": ("cannot tell", "yellow"),
}


class VettedDocument(PromiseDocument):
    finding: VetFinding
    why: str


class Document(TypedDict):
    outcomes: list[VettedDocument]


def command(slugs: Slugs = None, outcomes_dir: OutcomesDir = None, as_json: AsJson = False) -> int:
    """Find translations that cannot fail, by running them with the application absent.

    SEAL_BASE_URL answers nothing, then an empty 200. It exits 1 if a test passed both times.

    \b
    Examples:
      seal outcomes vet
      seal outcomes vet api/items/deleting-is-permanent
    """
    from seal.engine.runs.vetting import vet
    from seal.engine.tree.selection import require_translated, select_outcomes
    from seal.headless.progress import Progress

    tree = open_tree(outcomes_dir)
    selected = select_outcomes(tree, slugs) if slugs else list(tree.outcomes.values())
    if slugs and len(selected) == 1:
        require_translated(selected[0])
    with Progress() as progress:
        vettings = vet(tree, [outcome for outcome in selected if outcome.translated], progress)
    accused = [vetting.slug for vetting in vettings if vetting.finding == "cannot-fail"]
    if as_json:
        documents = [
            VettedDocument(**promise_document(tree.outcomes[each.slug]), finding=each.finding, why=each.why)
            for each in vettings
        ]
        output.emit(Document(outcomes=documents), ok=not accused)
    else:
        width = max((len(vetting.slug) for vetting in vettings), default=0)
        for vetting in vettings:
            word, style = _WORDS[vetting.finding]
            output.say((f"{word:11}", style), f"  {vetting.slug:{width}}  {vetting.why}")
        unknown = sum(vetting.finding == "unknown" for vetting in vettings)
        untold = f"; of {unknown}, Seal cannot tell" if unknown else ""
        output.say(f"\n{len(vettings)} translation(s) vetted, {len(accused)} cannot fail{untold}.")
    if accused:
        fix = f"seal outcomes translate --rewrite {accused[0]}"
        output.complain(f"These prove nothing: {', '.join(accused)}", fix)
    return 1 if accused else 0
