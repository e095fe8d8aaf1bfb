"""The cost of remembering: the fingerprint, a full record, and a long run of rounds."""

import statistics
import tempfile
import time
from pathlib import Path

from harness import SEAL, at_most, begin, command, medians
from promises import commit, write_files, write_project

from seal.engine.git.fingerprint import take_fingerprint
from seal.engine.project import find_project
from seal.engine.record.retention import KEPT, TRIM_EVERY
from seal.engine.record.store import open_record
from seal.engine.runs.suite import Request, run_suite
from seal.engine.verdicts import Result, Verdict

FILES = 50_000
PROMISES = 2000


def fingerprint(root: Path) -> None:
    write_files(
        root, {f"src/area-{n // 1000}/part-{n // 10}/file_{n}.py": f"N = {n}\n" for n in range(FILES)}
    )
    write_project(root, 1)
    # Git reads files again for as long as they are as new as its index.
    time.sleep(1.1)
    write_files(root, {"app/other.py": ""})
    commit(root)
    write_files(root, {"app/main.py": "print('edited')\n", "app/new.py": "print('untracked')\n"})
    project = find_project(start=root)
    ours, baseline = medians(lambda: take_fingerprint(project).digest, command(["git", "status"], root))
    at_most(f"the fingerprint of {FILES:,} files, against `git status`", ours, baseline, 1.5)


def fill_record(root: Path, rounds: int, partial_runs: int) -> str:
    """Record one long loop in which twenty promises are red at a time, and give the slug of one."""
    slugs = write_project(root, PROMISES)
    with open_record(find_project(start=root), create=True) as record:
        for n in range(rounds):
            results = [
                Result(
                    slug, Verdict.FAIL if n <= place < n + 20 else Verdict.PASS, seconds=0.1, test="0" * 32
                )
                for place, slug in enumerate(slugs)
            ]
            runs = [("partial", results[:1])] * (n < partial_runs) + [("round", results)]
            for kind, verdicts in runs:
                run = record.start_run(kind, "main", tuple(result.slug for result in verdicts))
                record.save_verdicts(run, verdicts)
                record.end_run(run, "finished")
    return slugs[0]


def full_record(full: Path, short: Path) -> None:
    slug = fill_record(full, KEPT, KEPT)
    fill_record(short, 10, 0)
    # Both loops are past the backstop, so `loop` exits 1.
    for words, status in ((["loop"], 1), (["history", slug], 0)):
        ours, baseline = medians(
            *(command([SEAL, "outcomes", *words], root, status) for root in (full, short))
        )
        at_most(
            f"`{words[0]}` on a full record of {PROMISES:,} promises, against ten rounds", ours, baseline, 2
        )


def soak(root: Path) -> None:
    """Means, so that the runs that trim the record count."""
    write_project(root, 20)
    project, taken = find_project(start=root), []
    for n in range(2 * KEPT):
        write_files(root, {"app/main.py": f"print({n})\n"})
        started = time.perf_counter()
        run_suite(project, Request(), lambda event: None)
        taken.append(time.perf_counter() - started)
    window = 2 * TRIM_EVERY
    last, first = statistics.mean(taken[-window:]), statistics.mean(taken[1 : window + 1])
    at_most(f"a round after {2 * KEPT - window} others, against the first {window}", last, first, 1.25)


if __name__ == "__main__":
    begin()
    with tempfile.TemporaryDirectory() as scratch:
        fingerprint(Path(scratch, "large"))
        full_record(Path(scratch, "full"), Path(scratch, "short"))
        soak(Path(scratch, "soak"))
