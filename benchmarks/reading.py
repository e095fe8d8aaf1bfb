"""The commands that only read: on the example, and on 5,000 promises."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import EMPTY_TYPER, SEAL, at_most, begin, command, medians, row
from promises import commit, write_project

EXAMPLE = Path(__file__).parent.parent / "examples" / "todo"
PROMISES = 5000
MOST_MEGABYTES = 150

READ_AND_HASH = """
import hashlib, os
for top in ("outcomes", "tests-results"):
    for parent, _, names in os.walk(top):
        for name in names:
            with open(os.path.join(parent, name), "rb") as file:
                hashlib.sha256(file.read()).digest()
"""


def on_the_example(root: Path) -> None:
    shutil.copytree(
        EXAMPLE, root, ignore=shutil.ignore_patterns(".workspace", "tests-results", "node_modules")
    )
    commit(root)
    service = min(root.glob("services/*/.env")).parent
    works = {
        "seal outcomes": command([SEAL, "outcomes"], root),
        "seal outcomes loop": command([SEAL, "outcomes", "loop"], root),
        "seal outcomes touched": command([SEAL, "outcomes", "touched"], root),
        "seal run -- true": command([SEAL, "run", "--", "true"], service),
    }
    baseline, *taken = medians(command(EMPTY_TYPER), *works.values())
    for name, seconds in zip(works, taken, strict=True):
        at_most(f"`{name}` on the example, against an empty Typer command", seconds, baseline, 1.5)


def on_many_promises(one: Path, many: Path) -> None:
    write_project(one, 1)
    write_project(many, PROMISES)
    listing, reading = [SEAL, "outcomes"], [SEAL, "outcomes", "run"]
    for root in (one, many):
        command([*reading, "--all"], root)()

    ours, baseline = medians(command(listing, many), command(listing, one))
    at_most(f"listing {PROMISES:,} promises, against listing one", ours, baseline, 4)
    ours, baseline = medians(command(reading, many), command([sys.executable, "-c", READ_AND_HASH], many))
    at_most("reading their verdicts, against a bare script that reads and hashes them", ours, baseline, 2)
    for name, words in (("listing", listing), ("reading", reading)):
        ours, baseline = peak_megabytes(words, many), peak_megabytes(words, one)
        work, target = f"memory of {name} them, against one", f"under {MOST_MEGABYTES} MB"
        row(
            work,
            f"{ours:.0f} MB",
            f"{baseline:.0f} MB",
            f"{ours / baseline:.2f}x",
            target,
            ours < MOST_MEGABYTES,
        )


def peak_megabytes(words: list[str], cwd: Path) -> float:
    with subprocess.Popen(words, cwd=cwd, stdout=subprocess.DEVNULL) as child:
        peak = os.wait4(child.pid, 0)[2].ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    begin()
    with tempfile.TemporaryDirectory() as scratch:
        if EXAMPLE.is_dir():
            on_the_example(Path(scratch, "example"))
        on_many_promises(Path(scratch, "one"), Path(scratch, "many"))
