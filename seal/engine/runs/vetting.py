"""`seal outcomes vet`: finding translations that pass with no application, and so cannot fail."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from seal.common.text import MAX_TEXT_BYTES
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.events import Listener, Notice, OutcomeStarted, RunStarted, Waiting, only
from seal.engine.record.lock import holding
from seal.engine.record.recorder import recording
from seal.engine.record.store import Vetting, open_record
from seal.engine.results.directory import ResultsDirectory, read_start
from seal.engine.results.reading import Judge
from seal.engine.runners.interface import Messages, Visited
from seal.engine.runners.pod.running import STAND_IN_PORT
from seal.engine.runs.environment import Environment, cluster_groups, runner_of
from seal.engine.runs.execution import Destination, execute
from seal.engine.targets.base import BASE_URL
from seal.engine.targets.opening import open_target
from seal.engine.targets.stub_servers import answering_empty, answering_nothing
from seal.engine.tree.model import Outcome, Tree
from seal.engine.verdicts import Verdict


class _WithoutApplication(Environment):
    answers = False
    visited = False

    def run(self, group: str, names: tuple[str, ...]) -> Messages:
        job = self.job(group, names)
        address: contextlib.AbstractContextManager[str]
        if job.config.in_cluster:
            address = contextlib.nullcontext(f"http://127.0.0.1:{STAND_IN_PORT}")
        else:
            address = answering_empty(self._visit) if self.answers else answering_nothing()
        with address as url:
            job = replace(job, variables={**job.variables, BASE_URL: url}, answer_empty=self.answers)
            with contextlib.closing(self.start(job)) as messages:
                for message in messages:
                    if isinstance(message, Visited):
                        self._visit()
                    yield message

    def _visit(self) -> None:
        self.visited = True


def vet(tree: Tree, outcomes: Sequence[Outcome], listener: Listener) -> list[Vetting]:
    """Run each translation against an address that refuses, and those that pass against an empty 200."""
    groups = list(dict.fromkeys(outcome.group for outcome in outcomes))
    judge = Judge(tree, ResultsDirectory(tree.project.results_dir))
    destination = Destination(None, "", "", {outcome.slug: judge.digests.of(outcome) for outcome in outcomes})
    failing = {r.slug for r in map(judge.read, outcomes) if r.verdict is Verdict.FAIL and not r.changed}
    vettings = []
    with (
        holding(tree.project, listener),
        recording(tree.project, RunStarted("experiment", tuple(destination.tests)), listener) as emit,
        open_record(tree.project) as record,
        open_target(tree, cluster_groups(tree, groups), emit, purpose=None, runners_only=True) as target,
    ):
        without_verdicts = only(emit, Notice, OutcomeStarted)
        environment = _WithoutApplication(tree, groups, target)
        environment.prepare()
        emit(Waiting(f"{len(outcomes)} test(s) to run with nothing at {BASE_URL}"))
        first = execute(outcomes, environment, destination, without_verdicts)
        environment.answers = True
        for outcome in outcomes:
            slug, result, against = outcome.slug, first[outcome.slug], "nothing answers"
            if result.verdict is Verdict.PASS:
                # Alone, so that a request to the stub server is known to be this test's.
                environment.visited, against = False, "every answer is an empty 200"
                emit(Waiting(f"{slug} to run against an empty 200", slug))
                result = execute([outcome], environment, destination, without_verdicts)[slug]
            if result.verdict is Verdict.FAIL and slug in failing:
                vetting = Vetting(
                    slug, "unknown", "It fails with the application too. Vet it once it passes."
                )
            elif result.verdict is Verdict.FAIL:
                vetting = Vetting(slug, "can-fail", f"It fails when {against}.")
            elif result.verdict is Verdict.NONE:
                vetting = Vetting(
                    slug,
                    "unknown",
                    f"It gave no verdict when {against}: {(result.reason or '').rstrip('.')}.",
                )
            elif not environment.visited and (other_way := _other_way_in(environment, outcome)):
                vetting = Vetting(
                    slug, "unknown", f"It never asked {BASE_URL} for anything, and {other_way}."
                )
            else:
                vetting = Vetting(slug, "cannot-fail", "It passes when nothing answers, and on an empty 200.")
            record.save_vetting(vetting, destination.tests[slug])
            vettings.append(vetting)
    return vettings


def _other_way_in(environment: Environment, outcome: Outcome) -> str | None:
    """How a test might reach the application although its base URL was taken away."""
    tree = environment.tree
    if not runner_of(tree, outcome.group).in_cluster:
        return "a test on this machine can reach the application in other ways"
    group = tree.groups[outcome.group]
    paths = [outcome.directory / name for name in outcome.files]
    paths += [group.directory / name for name in group.shared_files if name != ENV_NAME]
    source = b"\n".join(read_start(str(path), MAX_TEXT_BYTES) or b"" for path in paths).decode(
        errors="replace"
    )
    hosts = environment.target.service_names
    for key, value in environment.job(outcome.group, ()).variables.items():
        if key in source and ("://" in value or re.split(r"[.:]", value)[0] in hosts):
            return f"it may use the address in {key}"
    for host in map(re.escape, hosts):
        if named := re.search(rf"(?:://|@|-h |nc )({host})\b|\b({host}):\d|[\"']({host})[\"']", source):
            return f"it may reach `{named[named.lastindex or 0]}` by name"
    return None
