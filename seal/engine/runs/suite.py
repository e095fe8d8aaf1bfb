"""A run of the suite, or of part of it, whose verdicts are kept."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.common.text import some
from seal.engine import events
from seal.engine.edits.interference import EditWatcher
from seal.engine.events import Listener, Waiting
from seal.engine.git.fingerprint import Application, Fingerprint, scope_of, take_fingerprint
from seal.engine.git.veils import unveiled, veiled
from seal.engine.project import Project
from seal.engine.record.lock import holding
from seal.engine.record.recorder import recording
from seal.engine.results.directory import FIRST_RUN, ResultsDirectory, RunFile
from seal.engine.results.overlap import refuse_overlap
from seal.engine.results.reading import Judge, read_results, reproduced, without_verdict
from seal.engine.runs.environment import Environment, open_environment
from seal.engine.runs.execution import Destination, execute
from seal.engine.tree.digest import Digests
from seal.engine.tree.model import PROMPT, Outcome, Tree, read_tree
from seal.engine.tree.selection import select_outcomes
from seal.engine.tree.shards import Shard
from seal.engine.verdicts import Report, Result, RunKind, Verdict


@dataclass(frozen=True, slots=True)
class Request:
    """What to run. With no `names`, `failed` or `shard`, it is the whole suite: a round."""

    names: Sequence[str] = ()
    failed: bool = False
    shard: Shard | None = None
    reset: bool = False
    confirm: bool = False
    repeat: int = 1

    @property
    def kind(self) -> RunKind:
        return "shard" if self.shard else "partial" if self.names or self.failed else "round"

    def select(self, tree: Tree) -> list[Outcome]:
        outcomes = select_outcomes(tree, self.names) if self.names else list(tree.outcomes.values())
        if self.failed:
            outcomes = [tree.outcomes[result.slug] for result in _to_run_again(read_results(tree, outcomes))]
        return self.shard.share(outcomes) if self.shard else outcomes


def _to_run_again(last: Report) -> list[Result]:
    """What was red; with nothing red, whatever else keeps the suite from green."""
    red = [result for result in last.results if result.red]
    return red or [result for result in last.results if result.fails_the_run or last.problems]


def run_suite(project: Project, request: Request, listener: Listener) -> tuple[Tree, Report]:
    """Run what `request` asks for against the project's session, if it has one."""
    refuse_overlap(project)
    with holding(project, listener), contextlib.ExitStack() as stack:
        tree = read_tree(project)
        selected = request.select(tree)
        if request.failed and not selected:
            return tree, Report("partial", [], notes=["Nothing was red, so nothing ran."])
        run = stack.enter_context(_recorded(tree, request, selected, listener))
        if not run.outcomes and (request.reset or request.confirm) and not (request.failed or request.shard):
            message = "There is nothing to run, so nothing to reset or confirm: no test is translated yet."
            raise SealError("usage", message, "Translate a promise first: `seal outcomes translate <slug>`.")
        with open_environment(run.tree, run.groups, run.emit, resets=request.reset) as environment:
            return run.tree, run.perform(environment)


@contextlib.contextmanager
def begin_run(project: Project, request: Request, listener: Listener) -> Iterator["SuiteRun"]:
    """Hold the project and open a run in its record."""
    with holding(project, listener):
        tree = read_tree(project)
        with _recorded(tree, request, request.select(tree), listener) as run:
            yield run


@contextlib.contextmanager
def _recorded(
    tree: Tree, request: Request, selected: list[Outcome], listener: Listener
) -> Iterator["SuiteRun"]:
    slugs = tuple(outcome.slug for outcome in selected if outcome.translated)
    with recording(tree.project, events.RunStarted(request.kind, slugs), listener) as emit:
        yield SuiteRun(tree, request, selected, emit)


def refuse_partial_checkout(project: Project, fingerprint: Fingerprint) -> None:
    """git shows no change for what a sparse checkout leaves out, so no code owner would hear of it."""
    tree = f"{project.relative(project.outcomes_dir)}/"
    absent = sorted(path for path in map(os.fsdecode, fingerprint.listing.left_out) if path.startswith(tree))
    if absent:
        message = f"git holds {some(absent)}, which this checkout leaves out, so the suite is not whole."
        raise SealError("environment", message, f"Check it out: `git sparse-checkout add {tree}`.")


