"""The promises as rows of a tree: which are in view, in what order, and how each looks."""

from collections import defaultdict
from collections.abc import Callable

from rich.text import Text

from seal.engine.dashboard.board import STRIP_ROUNDS, Board
from seal.engine.verdicts import Report
from seal.tui import look
from seal.tui.look import MUTED, apart, fit, plain
from seal.wording.units import duration

_ROOM_FOR_DURATION = 56


class PromiseTree:
    def __init__(self) -> None:
        self.folded: set[str] = set()
        self.red_first = False
        self._under: dict[str, list[str]] = {}
        self._rounds = 0

    def under(self, branch: str) -> list[str]:
        """The promises of a group or an epic that the filter leaves."""
        return self._under.get(branch, [])

    def arrange(self, board: Board, matches: Callable[..., bool] | None) -> list[str]:
        """The rows' keys: a group, `group/epic`, or a slug."""
        self._board = board
        outcomes = board.tree.outcomes
        slugs = list(outcomes)
        if matches:
            slugs = [s for s in slugs if matches(s, outcomes[s].headline, look.promise_state(board, s)[1])]
        if self.red_first:
            slugs.sort(key=board.severity)
        groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for slug in slugs:
            groups[slug.partition("/")[0]][slug.rpartition("/")[0]].append(slug)
        keys, self._under = [], {}
        folded = set() if matches else self.folded
        for group, epics in groups.items():
            self._under |= {**epics, group: [slug for members in epics.values() for slug in members]}
            keys.append(group)
            for epic, members in epics.items() if group not in folded else ():
                keys += [epic] if epic in folded else [epic, *members]
        self._rounds = min(STRIP_ROUNDS, len(next(iter(board.strips.values()), "")))
        return keys

    def draw(self, key: str, width: int) -> Text:
        return self._branch(key, width) if key in self._under else self._promise(key, width)

    def _branch(self, key: str, width: int) -> Text:
        board, depth = self._board, key.count("/")
        arrow = "▸" if key in self.folded else "▾"
        name = plain(key.rpartition("/")[2], "bold" if depth else f"bold {look.ACCENT}")
        known = [board.results[s] for s in self._under[key] if s in board.results and s not in board.awaited]
        tally = Report("reading", known).tally()
        counts = [
            plain(f"{glyph}{tally[s]}", style) for s, (glyph, style) in look.TALLIES.items() if s in tally
        ]
        shown = look.joined(counts, " ") if key in self.folded or not depth else Text()
        return fit(Text.assemble(" " * depth, (f"{arrow} ", MUTED), name, "  ", shown), width)

    def _promise(self, slug: str, width: int) -> Text:
        board = self._board
        outcome, result = (
            board.tree.outcomes[slug],
            None if slug in board.awaited else board.results.get(slug),
        )
        glyph, label, style = look.promise_state(board, slug)
        quiet = result is None or result.stale or not outcome.translated
        name = plain(outcome.headline or slug.rpartition("/")[2], MUTED if quiet else "")
        right = Text.assemble(("flaky ", "yellow") if slug in board.flaky else "", (label, style))
        if width >= _ROOM_FOR_DURATION:
            right.append(f" {duration(result.seconds if result else None):>6}", MUTED)
        if rounds := min(self._rounds, max(4, (width - 50) // 3)):
            right += Text(" ") + look.strip(board.strips.get(slug, "")[-rounds:].rjust(rounds))
        return apart(Text.assemble("   ", (glyph, style), " ", name), right, width)
