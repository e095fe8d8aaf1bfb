"""What the dashboard shows of a suite. Results give the verdicts; the record, the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from seal.common.errors import SealError
from seal.engine.history.loop import Loop, read_loop, read_strips
from seal.engine.history.quarantines import Quarantine, read_quarantines
from seal.engine.history.timeline import read_unsteady
from seal.engine.project import Project
from seal.engine.record.queries import RecordedRun, current_branch
from seal.engine.results.overlap import refuse_overlap
from seal.engine.results.reading import read_results
from seal.engine.tree.model import Tree, read_tree
from seal.engine.verdicts import Report, Result, State, Verdict

STRIP_ROUNDS = 20
UNREADABLE = (SealError, OSError, UnicodeError)
"""What files can cause, down to a directory whose name is no UTF-8. Anything else is a bug."""

Standing = Literal["reading", "running", "green", "red", "stale", "not run", "no tests", "unknown"]


@dataclass(frozen=True)
class Board:
    tree: Tree
    report: Report | None = None
    """None until the results have been read, and when they cannot be."""
    trouble: str | None = None
    """Why they cannot be."""
    gap: str | None = None
    """Why earlier runs are left out."""
    run: RecordedRun | None = None
    """The run that is going, or else the last one."""
    reached: frozenset[str] = frozenset()
    """The promises to which a run that is going has given a verdict."""
    strips: Mapping[str, str] = field(default_factory=dict)
    loop: Loop = field(default_factory=lambda: Loop(""))
    flaky: frozenset[str] = frozenset()
    quarantines: tuple[Quarantine, ...] = ()
    edition: int = 0
    """Goes up each time that the files are read again."""

    @cached_property
    def results(self) -> dict[str, Result]:
        return {result.slug: result for result in self.report.results} if self.report else {}

    @property
    def going(self) -> RecordedRun | None:
        return self.run if self.run and self.run.status == "running" else None

    @cached_property
    def awaited(self) -> frozenset[str]:
        """The promises whose verdict on disk is about to be replaced."""
        run = self.going
        if run is None or run.kind == "experiment":
            return frozenset()
        translated = (slug for slug, outcome in self.tree.outcomes.items() if outcome.translated)
        return frozenset(translated if run.kind == "round" else run.selection) - self.reached

    @cached_property
    def tally(self) -> dict[State, int]:
        return Report("reading", [r for slug, r in self.results.items() if slug not in self.awaited]).tally()

    @cached_property
    def standing(self) -> Standing:
        """`green` only if `seal outcomes run` would exit 0 now, and some promise was seen to hold."""
        if self.going and self.going.kind != "experiment":
            return "running"
        if self.report is None:
            return "unknown" if self.trouble else "reading"
        results = self.report.results
        if self.report.green:
            return "green" if self.report.shows_green else "no tests"
        if self.report.problems:
            return "red"
        if not any(result.location for result in results):
            return "not run"
        return "red" if any(result.red for result in results) else "stale"

    def fails(self, slug: str) -> bool:
        result = self.results.get(slug)
        return result is not None and slug not in self.awaited and result.fails_the_run

    def severity(self, slug: str) -> int:
        """Lower for what needs attention sooner."""
        result = self.results.get(slug)
        if result is None or slug in self.awaited:
            return 3
        if result.red:
            return 0 if result.verdict is Verdict.FAIL else 1
        return 2 if result.fails_the_run else 4 if result.held else 3


def read_board(project: Project) -> Board:
    """The promises and their verdicts."""
    tree = Tree(project, {})
    try:
        tree = read_tree(project)
        refuse_overlap(project)
        return Board(tree, read_results(tree))
    except UNREADABLE as error:
        return Board(tree, trouble=sentence(error))


def with_history(board: Board) -> Board:
    tree, project = board.tree, board.tree.project
    try:
        board = replace(
            board,
            strips=read_strips(project, tree.outcomes, STRIP_ROUNDS),
            flaky=frozenset(history.slug for history in read_unsteady(project) if history.flaky),
            quarantines=tuple(read_quarantines(tree)),
        )
        return replace(board, loop=read_loop(project, or_last=True))
    except UNREADABLE as error:
        return replace(board, gap=sentence(error), loop=Loop(current_branch(project)))


def sentence(error: Exception) -> str:
    """An error's cause and fix, to be shown in the place of what could not be read."""
    return f"{error.message} {error.fix}" if isinstance(error, SealError) else f"{error}."
