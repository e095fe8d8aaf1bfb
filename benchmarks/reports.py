"""Reports and reviews of 5,000 promises against 500, a tenth failing, and `explain` on a huge log."""

import tempfile
from pathlib import Path

from harness import SEAL, at_most, begin, command, medians
from promises import commit, write_files, write_project

FEW, MANY = 500, 5000
FAIL_A_TENTH = """#!/bin/sh
shift
for name; do
  case $name in *0) echo "wanted 200, got 500" >&2; echo "not ok - $name" ;; *) echo "ok - $name" ;; esac
done
"""
TRACEBACK = 'Traceback (most recent call last):\n  File "/app/main.py", line 1, in <module>\nKeyError: 7\n'
ACCESS = "2027-01-04 05:00:00 INFO GET /api/items?page=1 200 12 ms\n"


def prepare(root: Path, promises: int) -> list[str]:
    slugs = write_project(root, promises)
    write_files(root, {"outcomes/api/run": FAIL_A_TENTH})
    commit(root)
    command([SEAL, "outcomes", "run", "--all"], root, expect=1)()
    log = ACCESS * 50 + TRACEBACK
    write_files(root, {f"tests-results/outcomes/{slug}/services/api.log": log for slug in slugs[::10]})
    return slugs


def compare(work: str, words: list[str], few: Path, many: Path) -> None:
    ours, baseline = medians(command([SEAL, *words], many), command([SEAL, *words], few), repeats=3)
    at_most(f"{work} over {MANY:,} promises, against {FEW}", ours, baseline, 10)


if __name__ == "__main__":
    begin()
    with tempfile.TemporaryDirectory() as scratch:
        few, many = Path(scratch, "few"), Path(scratch, "many")
        slugs = {few: prepare(few, FEW), many: prepare(many, MANY)}
        for form in ("junit", "markdown", "html"):
            compare(f"a report in `{form}`", ["outcomes", "report", "--format", form], few, many)

        small, huge = slugs[few][0], slugs[few][10]
        write_files(few, {f"tests-results/outcomes/{huge}/services/api.log": ACCESS * 2_000_000 + TRACEBACK})
        ours, baseline = medians(
            *(command([SEAL, "outcomes", "explain", slug], few) for slug in (huge, small))
        )
        at_most("`explain` on a log of over 100 MB, against one of 3 KB", ours, baseline, 2)

        for root in (few, many):
            write_files(root, {f"outcomes/{slug}/test.sh": f"# {slug}\ntrue\n" for slug in slugs[root]})
        compare(
            "reviewing an edit to each test",
            ["outcomes", "review", "--touched", "--format", "markdown"],
            few,
            many,
        )
