"""Under GitHub Actions: the step summary and annotations. Anywhere else, nothing."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from seal.common.errors import FindingsError, SealError
from seal.common.text import printable
from seal.engine.git.repo import find_repository
from seal.engine.project import find_project
from seal.engine.tree.model import PROMPT, Tree
from seal.engine.verdicts import Report
from seal.headless import markdown, output

MOST_ANNOTATIONS = 10
"""GitHub shows no more errors than this for one step."""

_MAX_MESSAGE_CHARACTERS = 4000
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def publish(tree: Tree, report: Report) -> None:
    if not output.in_github_actions():
        return
    from seal.headless.explanations import as_text
    from seal.headless.reports import summary
    from seal.headless.reports.contents import Contents

    contents, project = Contents(tree, report), tree.project
    _add_to_summary(lambda room: summary.render(contents, room))
    problems = report.problems[:MOST_ANNOTATIONS]
    for problem in problems:
        _annotate("The run as a whole is red", problem)
    failing = [entry for entry in contents.entries if entry.result.fails_the_run]
    for entry in failing[: MOST_ANNOTATIONS - len(problems)]:
        path, line = entry.outcome.directory / PROMPT if entry.outcome else None, 1
        message = f"{entry.headline}\n{entry.reason}"
        if explanation := entry.explanation:
            message += f"\n\n{as_text(explanation.causes)}"
            if explanation.places:
                path, line = project.root / explanation.places[0].path, explanation.places[0].line
        _annotate(f"{entry.label}: {entry.result.slug}", message, _position(project.root, path, line))


def publish_error(error: SealError) -> None:
    """For a gate that stopped before it had verdicts."""
    if not output.in_github_actions():
        return
    from seal.headless.reports.summary import within

    if isinstance(error, FindingsError):
        parts = [
            f"- {markdown.code(f.place)} {markdown.text(f.message)} {markdown.text(f.fix)}"
            for f in error.findings
        ]
        root = _project_root()
        for finding in error.findings[:MOST_ANNOTATIONS]:
            position = _position(root, root / finding.path, finding.line)
            _annotate(f"{finding.rule}: {finding.code}", f"{finding.message}\n{finding.fix}", position)
    else:
        parts = [markdown.block(error.message, "text"), markdown.text(error.fix)]
        _annotate("Seal reached no verdict", f"{error.message}\n{error.fix}")
    _add_to_summary(lambda room: within(["## ❌ Red: Seal reached no verdict", *parts], room))


def _project_root() -> Path:
    try:
        return find_project().root
    except SealError:
        return Path.cwd()


def _add_to_summary(render: Callable[[int], str]) -> None:
    """`render` takes the bytes that are left. A summary that cannot be written changes no verdict."""
    from seal.headless.reports.summary import MOST_BYTES

    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    try:
        with open(path, "ab") as file:
            file.write(f"\n{render(MOST_BYTES - file.tell())}\n".encode())
    except OSError as error:
        output.note(f"The step summary could not be written to {path}: {error.strerror}.")


def _position(root: Path, path: Path | None, line: int | None) -> dict[str, str]:
    """GitHub takes a path from the top of the repository, where the project need not be."""
    repository = find_repository(root)
    top = repository.top if repository else root
    if path is None or not path.is_relative_to(top):
        return {}
    file = Path(os.path.normpath(path.relative_to(top))).as_posix()
    return {"file": file, **({"line": str(line)} if line else {})}


def _annotate(title: str, message: str, position: dict[str, str] | None = None) -> None:
    properties = {**(position or {}), "title": title}
    settings = ",".join(
        f"{key}={printable(text).translate(_IN_PROPERTY)}" for key, text in properties.items()
    )
    words = printable(message).strip()[:_MAX_MESSAGE_CHARACTERS].translate(_IN_MESSAGE)
    # Not through `output`, whose text must never be a command. And stdout may be holding JSON.
    sys.stdout.flush()
    sys.stderr.write(f"::error {settings}::{words}\n")
