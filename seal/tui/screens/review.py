"""The Review screen: a promise beside its translation, its automatic checks, and the diff."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from seal.engine.record.read_marks import read_marks, set_mark
from seal.engine.tree.model import PROMPT, Tree
from seal.tui import code, look
from seal.tui.look import MUTED, apart, plain, prose
from seal.tui.operations import Cannot
from seal.tui.screens.view import Key, View
from seal.tui.widgets.page import Hanging, Heading, Line, Page, paragraphs
from seal.tui.widgets.rows import Rows
from seal.wording.review import LEFT_TO_JUDGE, NOTHING_CHANGED

if TYPE_CHECKING:
    from seal.engine.review.files import ShownFile
    from seal.engine.review.items import Review, Reviews
    from seal.engine.review.reach import ReviewItem


@dataclass(frozen=True, slots=True)
class _Listing:
    reviews: Reviews
    items: dict[str, ReviewItem]
    read: set[str]


class ReviewView(View):
    NAME = "review"

    def build(self) -> None:
        opening = self.seal.opening
        self._touched, self._asked_for = opening.touched, opening.slug
        self._listing: _Listing | None = None
        self._review: Review | None = None
        self._trouble = ""
        self.rows = Rows("Review", self._draw, id="reviews")
        self.promise = Page("Promise", id="promise")
        self.detail = Page("Translation", id="translation")
        self.checks = Page("Settled mechanically", id="settled")
        self.diff = Page("Diff", id="diff")

    def compose(self) -> ComposeResult:
        yield self.rows
        yield Container(self.promise, self.detail, self.checks, self.diff, id="sides")

    def update(self) -> None:
        if self.board.edition:
            read = partial(_list, self.board.tree, self.seal.opening.since, self._touched)
            self.load("listing", (self.board.edition, self._touched), read, self._take_listing)
        self._show_list()

    def keys(self) -> Sequence[Key]:
        return ["n", "p", "m", ("t", "all" if self._touched else "touched"), "e", "v", "r", "+", "/"]

    def place(self) -> tuple[Path, int | None]:
        return (self.outcome().directory / PROMPT, None) if self.promise.has_focus else super().place()

    def show_selection(self) -> None:
        listing, slug = self._listing, self.rows.selected
        if listing and slug:
            read = partial(_pages, listing.reviews, listing.items[slug])
            self.load("review", (slug, listing.reviews), read, self._take_review)
            return
        self.forget("review")
        self._review = None
        for page in (self.promise, self.detail, self.checks, self.diff):
            page.show([])

    def show_trouble(self, text: str) -> None:
        self._listing, self._trouble = None, text
        self._show_list()
        super().show_trouble(text)

    def toggle_all(self) -> None:
        self._touched = not self._touched
        self.update()

    def toggle_read(self) -> None:
        review, listing = self._review, self._listing
        if review is None or listing is None or review.item.slug != self.rows.selected:
            raise Cannot("There is no review on the screen to mark.")
        slug = review.item.slug
        set_mark(self.board.tree.project, slug, None if slug in listing.read else review.digest)
        listing.read.symmetric_difference_update([slug])
        self._show_list()
        if slug in listing.read:
            self.rows.action_move(1)

    def _take_listing(self, listing: _Listing) -> None:
        self._listing, self._trouble = listing, ""
        self._show_list()

    def _show_list(self) -> None:
        listing = self._listing
        items = listing.items if listing else {}
        empty = self._trouble or "Reading…"
        if listing and self._touched:
            empty = f"{NOTHING_CHANGED} since {listing.reviews.base}. `t` shows all."
        elif listing:
            empty = "No promise has a test yet."
        slugs = [slug for slug, item in items.items() if self.matches(slug, item.headline, *item.changes)]
        self.rows.show(slugs, self.or_no_match(empty))
        read = f"{len(listing.read)} of {len(items)} read" if listing and items else ""
        self.rows.entitle(self.titled("Touched by this change" if self._touched else "Review"), read)
        if listing and self._asked_for:
            self.rows.select(self._asked_for)
            self._asked_for = None
        self.show_selection()

    def _take_review(self, taken: tuple[Review, list[list[Line]]]) -> None:
        self._review, pages = taken
        self.promise.entitle("Promise", self._review.item.slug)
        for page, lines in zip((self.promise, self.detail, self.checks, self.diff), pages, strict=True):
            page.show(lines, self._review.item.slug)

    def _draw(self, slug: str, width: int) -> Text:
        assert self._listing
        item, read = self._listing.items[slug], slug in self._listing.read
        name = plain(item.headline or slug if width < 60 else slug, MUTED if read else "")
        words = (
            ", ".join(item.changes)
            if width >= 60
            else "!"
            if item.weakens_the_gate
            else "±" * bool(item.changes)
        )
        changes = plain(words, "bold red" if item.weakens_the_gate else "cyan")
        return apart(plain("[x] " if read else "[ ] ", look.ACCENT if read else MUTED) + name, changes, width)


def _list(tree: Tree, since: str | None, touched: bool) -> _Listing:
    from seal.engine.review.items import Reviews

    reviews, marks = Reviews(tree, since), read_marks(tree.project)
    items = {item.slug: item for item in reviews.items(touched=touched)}
    read = {slug for slug, digest in marks.items() if slug in items and reviews.digest(items[slug]) == digest}
    return _Listing(reviews, items, read)


def _pages(reviews: Reviews, item: ReviewItem) -> tuple[Review, list[list[Line]]]:
    review = reviews.review(item)
    promise: list[Line] = []
    if item.changes:
        promise += [
            plain(
                f"In this change: {', '.join(item.changes)}", "bold red" if item.weakens_the_gate else "cyan"
            )
        ]
    if review.prompt:
        promise += code.prompt(review.prompt.text) or [plain(review.prompt.withheld, "yellow")]
    else:
        promise += [plain(item.headline, "bold")]
    tests = [line for file in (*review.translation, *review.helpers) for line in _file(file, item.slug)]
    checks: list[Line] = []
    for point in review.checks.points if review.checks else ():
        checks.append(Hanging(look.fact(point.state, f"{point.topic:8} "), prose(point.text)))
    if review.translation:
        checks += [Text(), plain(LEFT_TO_JUDGE, MUTED)]
    diffs: list[Line] = []
    for diff in review.diffs:
        diffs += [Heading(f"{diff.status} {_short(diff.path, item.slug)}"), *paragraphs(diff.note, "yellow")]
        diffs += [*code.diff(diff.text), Text()]
    base = f"{'Measured from' if diffs else 'Unchanged since'} {reviews.base}."
    diffs += paragraphs(base if reviews.base else f"There is no diff. {reviews.no_base}", MUTED)
    return review, [promise, tests or paragraphs("There is no test.", MUTED), checks, diffs]


def _file(file: ShownFile, slug: str) -> list[Line]:
    body = code.source(file.path, file.text) if file.text else paragraphs(file.withheld, "yellow")
    return [Heading(_short(file.path, slug)), *body, Text()]


def _short(path: str, slug: str) -> str:
    return path.rpartition(f"/{slug}/")[2]
