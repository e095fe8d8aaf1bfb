"""Why a fix loop should stop, and what a round's diff leaves out."""

from itertools import groupby
from typing import TYPE_CHECKING

from seal.common.text import some
from seal.engine.history.loop import Cycle, Loop, Round

if TYPE_CHECKING:
    from seal.engine.history.round_diff import RoundDiff


def left_out(diff: "RoundDiff") -> list[str]:
    secret = "It may hold secrets, so it is not shown."
    unkept = "How is unknown: it is too large, unreadable, ignored or outside the project."
    return [
        f"{path} changed. {why}"
        for paths, why in ((diff.secret, secret), (diff.unkept, unkept))
        for path in paths
    ]


def reasons_to_stop(loop: Loop) -> list[str]:
    """A sentence or two for each, with the next step."""
    reasons = []
    if "cycle" in loop.stop:
        for _, alike in groupby(
            loop.cycles, key=lambda cycle: (cycle.fixed_in.number, cycle.broke_in.number)
        ):
            reasons.append(_explain_cycle(list(alike)))
    advice = "Hand it to a person, or raise `loop.{}` in seal-test-config.json."
    if loop.limits and "iterations" in loop.stop:
        reached = f"{len(loop.rounds)} round(s) have reached the backstop of {loop.limits.rounds}."
        reasons.append(f"{reached} {advice.format('max_iterations')}")
    if loop.limits and "minutes" in loop.stop:
        reached = f"the rounds have reached the backstop of {loop.limits.minutes:g} minute(s)."
        reasons.append(f"{reached} {advice.format('max_minutes')}")
    return reasons


def _explain_cycle(cycles: list[Cycle]) -> str:
    fixed, broke = cycles[0].fixed_in, cycles[0].broke_in
    text = (
        f"a cycle. Round {fixed.number} fixed {some([cycle.slug for cycle in cycles])} ({_edits(fixed)}),"
        f" and round {broke.number} broke {'it' if len(cycles) == 1 else 'them'} again ({_edits(broke)}).\n  "
    )
    if flaky := next((cycle.slug for cycle in cycles if cycle.looks_flaky), None):
        return (
            f"{text}The edits do not explain that; the test may be flaky: `seal outcomes diagnose {flaky}`."
        )
    if fixed.changed_files and broke.changed_files:
        diffs = f"`seal outcomes loop --diff {fixed.number}` and `--diff {broke.number}`"
        return f"{text}These two changes pull against each other: compare {diffs}."
    return f"{text}Look for one change that keeps every promise before going on."


def _edits(this: Round) -> str:
    if this.run.changes.unknown:
        return "its changes are unknown"
    return f"after changes to {some(this.changed_files)}" if this.changed_files else "with no file changed"
