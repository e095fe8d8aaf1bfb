from pathlib import Path
from typing import Annotated

import typer

from seal.headless.options import AsJson, OutcomesDir, open_tree
from seal.headless.rounds import RunDocument, conclude

Document = RunDocument


def command(
    directories: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Each shard's results directory.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write them as one results directory.")
    ] = None,
    outcomes_dir: OutcomesDir = None,
    as_json: AsJson = False,
) -> int:
    """Give the suite's verdict from the results of its shards.

    Run it in a checkout of the code that the shards ran. A missing, doubled, unstamped or foreign shard fails.

    \b
    Examples:
      seal outcomes merge shards/*
      seal outcomes merge shards/* --out tests-results && seal outcomes report --format html --out report.html
    """
    from seal.engine.runs.merging import merge_shards
    from seal.headless.reports import github

    tree = open_tree(outcomes_dir)
    report = merge_shards(tree, directories, out.absolute() if out else None)
    if not as_json:
        github.publish(tree, report)
    return conclude(tree, report, as_json=as_json, was_round=False)
