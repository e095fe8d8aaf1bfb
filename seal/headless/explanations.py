"""An explanation, as text and as JSON."""

from collections.abc import Iterable
from typing import Literal

from typing_extensions import TypedDict

from seal.engine.explain.packet import Explanation, Section, SectionKind, clip
from seal.engine.tree.model import Tree
from seal.engine.verdicts import Report
from seal.headless import output
from seal.headless.verdicts import VerdictDocument, style_of, verdict_document

_MOST_PREVIEWS = 3
_PREVIEW_LINES = 7
_PREVIEW_BYTES = 800


class SectionDocument(TypedDict):
    kind: SectionKind
    title: str
    body: str


class PlaceDocument(TypedDict):
    role: Literal["application", "test"]
    path: str
    line: int
    code: str


class ExplanationDocument(TypedDict):
    outcomes: list[VerdictDocument]
    places: list[PlaceDocument]
    sections: list[SectionDocument]
    command: str


def explanation_document(tree: Tree, explanation: Explanation) -> ExplanationDocument:
    verdict = verdict_document(tree, explanation.result)
    verdict["evidence"] = list(explanation.evidence)
    return ExplanationDocument(
        outcomes=[verdict],
        places=[
            PlaceDocument(role=p.role, path=p.path, line=p.line, code=p.code) for p in explanation.places
        ],
        sections=[SectionDocument(kind=s.kind, title=s.title, body=s.body) for s in explanation.sections],
        command=explanation.command,
    )


def show_explanation(explanation: Explanation) -> None:
    output.say((explanation.outcome.slug, style_of(explanation.result)))
    for section in explanation.sections:
        output.say("\n", (section.title, "bold"), "\n", _indented(section.body.split("\n")))


def as_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(section.title + "\n" + _indented(section.body.split("\n")) for section in sections)


def preview_failures(tree: Tree, report: Report) -> None:
    """Print on stderr the start of the packet for the first few failures that left evidence."""
    failures = [r for r in report.results if r.red and r.location and r.slug in tree.outcomes]
    if not failures:
        return
    from seal.engine.explain.explainer import Explainer

    explainer = Explainer(tree)
    for result in failures[:_MOST_PREVIEWS]:
        explanation = explainer.explain(tree.outcomes[result.slug], result)
        verdict, *rest = explanation.sections
        output.note("\n", (result.slug, "red"), "\n", _indented(verdict.body.split("\n")[:1]))
        shown = explanation.causes[:2]
        for section in shown or [section for section in rest if section.kind == "failure"][:1]:
            lines = clip(section.body, _PREVIEW_BYTES, _PREVIEW_LINES).split("\n")
            output.note("  ", (section.title, "bold"), "\n", _indented(lines, "    "))
        output.note((f"  The rest: seal outcomes explain {result.slug}", "dim"))
    if rest_count := len(failures[_MOST_PREVIEWS:]):
        output.note(f"\n`seal outcomes explain <slug>` explains the other {rest_count}.")


def _indented(lines: Iterable[str], by: str = "  ") -> str:
    return "\n".join(by + line if line else "" for line in lines)