class SuiteRun:
    def __init__(self, tree: Tree, request: Request, selected: list[Outcome], emit: Listener) -> None:
        self.tree = tree
        self.emit = emit
        self.outcomes = [outcome for outcome in selected if outcome.translated]
        self.groups = list(dict.fromkeys(outcome.group for outcome in self.outcomes))
        self._request = request
        self._selected = selected
        self._results = ResultsDirectory(tree.project.results_dir)
        # Taken before any runner is built: a test edited after this can only lose its verdict.
        digests = Digests(tree)
        self._tests = {outcome.slug: digests.of(outcome) for outcome in self.outcomes}
        # A second run of a promise gives it no new verdict.
        self._quietly = events.only(emit, Waiting, events.ResetFinished, events.Notice)

    def clear(self, application: str = "", variant: str = "") -> RunFile:
        """Clear the results of what is about to run."""
        shard = str(self._request.shard) if self._request.shard else None
        identity, kind = os.urandom(8).hex(), self._request.kind
        run = RunFile(identity, kind, list(self._tests), application, time.time(), shard, variant=variant)
        self._results.begin(run)
        return run

    def perform(self, environment: Environment) -> Report:
        """Run the tests in a prepared `environment`."""
        request, results, project = self._request, self._results, self.tree.project
        if request.reset and self.outcomes:
            environment.reset()
        before = take_fingerprint(project, scope_of(project, environment.target.sources))
        if request.kind != "partial":
            refuse_partial_checkout(project, before)
        scrubber, known_at_first = environment.scrubber, environment.scrubber.secrets
        self.emit(events.TestingStarted(before, scrubber))
        name, written = self._name_application(before)
        run = self.clear(name, environment.target.variant)
        application = before.application(written, results.home(project.root))
        results.save_application(name, veiled(application, scrubber))
        destination = Destination(results, run.id, name, self._tests)

        with contextlib.closing(EditWatcher(before, self.tree, self.outcomes)) as watcher:
            seen = execute(self.outcomes, environment, destination, self.emit)
            problems = environment.disturbances()
            notes = self._repeat(seen, environment, destination, problems)
            if request.confirm:
                self._confirm(seen, environment, destination)
            edits = watcher.check()
        if edits.written or scrubber.secrets != known_at_first:
            application = before.application(written | edits.written, application.home)
            results.save_application(name, veiled(application, scrubber))
        problems += map(scrubber.text, edits.problems())

        judged = self._judge(seen, name, application, edits.after, scrubber)
        report = Report(request.kind, judged, problems, notes + watcher.notes + self._misplaced_promises())
        results.save_run(replace(run, finished=time.time(), problems=problems))
        self.emit(events.RunFinished(report, None if edits.edited else name, edits.after))
        return report

    def _misplaced_promises(self) -> list[str]:
        groups = self.tree.groups.values() if self._request.kind == "round" else ()
        shared = (f"{group.name}/{path}" for group in groups for path in group.shared_files)
        lost = [path for path in shared if path.endswith(f"/{PROMPT}")]
        return [f"{some(lost)} is in no <group>/<epic>/<outcome>/, so it did not run."] if lost else []

    def _name_application(self, now: Fingerprint) -> tuple[str, frozenset[bytes]]:
        """The last run's name for the application if nothing that counts has changed, else a new one.

        A part of the suite also takes over which files the other tests wrote.
        """
        try:
            last = self._results.run()
        except SealError:
            last = None
        then = self._results.application(last.application) if last else None
        then = then and unveiled(then, now.project.root)
        if last and then and then.scope.sources == now.scope.sources and not now.changed_since(then):
            return last.application, frozenset() if self._request.kind == "round" else then.written
        return now.digest, frozenset()

    def _repeat(
        self, seen: dict[str, Result], environment: Environment, destination: Destination, problems: list[str]
    ) -> list[str]:
        """Run everything again, `repeat` times in all. Each promise keeps its first failure."""
        times = self._request.repeat
        passes = {slug: int(result.verdict is Verdict.PASS) for slug, result in seen.items()}
        for turn in range(2, times + 1):
            self.emit(Waiting(f"repeat {turn} of {times}"))
            if self._request.reset:
                environment.reset()
            failed = frozenset(slug for slug, result in seen.items() if result.verdict.failed)
            for slug, result in execute(
                self.outcomes, environment, replace(destination, keep=failed), self._quietly
            ).items():
                passes[slug] += result.verdict is Verdict.PASS
                if slug not in failed:
                    seen[slug] = result
            problems += [problem for problem in environment.disturbances() if problem not in problems]
        return [f"{slug} passed {count} of {times} times." for slug, count in passes.items() if times > 1]

    def _confirm(self, seen: dict[str, Result], environment: Environment, destination: Destination) -> None:
        for outcome in self.outcomes:
            slug, first = outcome.slug, seen[outcome.slug]
            if not first.red:
                continue
            self.emit(Waiting(f"{slug} to run again, alone, to confirm its failure", slug))
            environment.reset()
            self._results.set_aside(slug)
            again = execute([outcome], environment, destination, self._quietly)[slug]
            location = self._results.location(slug) + FIRST_RUN
            seen[slug] = replace(first, confirmed=reproduced(first, again), location=location)
            self.emit(events.VerdictReached(seen[slug]))

    def _judge(
        self,
        seen: dict[str, Result],
        name: str,
        application: Application,
        after: Fingerprint,
        scrubber: Scrubber,
    ) -> list[Result]:
        """Compare what this run saw, never the results directory, with the current files."""
        tree = read_tree(self.tree.project)
        judge = Judge(tree, self._results, after)
        judge.know(name, application, scrubber)
        results = []
        for began in self._selected:
            slug, now, was = began.slug, tree.outcomes.get(began.slug), seen.get(began.slug)
            if began.translated and not (now and now.translated):
                result = Result(slug, Verdict.NONE, reason="its test was removed while the run was going")
            else:
                result = judge.judge(now or began, was)
            if was and was.verdict is Verdict.PASS and result.test is None:
                # Or putting the test back as it was would bring back a pass that another test gave.
                self._results.save_verdict(replace(was, verdict=Verdict.NONE, reason=result.reason))
            # A quarantine that came during the run is not one that a code owner has seen.
            quarantined = began.quarantined and bool(now and now.quarantined)
            results.append(replace(result, quarantined=quarantined, confirmed=was.confirmed if was else None))
        if self._request.kind == "round":
            results += [
                without_verdict(o) for slug, o in tree.outcomes.items() if slug not in self.tree.outcomes
            ]
        return results
