"""The automatic checks of a translation, which a reviewer need not repeat."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from seal.common.errors import Finding, FindingsError, SealError
from seal.common.text import some
from seal.engine.checks import outcome_tree
from seal.engine.git.codeowners import CodeOwners, read_codeowners
from seal.engine.git.placement import place
from seal.engine.record.store import Vetting, open_record
from seal.engine.results.reading import read_results, without_verdict
from seal.engine.review.files import show_file
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import HELPERS, PROMPT, QUARANTINE, Outcome, Tree
from seal.engine.verdicts import Result, Verdict

State = Literal["good", "bad", "open"]


@dataclass(frozen=True, slots=True)
class Point:
    """One check's answer. `topic` is checks, owners, verdict, vet or quarantine."""

    topic: str
    state: State
    text: str


@dataclass(frozen=True, slots=True)
class AutomaticChecks:
    """The facts, and `points`, which put them in words. `owners` is empty if any file has none."""

    owners: tuple[str, ...]
    result: Result
    vetting: Vetting | None
    points: tuple[Point, ...]


class Checker:
    """Asks each question of the whole tree once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._root = f"{tree.project.relative(tree.directory)}/"
        self._results: dict[str, Result] = {}
        self._vettings: dict[str, Vetting | None] = {}

    def of(self, outcome: Outcome, helpers: list[str]) -> AutomaticChecks:
        subjects = (CONFIG_NAME, outcome.group, outcome.slug, *helpers)
        findings = [finding for subject in subjects for finding in self._findings.get(subject, ())]
        own = [f"{outcome.slug}/{file}" for file in (PROMPT, *outcome.files, QUARANTINE)]
        owners, owned = self._owners_of([*own, *helpers])
        if outcome.slug not in self._results:
            # The first review reads only its own result; the second reads all, with one call of git.
            outcomes = list(self._tree.outcomes.values()) if self._results else [outcome]
            self._results = _read_results(self._tree, outcomes)
            self._vettings = _read_vettings(self._tree, outcomes)
        result, vetting = self._results[outcome.slug], self._vettings.get(outcome.slug)
        points = [Point("checks", "bad", f"{f.place}: {f.message} {f.fix}") for f in findings]
        points = points or [Point("checks", "good", "`seal check` finds nothing wrong in its files")]
        points += [owned, _verdict_point(result)]
        if outcome.translated:
            points.append(_vet_point(outcome, vetting))
        if outcome.quarantined:
            reason = show_file(self._tree, f"{outcome.slug}/{QUARANTINE}")
            points.append(Point("quarantine", "bad", " ".join(reason.text.split()) or reason.withheld))
        return AutomaticChecks(owners, result, vetting, tuple(points))

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        """By what they are about: an outcome, a whole group, a helper or the config."""
        found = defaultdict(list)
        for finding in outcome_tree.findings(self._tree):
            parts = finding.path.removeprefix(self._root).split("/")
            if parts[1:2] != [HELPERS]:
                parts = parts[:3] if len(parts) > 2 else parts[:1]
            found["/".join(parts)].append(finding)
        return found

    @cached_property
    def _codeowners(self) -> tuple[CodeOwners, str | None]:
        codeowners = read_codeowners(self._tree.project.root)
        return codeowners, place(codeowners.top, self._tree.directory).prefix

    def _owners_of(self, paths: list[str]) -> tuple[tuple[str, ...], Point]:
        codeowners, prefix = self._codeowners
        if prefix is None:
            return (), Point("owners", "open", "the tree's files are not in this repository")
        ownerships = {prefix + path: codeowners.ownership(prefix + path) for path in paths}
        unowned = [path for path, ownership in ownerships.items() if not ownership.owners]
        unowned = unowned or [
            path for path, _ in codeowners.unowned_additions(prefix + paths[0].rpartition("/")[0])
        ]
        if unowned:
            return (), Point(
                "owners", "bad", f"nobody must approve {some(unowned, 1)}; `seal check` says why"
            )
        owners = tuple(
            dict.fromkeys(owner for ownership in ownerships.values() for owner in ownership.owners)
        )
        return owners, Point("owners", "good", f"{', '.join(owners)}, by {codeowners.path}")


def _read_results(tree: Tree, outcomes: list[Outcome]) -> dict[str, Result]:
    try:
        return {result.slug: result for result in read_results(tree, outcomes).results}
    except SealError as error:
        reason = f"the results cannot be judged: {error.message}"
    return {outcome.slug: without_verdict(outcome, reason) for outcome in outcomes}


def _read_vettings(tree: Tree, outcomes: list[Outcome]) -> dict[str, Vetting | None]:
    digests = Digests(tree)
    with contextlib.suppress(FindingsError), open_record(tree.project) as record:
        return {outcome.slug: record.vetting(outcome.slug, digests.of(outcome)) for outcome in outcomes}
    return {}


def _verdict_point(result: Result) -> Point:
    state: State = (
        "good" if result.held and result.stamped else "bad" if result.verdict is Verdict.FAIL else "open"
    )
    reason = result.reason if result.stamped else "unstamped: Seal did not see it run"
    return Point("verdict", state, f"{result.label}: {' '.join(reason.split())}" if reason else result.label)


def _vet_point(outcome: Outcome, vetting: Vetting | None) -> Point:
    if vetting is None:
        return Point("vet", "open", f"this version is not vetted: `seal outcomes vet {outcome.slug}`")
    return Point("vet", *vetting.summary)
