"""Timing a piece of work beside its baseline, in one run, and printing the pair as a table row."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import seal

SEAL = str(Path(sys.executable).with_name("seal"))
EMPTY_TYPER = [
    sys.executable,
    "-c",
    "import typer\ndef main(name: str = '') -> None: ...\ntyper.run(main)",
]

Work = Callable[[], object]


def begin() -> None:
    """Compile Seal as an installer would, and print the table's head."""
    compileall.compile_dir(Path(seal.__file__).parent, quiet=1)
    os.environ["PATH"] = f"{Path(SEAL).parent}{os.pathsep}{os.environ['PATH']}"
    print("| work | Seal | baseline | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |")


def command(words: Sequence[str], cwd: Path | None = None, expect: int = 0) -> Work:
    """Work that runs a command, which must end with the status `expect`."""

    def run() -> None:
        done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode != expect:
            raise SystemExit(f"{' '.join(words)} exited {done.returncode}:\n{done.stdout}{done.stderr}")

    return run


def medians(*works: Work, repeats: int = 11) -> list[float]:
    """The median seconds of each work. They take turns, after one turn to warm up, so drift hits all alike."""
    taken: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, seconds in zip(works, taken, strict=True):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
    return [statistics.median(seconds[1:]) for seconds in taken]


def row(work: str, ours: str, baseline: str, ratio: str, target: str, met: bool) -> None:
    print(f"| {work} | {ours} | {baseline} | {ratio} | {target} | {'yes' if met else 'NO'} |", flush=True)


def at_most(work: str, ours: float, baseline: float, times: float) -> None:
    ratio = ours / baseline
    row(work, ms(ours), ms(baseline), f"{ratio:.2f}x", f"at most {times:g}x", ratio <= times)


def faster(work: str, ours: float, baseline: float, times: float) -> None:
    ratio = baseline / ours
    row(work, ms(ours), ms(baseline), f"{ratio:.1f}x faster", f"{times:g}x faster", ratio >= times)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"
