"""Turning what a person typed into outcomes."""

import difflib
from collections.abc import Sequence

from seal.common.errors import SealError
from seal.engine.tree.model import Outcome, Tree

MOST_LISTED = 60


def find_outcome(tree: Tree, slug: str) -> Outcome:
    """The one outcome that `slug` names."""
    outcome = tree.outcomes.get(_as_slug(tree, slug))
    if outcome is None:
        raise _unknown(tree, slug)
    return outcome


def require_translated(outcome: Outcome) -> None:
    if not outcome.translated:
        fix = f"Write one: `seal outcomes translate {outcome.slug}`."
        raise SealError("usage", f"{outcome.slug} has no test yet.", fix)


def select_outcomes(tree: Tree, names: Sequence[str]) -> list[Outcome]:
    """The outcomes that `names` name, each a slug, an epic or a group, in the tree's order."""
    chosen: set[str] = set()
    for name in names:
        prefix = f"{_as_slug(tree, name)}/"
        matches = {slug for slug in tree.outcomes if f"{slug}/".startswith(prefix)}
        if not matches:
            raise _unknown(tree, name)
        chosen |= matches
    return [outcome for slug, outcome in tree.outcomes.items() if slug in chosen]


def _as_slug(tree: Tree, name: str) -> str:
    """A shell completes a slug as a path, with the tree before it and a slash after."""
    slug = name.removeprefix("./").rstrip("/")
    if slug.partition("/")[0] in tree.groups:
        return slug
    return slug.removeprefix(f"{tree.project.relative(tree.directory)}/")


def _unknown(tree: Tree, name: str) -> SealError:
    slugs = list(tree.outcomes)
    if not slugs:
        message = f"`{name}` names no outcome: {tree.project.relative(tree.directory)}/ holds none."
        return SealError("usage", message, 'Write one with `seal outcomes new <slug> "headline"`.')
    lead = "These exist"
    if len(slugs) > MOST_LISTED:
        lead = f"The closest of {len(slugs)}"
        slugs = difflib.get_close_matches(name, slugs, n=10, cutoff=0)
    listing = "".join(f"\n  {slug}" for slug in slugs)
    fix = "Name an outcome as <group>/<epic>/<outcome>; `seal outcomes` lists them."
    return SealError("usage", f"`{name}` names no outcome. {lead}:{listing}", fix)
