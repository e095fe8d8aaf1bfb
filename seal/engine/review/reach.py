"""Which promises a change reaches, and how. Every changed path belongs to at least one item."""

import contextlib
import json
import os
from collections import defaultdict
from dataclasses import dataclass

from seal.common.errors import FindingsError
from seal.engine.review.diffs import Differ
from seal.engine.review.files import HelperUse, show_file
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.model import HELPERS, PROMPT, QUARANTINE, Outcome, Tree, headline_of
from seal.engine.tree.touched import Touched

REST_OF_TREE = "(the rest of the tree)"
"""The slug of the item that holds changed files which reach no promise."""

STEERS_THE_GATE = "steers the gate"
"""The change of an item that is one such file. Its slug is the file's path, in parentheses."""

WEAKENING = (STEERS_THE_GATE, "promise deleted", "test deleted", "newly quarantined")
"""Changes after which the gate may hold less than it did."""


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """One step of a review. `changes` says in words how the change reaches it, through `paths` in git."""

    slug: str
    headline: str
    changes: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def weakens_the_gate(self) -> bool:
        return any(change in WEAKENING for change in self.changes)


class Reach:
    def __init__(self, tree: Tree, touched: Touched, differ: Differ, helpers: HelperUse) -> None:
        self._tree, self._touched, self._differ, self._helpers = tree, touched, differ, helpers
        self._prefix = touched.placement.prefix or ""
        self._translated = [outcome for outcome in tree.outcomes.values() if outcome.translated]

    def items(self) -> list[ReviewItem]:
        """What weakens the gate comes first, then the rest in the tree's order."""
        reached: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._touched.changed:
            inside = "" if path in self._touched.placement.pointers else path.removeprefix(self._prefix)
            for slug, change in self._reached_by(inside) or [(REST_OF_TREE, "files changed")]:
                reached[slug][path] = change
        items = [self._item(slug, changes) for slug, changes in reached.items()]
        return sorted(
            items, key=lambda i: (not i.weakens_the_gate, i.slug == REST_OF_TREE, i.slug.split("/"))
        )

    def _item(self, slug: str, changes: dict[str, str]) -> ReviewItem:
        outcome = self._tree.outcomes.get(slug)
        words = tuple(dict.fromkeys(changes.values()))
        if slug == REST_OF_TREE:
            headline = "files that reach no promise"
        elif outcome and outcome.headline:
            headline = outcome.headline
        else:
            headline = headline_of(self._differ.old_text(f"{self._prefix}{slug}/{PROMPT}"))
        if outcome is None and "promise deleted" in words:
            words = ("promise deleted",)
        return ReviewItem(slug, headline, words, tuple(changes))

    def _reached_by(self, path: str) -> list[tuple[str, str]]:
        parts = path.split("/")
        slug = "/".join(parts[:3])
        if len(parts) > 3 and parts[1] != HELPERS and not any(part.startswith(".") for part in parts[:3]):
            outcome = self._tree.outcomes.get(slug)
            if outcome or self._differ.existed(f"{self._prefix}{slug}/{PROMPT}"):
                return [(slug, self._own_change(path, outcome))]
        if parts[1:2] == [HELPERS]:
            group = [outcome for outcome in self._translated if outcome.group == parts[0]]
            users = [outcome for outcome in group if path in self._helpers.of(outcome)]
            # A helper that no test is seen to name may still be loaded by any of them.
            return [(outcome.slug, "helpers changed") for outcome in users or group]
        groups = self._reconfigured() if path == CONFIG_NAME else {parts[0], *self._built_from(path)}
        change = ".env changed" if parts[1:] == [".env"] else "runner changed"
        return [(outcome.slug, change) for outcome in self._translated if outcome.group in groups]

    def _own_change(self, path: str, outcome: Outcome | None) -> str:
        existed = self._differ.existed(self._prefix + path)
        name = path.split("/", 3)[3]
        if name == PROMPT:
            if not os.path.lexists(self._tree.directory / path):
                return "promise deleted"
            return "promise changed" if existed else "new promise"
        if name == QUARANTINE:
            if not (outcome and outcome.quarantined):
                return "quarantine lifted"
            return (
                "quarantine changed"
                if self._differ.old_text(self._prefix + path).strip()
                else "newly quarantined"
            )
        return "test changed" if outcome and outcome.translated else "test deleted"

    def _reconfigured(self) -> set[str]:
        """The groups whose entry in the config differs; all of them when either version cannot be read."""
        texts = (
            self._differ.old_text(self._prefix + CONFIG_NAME),
            show_file(self._tree, CONFIG_NAME, masked=False).text,
        )
        try:
            old, new = ({r["name"]: r for r in json.loads(text or "{}").get("runner", [])} for text in texts)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return set(self._tree.groups)
        return {group for group in self._tree.groups if old.get(group) != new.get(group)}

    def _built_from(self, path: str) -> list[str]:
        with contextlib.suppress(FindingsError):
            return [
                runner.name
                for runner in self._tree.config.runner
                if runner.has_own_image
                and (
                    path == os.path.normpath(runner.dockerfile_path)
                    or not os.path.relpath(f"/{path}", f"/{runner.context_path}").startswith("../")
                )
            ]
        return []
