"""The Quarantine screen: each reason, its age, and how the test has done since."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from seal.common.text import count
from seal.engine.history.quarantines import Quarantine
from seal.engine.record.verdict_history import mark_of
from seal.engine.tree.model import QUARANTINE
from seal.tui import look
from seal.tui.details import first_lines
from seal.tui.look import MUTED, apart, plain, prose
from seal.tui.screens.view import Key, View
from seal.tui.widgets.page import Line, Page, labelled, paragraphs, section
from seal.tui.widgets.rows import Rows
from seal.wording.history import advice_on, age_of
from seal.wording.units import ago, moment

_NONE = "Nothing is in quarantine. `Q` on a promise keeps an unreliable test from failing runs."
_RUNS_SHOWN = 15


class QuarantineView(View):
    NAME = "quarantine"

    def build(self) -> None:
        self._quarantines: dict[str, Quarantine] = {}
        self.rows = Rows("Quarantine", self._draw, id="quarantines")
        self.detail = Page("Evidence", id="evidence")

    def compose(self) -> ComposeResult:
        yield from (self.rows, self.detail)

    def update(self) -> None:
        self._quarantines = {q.slug: q for q in self.board.quarantines if self.matches(q.slug, q.reason)}
        self.rows.show(list(self._quarantines), self.or_no_match(self.board.gap or _NONE))
        self.rows.entitle(self.titled("Quarantine"))
        self.detail.display = bool(self._quarantines)
        self.show_selection()

    def keys(self) -> Sequence[Key]:
        return [("Q", "lift"), "r", "d", "l", ("e", "edit reason"), "/", "+"] if self.rows.keys else []

    def place(self) -> tuple[Path, int | None]:
        return self.outcome().directory / QUARANTINE, None

    def show_selection(self) -> None:
        slug = self.rows.selected
        self.detail.entitle(slug or "Evidence")
        self.detail.show(self._evidence(self._quarantines[slug]) if slug else [], slug)

    def _draw(self, slug: str, width: int) -> Text:
        quarantine = self._quarantines[slug]
        finding = plain(f"passed {quarantine.passed}/{len(quarantine.runs)}")
        if quarantine.ready_to_lift:
            finding = look.fact("good", "ready to lift")
        elif quarantine.always_fails:
            finding = look.fact("bad", "always fails")
        age = plain(ago(quarantine.since).removesuffix(" ago").replace("just now", "new").rjust(4), MUTED)
        right = look.joined([finding, look.strip(_marks(quarantine)[-8:].rjust(8)), age], " ")
        return apart(plain("◇ ", "magenta") + plain(slug), right, width)

    def _evidence(self, quarantine: Quarantine) -> list[Line]:
        runs = quarantine.runs
        since = f"passed {quarantine.passed} of {count(len(runs), 'run')}" if runs else "it has not run"
        advice = prose(*advice_on(quarantine, "`Q` lifts it."))
        history: list[Line] = []
        for seen in reversed(runs[-_RUNS_SHOWN:]):
            verdict = look.fact("bad" if seen.result.verdict.failed else "good", seen.result.verdict)
            lead = f"{moment(seen.started)[5:]}  {seen.kind:8}"
            history.append(labelled(lead, verdict + plain(f"  {seen.result.reason or ''}", MUTED)))
        return [
            *first_lines(self.board, quarantine.slug),
            Text(),
            labelled("age", plain(age_of(quarantine)), width=7),
            labelled("since", plain(since), width=7),
            labelled("", advice, width=7),
            *section("Reason", paragraphs(quarantine.reason)),
            *section("Runs since, newest first", history),
        ]


def _marks(quarantine: Quarantine) -> str:
    return "".join(mark_of(seen.result.verdict, False, seen.result.confirmed) for seen in quarantine.runs)
