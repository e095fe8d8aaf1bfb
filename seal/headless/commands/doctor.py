from typing import TYPE_CHECKING, Literal

from typing_extensions import TypedDict

from seal.headless import output
from seal.headless.commands.check import FindingDocument, finding_document, show_findings
from seal.headless.options import AsJson, CredentialsEnv, Owner
from seal.headless.suggestions import SuggestionDocument, show_suggestions, suggestion_document

if TYPE_CHECKING:
    from seal.engine.setup.doctor import Examination
    from seal.engine.setup.machine import Probe

_STYLES = {"ok": "green", "note": "yellow", "problem": "red", "skipped": "dim"}


class ProbeDocument(TypedDict):
    name: str
    status: Literal["ok", "note", "problem", "skipped"]
    detail: str


class GroupDocument(TypedDict):
    name: str
    runner_type: str | None
    promises: int
    translated: int
    would_run: bool
    why_not: str | None


class Document(TypedDict):
    root: str
    probes: list[ProbeDocument]
    checks: list[ProbeDocument]
    findings: list[FindingDocument]
    groups: list[GroupDocument]
    suggestions: list[SuggestionDocument]


def command(credentials_env: CredentialsEnv = None, owner: Owner = None, as_json: AsJson = False) -> int:
    """Say whether the gate would run here, and what to change.

    It looks at the tools, Docker, the cluster, the session, the providers, the five checks and each group.
    It changes nothing, runs no Tiltfile and resolves no secret. It exits 1 if something would stop the gate.

    \b
    Examples:
      seal doctor
      seal doctor --json --owner @acme/qa
    """
    from seal.engine.setup.doctor import examine
    from seal.engine.tree.editing import project_to_write_in

    found = examine(project_to_write_in(), credentials_env, owner)
    if as_json:
        output.emit(_document(found), ok=not found.problems)
    else:
        _show(found)
    if found.problems:
        output.complain(f"The gate would not run. Put right: {', '.join(found.problems)}.")
    return 1 if found.problems else 0


def _document(found: "Examination") -> Document:
    def probes(some: "list[Probe]") -> list[ProbeDocument]:
        return [ProbeDocument(name=probe.name, status=probe.status, detail=probe.detail) for probe in some]

    groups = [
        GroupDocument(
            name=group.name,
            runner_type=group.runner_type,
            promises=group.promises,
            translated=group.translated,
            would_run=not group.why_not,
            why_not=group.why_not,
        )
        for group in found.groups
    ]
    return Document(
        root=str(found.project.root),
        probes=probes(found.probes),
        checks=probes(found.checks),
        findings=[finding_document(finding) for finding in found.findings],
        groups=groups,
        suggestions=[suggestion_document(suggestion) for suggestion in found.suggestions],
    )


def _show(found: "Examination") -> None:
    width = max(len(each.name) for each in (*found.probes, *found.checks))

    def row(name: str, status: str, detail: str) -> None:
        output.say("  ", (f"{status:<9}", _STYLES[status]), f"{name:<{width}}  {detail}".rstrip())

    for title, probes in (("Set-up", found.probes), ("\nChecks", found.checks)):
        if probes:
            output.say((title, "bold"))
        for probe in probes:
            row(probe.name, probe.status, probe.detail)
    if found.findings:
        output.say()
        show_findings(found.findings)
    if found.groups:
        output.say("" if found.findings else "\n", ("Groups", "bold"))
    for group in found.groups:
        status = "ok" if not group.why_not else "problem" if group.translated else "note"
        runs = f"would run {group.translated} of {group.promises} promise(s) with `{group.runner_type}`"
        row(group.name, status, f"would not run: {group.why_not}" if group.why_not else runs)
    show_suggestions("Suggestions, in order", found.suggestions)
