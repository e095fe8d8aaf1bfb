"""Reading verdicts: what results say about the tests and the application as they are now."""

import os
from collections.abc import Iterable
from dataclasses import replace

from seal.common.scrub import Scrubber
from seal.common.text import some
from seal.engine.credentials.sightings import Sightings
from seal.engine.git.fingerprint import Application, Fingerprint, Scope, take_fingerprint
from seal.engine.git.veils import unveiled
from seal.engine.results.directory import FIRST_RUN, ResultsDirectory, read_stamp, read_start
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import Outcome, Tree
from seal.engine.verdicts import PASSED_FILE, Report, Result, Verdict, verdict_in

UNKNOWN_CHANGE = "(files unknown)"
NO_STAMP = "its `passed` file has no stamp, so no run of Seal's left it"
_MAX_PASSED_BYTES = 64


class Judge:
    """Compares stamps with the tree and the code on disk."""

    def __init__(self, tree: Tree, results: ResultsDirectory, fingerprint: Fingerprint | None = None) -> None:
        self.results = results
        self._tree = tree
        self.digests = Digests(tree)
        self._changes: dict[str, tuple[str, ...]] = {}
        self._fingerprints = {fingerprint.scope: fingerprint} if fingerprint else {}

    def know(self, name: str, application: Application, scrubber: Scrubber) -> None:
        """Take an application's files from the run that saw them, instead of from the results."""
        self._changes[name] = tuple(map(scrubber.text, self._compare(application, elsewhere=False)))

    def read(self, outcome: Outcome) -> Result:
        """The result on disk. After `--confirm` the verdict is the first run's."""
        if not outcome.translated:
            return without_verdict(outcome)
        location = self.results.location(outcome.slug)
        result = self._read_at(outcome, location)
        if not os.path.isdir(location + FIRST_RUN):
            return result
        first = self._read_at(outcome, location + FIRST_RUN)
        return replace(first, confirmed=reproduced(first, result)) if first.verdict.failed else result

    def judge(self, outcome: Outcome, seen: Result | None) -> Result:
        """What a result that was `seen` is worth, with the test and the application as they are now."""
        if seen is None or not outcome.translated:
            return without_verdict(outcome)
        if seen.test != self.digests.of(outcome):
            return without_verdict(outcome, "its test, helpers or runner changed since it ran", seen.location)
        if not (changed := self.changed_since(seen.application or "")):
            return seen
        stale = f"the application changed since it passed: {some(changed)}"
        return replace(seen, changed=changed, reason=stale if seen.verdict is Verdict.PASS else seen.reason)

    def _read_at(self, outcome: Outcome, location: str) -> Result:
        passed = read_start(f"{location}/{PASSED_FILE}", _MAX_PASSED_BYTES + 1)
        said = verdict_in(passed) if passed and len(passed) <= _MAX_PASSED_BYTES else Verdict.NONE
        try:
            stamp = read_stamp(location, outcome.slug, outcome.quarantined)
        except ValueError:
            return without_verdict(outcome, "its stamp is damaged", location)
        if stamp and stamp.verdict is said:
            return self.judge(outcome, stamp)
        if stamp and said is not Verdict.FAIL:
            return without_verdict(outcome, "its `passed` file is not what the run left", location)
        if passed is None:
            return without_verdict(outcome)
        if stamp is None and self.results.are_seals():
            return without_verdict(outcome, NO_STAMP, location)
        reason = "its `passed` file holds neither 1 nor 0" if said is Verdict.NONE else None
        return Result(outcome.slug, said, outcome.quarantined, reason, stamped=False, location=location)

    def changed_since(self, application: str) -> tuple[str, ...]:
        if application not in self._changes:
            if then := self.results.application(application):
                elsewhere = then.home != self.results.home(self._tree.project.root)
                self._changes[application] = self._compare(unveiled(then, self._tree.project.root), elsewhere)
            else:
                is_same = application == self._fingerprint(Scope()).digest
                self._changes[application] = () if is_same else (UNKNOWN_CHANGE,)
        return self._changes[application]

    def _compare(self, then: Application, elsewhere: bool) -> tuple[str, ...]:
        changed = self._fingerprint(then.scope).changed_since(then, elsewhere=elsewhere)
        return tuple(map(Sightings(self._tree.project).text, changed)) if changed else ()

    def _fingerprint(self, scope: Scope) -> Fingerprint:
        if scope not in self._fingerprints:
            other = next(iter(self._fingerprints.values()), None)
            self._fingerprints[scope] = (
                other.within(scope) if other else take_fingerprint(self._tree.project, scope)
            )
        return self._fingerprints[scope]


def read_results(tree: Tree, outcomes: Iterable[Outcome] | None = None) -> Report:
    """The verdict on `outcomes` (the whole suite), from the project's results. It writes nothing."""
    results = ResultsDirectory(tree.project.results_dir)
    run = results.run()
    judge = Judge(tree, results)
    report = Report(
        "reading", [judge.read(o) for o in (tree.outcomes.values() if outcomes is None else outcomes)]
    )
    if run and run.finished is None:
        report.problems.append("The last run has not finished: it was stopped, or is still going.")
    elif run:
        report.problems.extend(run.problems)
    elif any(result.run for result in report.results):
        report.problems.append("The results have lost their run.json, so it is unknown how their run ended.")
    if run and run.kind != "round":
        ran = f"shard {run.shard}" if run.shard else some(run.selection)
        report.notes.append(f"The last run was partial ({ran}); any other verdict is from an earlier one.")
    if unstamped := [result.slug for result in report.results if not result.stamped]:
        report.notes.append(
            f"{len(unstamped)} unstamped result(s), read as they stand: Seal did not see them run "
            f"({some(unstamped)})."
        )
    return report


def reproduced(first: Result, again: Result) -> bool | None:
    """Whether running a failure again gave the same failure. None if the second run does not say."""
    if again.verdict is Verdict.PASS:
        return False
    ran = again.verdict is Verdict.FAIL or (again.run is not None and first.verdict is Verdict.NONE)
    return True if ran else None


def without_verdict(outcome: Outcome, reason: str = "it has not run", location: str | None = None) -> Result:
    if not outcome.translated:
        return Result(outcome.slug, Verdict.UNTRANSLATED, outcome.quarantined)
    return Result(outcome.slug, Verdict.NONE, outcome.quarantined, reason, location=location)
