"""How a run or a reading ends: its verdicts, why the first failures failed, and any reason to stop."""

from typing import TYPE_CHECKING

from seal.common.errors import SealError
from seal.engine.history.words import Stop
from seal.engine.tree.model import Tree
from seal.engine.verdicts import Report
from seal.headless import output
from seal.headless.verdicts import ReportDocument, explain_red, report_document, show_report

if TYPE_CHECKING:
    from seal.engine.history.loop import Loop


class RunDocument(ReportDocument):
    stop: list[Stop]


def conclude(tree: Tree, report: Report, *, as_json: bool, was_round: bool) -> int:
    """Show `report` and give its exit code."""
    loop = _loop(tree) if was_round and not report.green else None
    if as_json:
        output.emit(
            RunDocument(**report_document(tree, report), stop=loop.stop if loop else []), ok=report.green
        )
    else:
        show_report(tree, report)
        if report.scope != "reading" and not report.green:
            from seal.headless.explanations import preview_failures

            preview_failures(tree, report)
    explain_red(report)
    if loop and loop.stop:
        from seal.wording.loop import reasons_to_stop

        for reason in reasons_to_stop(loop):
            output.complain(f"This loop should stop: {reason}")
    return 0 if report.green else 1


def _loop(tree: Tree) -> "Loop | None":
    """A loop that cannot be read must not cost the report its verdicts."""
    from seal.engine.history.loop import read_loop

    try:
        return read_loop(tree.project)
    except SealError as error:
        output.note(f"Whether this loop should stop is unknown. {error.message}")
        return None
