from typing import Annotated

import typer

from seal.common.errors import SealError
from seal.common.text import some
from seal.headless import output
from seal.headless.options import AsJson, OutcomesDir, ResultsDir, Slugs
from seal.headless.progress import Progress
from seal.headless.rounds import RunDocument, conclude

Document = RunDocument


def command(
    slugs: Slugs = None,
    everything: Annotated[bool, typer.Option("--all", help="Run the whole suite now: a round.")] = False,
    reset: Annotated[
        bool, typer.Option("--reset", help="Put services back to their baseline first.")
    ] = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Run each failure again, alone and from a reset.")
    ] = False,
    failed: Annotated[
        bool, typer.Option("--failed", help="Run what was red last, or else what is stale.")
    ] = False,
    repeat: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="Run N times; any failure stands.")
    ] = 1,
    watch: Annotated[bool, typer.Option("--watch", help="Run again after each edit, until Ctrl-C.")] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one share of the suite. Default: $SEAL_SHARD.")
    ] = None,
    outcomes_dir: OutcomesDir = None,
    results_dir: ResultsDir = None,
    as_json: AsJson = False,
) -> int:
    """Run promises, or read the suite's verdict. The exit code is that verdict.

    With no slug, --all, --failed or --shard, nothing runs: it reads the results that runs left.

    \b
    Examples:
      seal outcomes run --reset --all --confirm  one round of the fix loop
      seal outcomes run api/items --watch        one epic, again after each edit
      seal outcomes run --failed                 what was red last
      seal outcomes run                          the suite's verdict, read
    """
    from seal.engine.project import find_project

    if everything and (slugs or failed):
        other = "--failed" if failed else "slugs"
        raise SealError("usage", f"--all and {other} cannot be combined.", f"Drop --all, or drop {other}.")
    if shard and (slugs or failed):
        raise SealError("usage", "--shard takes its share of the whole suite.", "Drop the slugs or --failed.")
    if watch and as_json:
        raise SealError("usage", "--watch never ends, and --json prints one object.", "Drop one of them.")
    runs = slugs or everything or failed or shard is not None
    modifiers = {"--reset": reset, "--confirm": confirm, "--repeat": repeat > 1, "--watch": watch}
    if not runs and (flag := next((flag for flag, given in modifiers.items() if given), None)):
        message = f"{flag} needs outcomes to run; with none named, this only reads results."
        raise SealError("usage", message, "Pass --all, or name slugs.")

    project = find_project(outcomes_dir=outcomes_dir, results_dir=results_dir)
    if not runs:
        from seal.engine.runs.reading import read_suite

        with Progress() as progress:
            tree, report, added_round = read_suite(project, progress)
        return conclude(tree, report, as_json=as_json, was_round=added_round)

    from seal.engine.runs.suite import Request, run_suite
    from seal.engine.tree.shards import asked_shard

    share = None if slugs or failed else asked_shard(shard)
    request = Request(slugs or (), failed, share, reset, confirm, repeat)

    def run_once() -> int:
        with Progress() as progress:
            tree, report = run_suite(project, request, progress)
        return conclude(tree, report, as_json=as_json, was_round=report.scope == "round")

    if not watch:
        return run_once()
    from seal.engine.edits.waiting import Edits

    edits = Edits(project)
    while True:
        try:
            run_once()
        except SealError as error:
            if error.kind == "usage":
                raise
            # A failed build is what the next edit is for.
            output.fail(error, as_json=False)
        output.note(("Watching for edits. Ctrl-C ends this.", "dim"))
        output.note((f"\nChanged: {some(edits.wait())}", "bold"))
