from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Since


class Document(TypedDict):
    since: str
    base: str | None
    paths: list[str]


def command(outcomes_dir: OutcomesDir = None, since: Since = None, as_json: AsJson = False) -> int:
    """List what this change reaches in the outcome tree, and exit 1 if it reaches anything.

    Committed, staged, unstaged and untracked paths all count. Such a change needs a code owner's approval.

    \b
    Examples:
      seal outcomes touched               since this branch left the default branch
      seal outcomes touched --since HEAD  only what is not committed
    """
    from seal.engine.project import find_project
    from seal.engine.tree.touched import find_touched

    touched = find_touched(find_project(outcomes_dir=outcomes_dir), since)
    paths, base = touched.paths, touched.base
    if as_json:
        output.emit(Document(since=base.ref, base=base.commit, paths=paths), ok=not paths)
    elif paths:
        output.say("\n".join(paths))
    else:
        output.note(f"Nothing in the outcome tree has changed since {base.description}.")
    if paths:
        output.note(
            f"{len(paths)} path(s) in the outcome tree changed since {base.description}. "
            "A code owner must approve; `seal outcomes review --touched` shows what they will read."
        )
    return 1 if paths else 0
