"""The Checks screen: the findings of `seal check`, found again whenever a file changes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from seal.common.errors import Finding
from seal.engine.project import Project
from seal.engine.results.directory import read_start
from seal.tui import code, look
from seal.tui.look import MUTED, fit, plain, prose
from seal.tui.operations import Cannot
from seal.tui.screens.view import Key, View
from seal.tui.widgets.page import Hanging, Line, Page, labelled, paragraphs, section
from seal.tui.widgets.pane import Drawing
from seal.tui.widgets.rows import Rows

_LINES_AROUND = 3
_STATES = {"passed": "good", "failed": "bad", "untried": "off"}


class ChecksView(View):
    NAME = "checks"

    def build(self) -> None:
        self._findings: dict[str, Finding] | None = None
        self._trouble = ""
        self.rules = Drawing(self._draw_rules, id="rules")
        self.rules.border_title = "seal check"
        self.rows = Rows("Findings", self._draw, id="findings")
        self.detail = Page("Finding", id="finding")

    def compose(self) -> ComposeResult:
        yield from (self.rules, self.rows, self.detail)

    def update(self) -> None:
        from seal.engine.checks.rules import check_project

        self.load("findings", self.board.edition, partial(check_project, self.board.tree.project), self._take)
        self._show_list()

    def keys(self) -> Sequence[Key]:
        return [("e", "open the line"), "n", "p", "/", "+"] if self.rows.keys else []

    def place(self) -> tuple[Path, int | None]:
        if (finding := self._selected()) is None:
            raise Cannot("There is no finding to open.")
        return self.board.tree.project.root / finding.path, finding.line

    def show_selection(self) -> None:
        lines: list[Line] = []
        if finding := self._selected():
            self.detail.entitle(finding.place, finding.code)
            lines = [
                *paragraphs(finding.message),
                Text(),
                labelled("fix", prose(finding.fix), "bold green", 5),
            ]
            lines += section(finding.path, _excerpt(self.board.tree.project, finding))
        self.detail.show(lines, finding)

    def show_trouble(self, text: str) -> None:
        self._findings, self._trouble = None, text
        self._show_list()

    def _take(self, findings: list[Finding]) -> None:
        self._findings, self._trouble = {repr(finding): finding for finding in findings}, ""
        self._show_list()

    def _show_list(self) -> None:
        found = (self._findings or {}).items()
        keys = [key for key, f in found if self.matches(f.rule, f.code, f.place, f.message)]
        empty = self._trouble or ("Checking…" if self._findings is None else "No findings.")
        self.rows.show(keys, self.or_no_match(empty))
        self.rows.entitle(self.titled("Findings"))
        self.detail.display = bool(keys)
        self.rules.redraw()
        self.show_selection()
        self.seal.redraw()

    def _selected(self) -> Finding | None:
        return (self._findings or {}).get(self.rows.selected or "")

    def _draw(self, key: str, width: int) -> Text:
        finding = (self._findings or {})[key]
        return fit(
            Text.assemble(("✗ ", "red"), plain(finding.place, "bold"), "  ", prose(finding.message)), width
        )

    def _draw_rules(self, width: int, height: int) -> list[Text]:
        from seal.engine.checks.rules import rule_states

        lines = []
        for each in rule_states(self.board.tree.project, list((self._findings or {}).values())):
            state, words = _STATES[each.state], each.words or "passed"
            if self._findings is None:
                state, words = "off", "not checked"
            style = "red" if state == "bad" else MUTED
            lines.append(Text(" ") + look.fact(state, f"{each.rule:14}") + plain(words, style))
        return lines


def _excerpt(project: Project, finding: Finding) -> list[Line]:
    """The lines around a finding. A `.env` is never shown."""
    from seal.engine.credentials.sightings import Sightings
    from seal.engine.git.snapshots import holds_secrets
    from seal.engine.review.files import as_text

    path = project.root / finding.path
    if not finding.line or path.is_symlink() or holds_secrets(finding.path):
        return []
    text = as_text(Sightings(project).data(read_start(str(path), 1 << 18) or b""))[0]
    lines = code.source(finding.path, text) if text else []
    for number, line in enumerate(lines, 1):
        if number == finding.line and isinstance(line, Hanging):
            line.lead.stylize("bold reverse red")
    return lines[max(0, finding.line - 1 - _LINES_AROUND) : finding.line + _LINES_AROUND]
