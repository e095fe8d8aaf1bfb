"""How a run or a reading ends: its verdicts, why the first failures failed, and any reason to stop."""

from seal.engine.tree.model import Tree
from seal.engine.verdicts import Report
from seal.headless import output
from seal.headless.verdicts import ReportDocument, explain_red, report_document, show_report


class RunDocument(ReportDocument):
    pass


def conclude(tree: Tree, report: Report, *, as_json: bool, was_round: bool) -> int:
    """Show `report` and give its exit code."""
    if as_json:
        output.emit(report_document(tree, report), ok=report.green)
    else:
        show_report(tree, report)
    explain_red(report)
    return 0 if report.green else 1
