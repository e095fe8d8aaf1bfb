"""The edits that one round of a loop tested."""

from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.git.snapshots import Snapshots, holds_secrets
from seal.engine.history.loop import Loop
from seal.engine.project import Project


@dataclass(frozen=True, slots=True)
class RoundDiff:
    patch: str
    """With paths from the project root."""
    secret: list[str]
    """Changed files, such as a `.env`, that are never stored or shown, and those where only a secret changed."""
    unkept: list[str]
    """Changed files that are too large, unreadable, ignored or outside the project."""


def read_diff(project: Project, loop: Loop, number: int) -> RoundDiff:
    """What changed between round `number` of `loop` and the round before it."""
    if not 1 <= number <= len(loop.rounds):
        message = f"There is no round {number}: this loop has {len(loop.rounds)} round(s)."
        raise SealError("usage", message, "Give --diff a number that `seal outcomes loop` lists.")
    run, store = loop.rounds[number - 1].run, Snapshots(project)
    before, after = run.changes.since, run.snapshot
    if not (before and after and store.exists(before) and store.exists(after)):
        why = run.changes.unknown or "its snapshot was deleted"
        fix = "Give --diff a round for which `seal outcomes loop` names changed files."
        raise SealError("environment", f"What changed before round {number} is unknown: {why}.", fix)
    patch, left_out = store.diff(before, after)
    return RoundDiff(
        patch.decode(errors="replace"),
        [path for path in left_out if holds_secrets(path)] + store.masked_alike(before, after),
        [path for path in left_out if not holds_secrets(path)],
    )
