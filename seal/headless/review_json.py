"""Reviews as JSON."""

from typing import TYPE_CHECKING, Literal, NotRequired

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from seal.engine.review.files import ShownFile
    from seal.engine.review.items import Review


class FileDocument(TypedDict):
    path: str
    text: str
    withheld: str | None


class DiffDocument(TypedDict):
    path: str
    status: str
    text: str
    note: str | None


class PointDocument(TypedDict):
    topic: str
    state: Literal["good", "bad", "open"]
    text: str


class ReviewDocument(TypedDict):
    slug: str
    headline: str
    changes: list[str]
    prompt: FileDocument | None
    translation: list[FileDocument]
    helpers: list[FileDocument]
    diffs: list[DiffDocument]
    digest: str
    settled: NotRequired[list[PointDocument]]
    owners: NotRequired[list[str]]
    vet: NotRequired[str | None]


def review_document(review: "Review") -> ReviewDocument:
    document = ReviewDocument(
        slug=review.item.slug,
        headline=review.item.headline,
        changes=list(review.item.changes),
        prompt=_file(review.prompt) if review.prompt else None,
        translation=[_file(file) for file in review.translation],
        helpers=[_file(file) for file in review.helpers],
        diffs=[
            DiffDocument(path=d.path, status=d.status, text=d.text, note=d.note or None) for d in review.diffs
        ],
        digest=review.digest,
    )
    if checks := review.checks:
        document["settled"] = [
            PointDocument(topic=p.topic, state=p.state, text=p.text) for p in checks.points
        ]
        document["owners"] = list(checks.owners)
        document["vet"] = checks.vetting.finding if checks.vetting else None
    return document


def _file(file: "ShownFile") -> FileDocument:
    return FileDocument(path=file.path, text=file.text, withheld=file.withheld or None)
