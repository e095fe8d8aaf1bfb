"""The suite's verdict out of its shards' results."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.results.directory import FIRST_RUN, RUNNER_LOG, ResultsDirectory, RunFile
from seal.engine.results.overlap import refuse_overlap
from seal.engine.results.reading import NO_STAMP, Judge, without_verdict
from seal.engine.tree.model import Tree
from seal.engine.tree.shards import Shard, parse_shard
from seal.engine.verdicts import Report, Result, Verdict

_NOT_RUN = "no shard was seen to run it"


@dataclass(frozen=True, slots=True)
class _Part:
    name: str
    shard: Shard
    run: RunFile
    judge: Judge


def merge_shards(tree: Tree, directories: Sequence[Path], out: Path | None = None) -> Report:
    """Green only if the shards ran this checkout's code and tests, and between them every translated promise."""
    problems: list[str] = []
    parts = [part for directory in directories if (part := _open(tree, directory, problems))]
    count = Counter(part.shard.count for part in parts).most_common(1)[0][0] if parts else 0
    seen: dict[Shard, _Part] = {}
    results: dict[str, Result] = {}
    for part in parts:
        if part.shard.count != count:
            problems.append(f"{part.name} is foreign: the others are shards of {count}.")
        elif part.shard in seen:
            problems.append(f"{part.name} is doubled: {seen[part.shard].name} is that shard too.")
        else:
            seen[part.shard] = part
            results |= _results_of(tree, part, problems)
    problems += [f"Shard {i}/{count} is missing." for i in range(1, count + 1) if Shard(i, count) not in seen]
    variants = {part.run.variant: part.name for part in parts if part.run.variant}
    if len(variants) > 1:
        each = "; ".join(f"{name} ran with `{variant}`" for variant, name in variants.items())
        problems.append(f"The shards are foreign to each other: {each}.")
    report = Report(
        "merge",
        [results.get(slug) or without_verdict(o, _NOT_RUN) for slug, o in tree.outcomes.items()],
        problems,
    )
    if out:
        _save(tree, out, report, list(seen.values()))
    return report


def _open(tree: Tree, directory: Path, problems: list[str]) -> _Part | None:
    # An artifact may have been made of the results directory, or of the `outcomes` inside it.
    results = ResultsDirectory(directory)
    if (directory / "run.json").exists():
        results = ResultsDirectory(directory, inner=".")
    try:
        run = results.run()
    except SealError as error:
        problems.append(error.message)
        return None
    if run is None:
        why = (
            "is unstamped: it has no outcomes/run.json"
            if directory.is_dir()
            else "is missing: no such directory"
        )
        problems.append(f"{directory} {why}.")
        return None
    if run.kind not in ("shard", "round"):
        problems.append(f"{directory} is foreign: its last run was partial, and no shard.")
        return None
    shard = parse_shard(run.shard, str(directory)) if run.shard else Shard(1, 1)
    return _Part(f"Shard {shard} ({directory})", shard, run, Judge(tree, results))


def _results_of(tree: Tree, part: _Part, problems: list[str]) -> dict[str, Result]:
    share = part.shard.share(tree.outcomes.values())
    if part.run.finished is None:
        problems.append(f"{part.name} did not finish.")
    elif changed := part.judge.changed_since(part.run.application):
        problems.append(f"{part.name} is foreign: it ran other code ({some(changed)}).")
    if part.run.selection != [outcome.slug for outcome in share]:
        problems.append(f"{part.name} is foreign: it ran another outcome tree.")
    problems += [f"{part.name}: {problem}" for problem in part.run.problems]
    results = {}
    for outcome in share:
        result = results[outcome.slug] = part.judge.read(outcome)
        if not result.stamped or result.reason == NO_STAMP or result.run not in (None, part.run.id):
            problems.append(
                f"{part.name} holds an unstamped result, which its run did not give: {outcome.slug}."
            )
            results[outcome.slug] = without_verdict(outcome, _NOT_RUN)
        elif result.run is None and result.location:
            problems.append(f"{part.name} is foreign at {outcome.slug}: {result.reason}.")
    return results


def _save(tree: Tree, out: Path, report: Report, parts: list[_Part]) -> None:
    """One results directory that reads as the merge did, for `report`, `explain` and the dashboard."""
    refuse_overlap(replace(tree.project, results_dir=out))
    merged = ResultsDirectory(out)
    if any(part.judge.results.directory.resolve() == merged.directory.resolve() for part in parts):
        raise SealError("usage", f"--out {out} is one of the shards.", "Give --out a directory of its own.")
    slugs = [result.slug for result in report.results if result.verdict is not Verdict.UNTRANSLATED]
    application = parts[0].run.application if parts else ""
    variant = next((part.run.variant for part in parts if part.run.variant), "")
    run = RunFile(os.urandom(8).hex(), "round", slugs, application, time.time(), variant=variant)
    merged.begin(run)
    located = {result.slug for result in report.results if result.location}
    for part in parts:
        source = part.judge.results
        if files := source.application(part.run.application):
            merged.save_application(part.run.application, files)
        share = [
            outcome.slug for outcome in part.shard.share(tree.outcomes.values()) if outcome.slug in located
        ]
        for name in (slug + ending for slug in share for ending in ("", FIRST_RUN)):
            if os.path.isdir(source.location(name)):
                shutil.copytree(source.location(name), merged.location(name), symlinks=True)
        for group in {slug.partition("/")[0] for slug in share}:
            if (log := source.directory / group / RUNNER_LOG).is_file() and not log.is_symlink():
                merged.save_evidence(group, RUNNER_LOG, log.read_bytes())
    merged.save_run(replace(run, finished=time.time(), problems=report.problems))
