from typing_extensions import TypedDict

from seal.common.errors import Finding, Rule
from seal.headless import output
from seal.headless.options import AsJson, CredentialsEnv, K8sDir, OutcomesDir

_STYLES = {"passed": "green", "failed": "red", "untried": "dim"}


class FindingDocument(TypedDict):
    rule: Rule
    code: str
    message: str
    path: str
    line: int | None
    fix: str


class Document(TypedDict):
    findings: list[FindingDocument]


def command(
    credentials_env: CredentialsEnv = None,
    k8s_dir: K8sDir = None,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Check what the gate rests on, without a cluster and without resolving a secret.

    The five rules are readiness, credentials, pod-env, outcome-tree and codeowners. Every finding is
    reported at once, with its fix. `seal ci` runs the same checks first.

    \b
    Examples:
      seal check
      seal check --credentials_env prod --k8s-dir deploy
      seal check --json
    """
    from seal.engine.checks.rules import check_project, rule_states
    from seal.engine.project import find_project

    project = find_project(outcomes_dir=outcomes_dir, k8s_dir=k8s_dir)
    overlays = True if k8s_dir else None
    findings = check_project(project, credentials_env, overlays=overlays)
    if findings:
        show_findings(findings)
    if as_json:
        return output.emit(Document(findings=[finding_document(each) for each in findings]), ok=not findings)
    for each in rule_states(project, findings, overlays=overlays):
        output.say(f"{each.rule:<14}", (each.words or "ok", _STYLES[each.state]))
    return 1 if findings else 0


def finding_document(finding: Finding) -> FindingDocument:
    return FindingDocument(
        rule=finding.rule,
        code=finding.code,
        message=finding.message,
        path=finding.path,
        line=finding.line,
        fix=finding.fix,
    )


def show_findings(findings: list[Finding]) -> None:
    """Findings are why a command fails, so they go to stderr. A run of them with one fix says it once."""
    for finding, following in zip(findings, [*findings[1:], None], strict=True):
        message = finding.message.replace("\n", "\n    ")
        output.note((f"{finding.place}: ", "bold"), message, (f" [{finding.rule}: {finding.code}]", "dim"))
        if not following or following.fix != finding.fix:
            output.note(("  fix: ", "cyan"), finding.fix, "\n")
