"""Which reviews a person has read. A mark is a bookmark for one version of the files, never an approval."""

from seal.engine.project import Project
from seal.engine.record.store import open_record


def read_marks(project: Project) -> dict[str, str]:
    """For each slug that was marked, the digest of what was read."""
    with open_record(project) as record:
        return dict(record.sql.execute("SELECT slug, digest FROM read_marks"))


def set_mark(project: Project, slug: str, digest: str | None) -> None:
    """Mark this version of a review as read; None takes the mark away."""
    with open_record(project, create=True) as record, record.sql:
        if digest:
            record.sql.execute("REPLACE INTO read_marks VALUES (?, ?)", (slug, digest))
        else:
            record.sql.execute("DELETE FROM read_marks WHERE slug = ?", (slug,))
