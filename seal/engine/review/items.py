"""A review: a promise beside its translation, its automatic checks, and what this change does to it."""

from dataclasses import dataclass, replace
from functools import cached_property

from seal.common.errors import SealError
from seal.engine.credentials.sightings import Sightings
from seal.engine.review.automatic_checks import AutomaticChecks, Checker
from seal.engine.review.diffs import Differ, FileDiff
from seal.engine.review.files import HelperUse, ShownFile, runner_files, show_file
from seal.engine.review.gate import GateChanges
from seal.engine.review.reach import REST_OF_TREE, STEERS_THE_GATE, Reach, ReviewItem
from seal.engine.tree.digest import digest_files
from seal.engine.tree.model import PROMPT, QUARANTINE, Tree
from seal.engine.tree.selection import find_outcome
from seal.engine.tree.touched import Touched, find_touched


@dataclass(frozen=True, slots=True)
class Review:
    """An item that is no promise of today has only diffs: its `prompt` and `checks` are None."""

    item: ReviewItem
    prompt: ShownFile | None
    translation: tuple[ShownFile, ...]
    helpers: tuple[ShownFile, ...]
    checks: AutomaticChecks | None
    diffs: tuple[FileDiff, ...]
    digest: str


class Reviews:
    """The reviews of one reading of the tree. It keeps what it learns: make a new one when files change."""

    def __init__(self, tree: Tree, since: str | None = None) -> None:
        self._tree = tree
        self._since = since
        self._helpers = HelperUse(tree)
        self._checker = Checker(tree)

    @property
    def base(self) -> str | None:
        """What diffs are measured from, in words. None when git cannot say, and `no_base` then says why."""
        return self._touched.base.description if isinstance(self._touched, Touched) else None

    @property
    def no_base(self) -> str | None:
        error = self._touched
        return f"{error.message} {error.fix}" if isinstance(error, SealError) else None

    def items(self, *, touched: bool = False) -> list[ReviewItem]:
        """Every translated promise, or all that this change reaches, with the files that steer the gate first."""
        if not touched:
            return [self._item(slug) for slug, outcome in self._tree.outcomes.items() if outcome.translated]
        if isinstance(self._touched, SealError):
            raise self._touched
        items = list(self._gate.items)
        shown = {path for item in items for path in item.paths}
        for item in self._reached.values():
            if item.slug != REST_OF_TREE:
                items.append(item)
            elif rest := tuple(path for path in item.paths if path not in shown):
                items.append(replace(item, paths=rest))
        return items

    def find(self, slug: str, *, touched: bool = False) -> ReviewItem:
        """The item that a person named. Only a change can bring a promise with no test to review."""
        if touched and (item := next((i for i in self.items(touched=True) if i.slug == slug), None)):
            return item
        outcome = find_outcome(self._tree, slug)
        if not outcome.translated:
            message = f"{outcome.slug} has no test yet, so there is nothing to review."
            raise SealError("usage", message, f"`seal outcomes translate {outcome.slug}` gives the brief.")
        return self._item(outcome.slug)

    def review(self, item: ReviewItem) -> Review:
        tree, outcome = self._tree, self._tree.outcomes.get(item.slug)
        steers = STEERS_THE_GATE in item.changes
        diffs = tuple((self._gate if steers else self._differ).diff(path) for path in item.paths)
        if outcome is None:
            return Review(item, None, (), (), None, diffs, self.digest(item))
        helpers = self._helpers.of(outcome)
        return Review(
            item=item,
            prompt=show_file(tree, f"{item.slug}/{PROMPT}"),
            translation=tuple(show_file(tree, f"{item.slug}/{file}") for file in outcome.files),
            helpers=tuple(show_file(tree, path) for path in helpers),
            checks=self._checker.of(outcome, helpers),
            diffs=diffs,
            digest=self.digest(item),
        )

    def digest(self, item: ReviewItem) -> str:
        """Changes when any file of the item does. Cheaper than `review`, for marking a list as read."""
        tree, outcome = self._tree, self._tree.outcomes.get(item.slug)
        paths = []
        if outcome:
            paths = [f"{item.slug}/{file}" for file in (PROMPT, QUARANTINE, *outcome.files)]
            paths += [*self._helpers.of(outcome), *runner_files(tree.groups[outcome.group])]
        digest = digest_files(str(tree.directory), paths)
        if not isinstance(self._touched, Touched):
            return digest
        covered = {f"{self._touched.placement.prefix}{path}" for path in paths}
        others = [path for path in item.paths if path not in covered]
        return digest_files(str(self._touched.repository.top), others, digest) if others else digest

    def _item(self, slug: str) -> ReviewItem:
        return self._reached.get(slug) or ReviewItem(slug, self._tree.outcomes[slug].headline)

    @cached_property
    def _touched(self) -> Touched | SealError:
        try:
            return find_touched(self._tree.project, self._since)
        except SealError as error:
            # A review is still worth reading without its diff, unless a base was asked for.
            if self._since:
                raise
            return error

    @cached_property
    def _differ(self) -> Differ:
        assert isinstance(self._touched, Touched)
        return Differ(self._touched, Sightings(self._tree.project))

    @cached_property
    def _gate(self) -> GateChanges:
        assert isinstance(self._touched, Touched)
        return GateChanges(self._tree.project, self._touched)

    @cached_property
    def _reached(self) -> dict[str, ReviewItem]:
        if isinstance(self._touched, SealError):
            return {}
        return {
            item.slug: item for item in Reach(self._tree, self._touched, self._differ, self._helpers).items()
        }
