"""The fix loop: a branch's rounds since the last one with nothing red. It is derived, never declared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from seal.engine.history.words import Stop
from seal.engine.project import Project
from seal.engine.record import queries
from seal.engine.record.queries import RecordedRun, current_branch
from seal.engine.record.store import open_record
from seal.engine.record.verdict_history import PASSED, RED, UNCONFIRMED, strips
from seal.engine.tree.model import Tree

LONGEST_PAUSE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Round:
    number: int
    """From 1, within its loop."""
    run: RecordedRun
    fixed: tuple[str, ...]
    broke: tuple[str, ...]
    red: tuple[str, ...]
    touched_tree: bool
    attempts: tuple[RecordedRun, ...]
    """The runs since the round before that were no round: partial, failed, interrupted or killed."""

    @property
    def changed_files(self) -> tuple[str, ...]:
        return self.run.changes.files

    @property
    def failed_with_nothing_red(self) -> bool:
        return bool(self.run.problem) and not self.red


@dataclass(frozen=True, slots=True)
class Cycle:
    """A promise that was red, was fixed in one round and broke again in a later one."""

    slug: str
    fixed_in: Round
    broke_in: Round

    @property
    def looks_flaky(self) -> bool:
        """It flipped in a round that changed no file, or passed when its failure was run again."""
        changes = (self.fixed_in.run.changes, self.broke_in.run.changes)
        unprovoked = any(not change.files and not change.unknown for change in changes)
        return unprovoked or self.broke_in.run.verdicts.mark(self.slug) == UNCONFIRMED


@dataclass(frozen=True, slots=True)
class Limits:
    rounds: int
    minutes: float


@dataclass(frozen=True, slots=True)
class Loop:
    branch: str
    rounds: tuple[Round, ...] = ()
    cycles: tuple[Cycle, ...] = ()
    attempts: tuple[RecordedRun, ...] = ()
    """Those since the last round."""
    minutes: float = 0
    limits: Limits | None = None
    """None when there is no round to count against them."""
    after_clear_round: bool = False
    """Whether a round with nothing red came before, rather than no round at all."""

    @property
    def red(self) -> tuple[str, ...]:
        return self.rounds[-1].red if self.rounds else ()

    @property
    def problem(self) -> str | None:
        """Why the last round failed, whatever its verdicts."""
        return self.rounds[-1].run.problem if self.rounds else None

    @property
    def going(self) -> bool:
        return bool(self.red or self.problem)

    @property
    def rounds_left(self) -> int | None:
        return max(0, self.limits.rounds - len(self.rounds)) if self.limits else None

    @property
    def minutes_left(self) -> float | None:
        return max(0, self.limits.minutes - self.minutes) if self.limits else None

    @property
    def stop(self) -> list[Stop]:
        """The reasons to stop. They go with a report and never change a verdict."""
        reached: dict[Stop, bool] = {
            "cycle": bool(self.cycles),
            "iterations": self.rounds_left == 0,
            "minutes": self.minutes_left == 0,
        }
        return [reason for reason, applies in reached.items() if applies and self.going]


def read_loop(project: Project, *, or_last: bool = False) -> Loop:
    """The current branch's loop.

    With `or_last`, a last round with nothing red gives the loop that it ended, with that round at its end.
    """
    branch = current_branch(project)
    with open_record(project) as record:
        clear = queries.last_clear_round(record, branch)
        runs = queries.runs_from(record, project, branch, clear)
        if or_last and clear and not any(map(_is_round, runs[1:])):
            clear = queries.last_clear_round(record, branch, before=clear)
            runs = queries.runs_from(record, project, branch, clear)
    baseline, runs = (runs[0], runs[1:]) if clear else (None, runs)
    limits = _limits(project) if any(map(_is_round, runs)) else None
    return derive_loop(branch, baseline, runs, limits, project.relative(project.outcomes_dir))


def read_strips(project: Project, slugs: Iterable[str], most: int) -> dict[str, str]:
    """Each promise's marks (see `record.verdict_history`) in the current branch's last `most` rounds, oldest first."""
    with open_record(project) as record:
        rounds = queries.recent_rounds(record, current_branch(project), most)
    return strips([run.verdicts for run in rounds], slugs)


def derive_loop(
    branch: str, baseline: RecordedRun | None, runs: Sequence[RecordedRun], limits: Limits | None, tree: str
) -> Loop:
    """The loop that `runs` make, after `baseline`, the last round with nothing red. `tree` is a path."""
    rounds: list[Round] = []
    attempts: list[RecordedRun] = []
    cycles: dict[str, Cycle] = {}
    history = [baseline.verdicts] if baseline else []
    # A promise stays here while it is deleted or quarantined: only a PASS fixes it.
    unfixed: set[str] = set()
    fixed_in: dict[str, Round] = {}
    for run in runs:
        if not _is_round(run):
            if run.status != "running":
                attempts.append(run)
            continue
        red = run.verdicts.having(RED)
        fixed = tuple(sorted(slug for slug in unfixed if run.verdicts.mark(slug) == PASSED))
        broke = tuple(
            slug
            for slug in red
            if slug not in unfixed and any(verdicts.mark(slug) == PASSED for verdicts in reversed(history))
        )
        touched = any(path.startswith(f"{tree}/") for path in run.changes.files)
        this = Round(len(rounds) + 1, run, fixed, broke, red, touched, tuple(attempts))
        cycles |= {slug: Cycle(slug, fixed_in[slug], this) for slug in broke if slug in fixed_in}
        fixed_in |= dict.fromkeys(fixed, this)
        unfixed.difference_update(fixed)
        unfixed.update(red)
        rounds.append(this)
        history.append(run.verdicts)
        attempts.clear()
    minutes = sum(_seconds_between(first.run, second.run) for first, second in pairwise(rounds)) / 60
    return Loop(
        branch, tuple(rounds), tuple(cycles.values()), tuple(attempts), minutes, limits, baseline is not None
    )


def _is_round(run: RecordedRun) -> bool:
    return run.kind == "round" and run.status == "finished"


def _seconds_between(first: RecordedRun, second: RecordedRun) -> float:
    """From the end of one round to the end of the next. A clock that was set back takes nothing off."""
    pause = second.started - (first.finished or first.started)
    return min(max(0, pause), LONGEST_PAUSE_SECONDS) + max(0, (second.finished or 0) - second.started)


def _limits(project: Project) -> Limits:
    declared = Tree(project, {}).config.loop
    return Limits(declared.max_iterations, declared.max_minutes)
