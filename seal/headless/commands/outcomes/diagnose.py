from typing import Annotated

import typer
from typing_extensions import TypedDict

from seal.engine.explain.diagnosis import DEFAULT_RUNS, Kind
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, Slug, open_outcome


class TrialDocument(TypedDict):
    after: list[str]
    passed: int
    failed: int


class DiagnosisDocument(TypedDict):
    slug: str
    kind: Kind
    polluters: list[str]
    needs: list[str]
    summary: str
    reason: str | None
    from_reset: bool
    trials: list[TrialDocument]
    next_step: str


class Document(TypedDict):
    diagnosis: DiagnosisDocument


def command(
    slug: Slug,
    runs: Annotated[
        int,
        typer.Option(metavar="N", min=2, max=1000, help="Runs that must agree before it is said to hold."),
    ] = DEFAULT_RUNS,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Find out by experiment whether a promise is broken, flaky or order-dependent.

    Each experiment starts from a reset. No verdict and no round changes. It exits 0 on any diagnosis.

    \b
    Examples:
      seal outcomes diagnose api/items/deleting-is-permanent
      seal outcomes diagnose --runs 50 ui/list/an-item-survives-a-reload
    """
    from seal.common.text import some
    from seal.engine.runs.diagnosing import run_diagnosis
    from seal.headless.progress import Progress

    tree, outcome = open_outcome(slug, outcomes_dir)
    with Progress() as progress:
        diagnosed = run_diagnosis(tree, outcome, runs, progress)
    found = diagnosed.diagnosis
    next_step = found.next_step.replace("<slug>", outcome.slug)
    if as_json:
        document = DiagnosisDocument(
            slug=outcome.slug,
            kind=found.kind,
            polluters=found.polluters,
            needs=found.needs,
            summary=found.summary,
            reason=diagnosed.reason,
            from_reset=diagnosed.from_reset,
            trials=[
                TrialDocument(after=list(t.after), passed=t.passed, failed=t.failed) for t in found.trials
            ],
            next_step=next_step,
        )
        return output.emit(Document(diagnosis=document))
    output.say(f"{outcome.slug}: ", (found.kind, "green" if found.kind == "holds" else "red"))
    output.say(found.summary, "\n")
    for trial in found.trials:
        company = f"after {some(trial.after, 1)}" if trial.after else "alone"
        output.say(f"  {trial.passed:>2} passed, {trial.failed:>2} failed  {company}")
    if diagnosed.reason:
        output.say(f"\nLast failure: {diagnosed.reason}")
    if not diagnosed.from_reset:
        output.say("\nNo reset ran, so state that outlives a run may have carried over between experiments.")
    output.say(("\nNext: ", "bold"), next_step)
    return 0
