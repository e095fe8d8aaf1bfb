from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from seal.common.errors import SealError
from seal.engine.project import Project
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, ResultsDir
from seal.headless.verdicts import ReportDocument, report_document


class Format(StrEnum):
    JUNIT = "junit"
    MARKDOWN = "markdown"
    HTML = "html"


_RENDERERS = {Format.JUNIT: "junit", Format.MARKDOWN: "summary", Format.HTML: "page"}


class Document(ReportDocument):
    green: bool
    format: Format
    out: str | None
    report: str | None


def command(
    form: Annotated[Format, typer.Option("--format", help="What to write.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this file instead of stdout.")
    ] = None,
    outcomes_dir: OutcomesDir = None,
    results_dir: ResultsDir = None,
    as_json: AsJson = False,
) -> int:
    """Write the suite's verdict as JUnit XML, Markdown or one HTML file.

    It reads the results that runs left, and adds no round. It exits 0 once the report is written, whatever
    the verdict: `seal outcomes run` gives that.

    \b
    Examples:
      seal outcomes report --format html --out report.html
      seal outcomes report --format junit --out junit.xml
      seal outcomes report --format markdown --results-dir ~/Downloads/tests-results
    """
    from seal.engine.explain.evidence import require_results
    from seal.engine.project import find_project
    from seal.engine.results.overlap import refuse_overlap
    from seal.engine.results.reading import read_results
    from seal.engine.tree.model import read_tree
    from seal.headless.reports.contents import Contents

    project = find_project(outcomes_dir=outcomes_dir, results_dir=results_dir)
    refuse_overlap(project)
    if results_dir:
        require_results(project)
    if out:
        _refuse_to_overwrite(project, out)
    tree = read_tree(project)
    report = read_results(tree)
    contents = Contents(tree, report)
    text: str = import_module(f"seal.headless.reports.{_RENDERERS[form]}").render(contents)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(f"{text}\n", "utf-8")
        output.note(f"Wrote {out}. {contents.title}.")
    if as_json:
        written, content = (str(out), None) if out else (None, text)
        verdicts = report_document(tree, report)
        return output.emit(Document(**verdicts, green=report.green, format=form, out=written, report=content))
    if not out:
        if form is not Format.MARKDOWN:
            # These declare UTF-8, and stdout has whatever encoding the locale gives it.
            text = text.encode("ascii", "xmlcharrefreplace").decode()
        output.say(text)
    return 0


def _refuse_to_overwrite(project: Project, out: Path) -> None:
    from seal.engine.results.directory import ResultsDirectory

    kept = {
        "the outcome tree": project.outcomes_dir,
        "the results": ResultsDirectory(project.results_dir).directory,
    }
    for what, directory in kept.items():
        if out.resolve().is_relative_to(directory.resolve()):
            message = f"--out names {out}, which is inside {what} that the report is about."
            raise SealError("usage", message, f"Give --out a file outside {project.relative(directory)}/.")
    if out.is_dir():
        raise SealError("usage", f"--out names the directory {out}.", "Give --out a file.")
