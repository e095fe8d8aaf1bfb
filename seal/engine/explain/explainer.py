"""One outcome's result and evidence as a packet that leads to the faulty line."""

import shlex
from functools import cached_property

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.credentials.sightings import Sightings
from seal.engine.explain.evidence import EvidenceFiles
from seal.engine.explain.failure import Failure
from seal.engine.explain.packet import Explanation, Section, clip, fit
from seal.engine.explain.quotes import safely_quoted
from seal.engine.explain.rounds import describe_breaking, loop_behind
from seal.engine.explain.sources import Sources
from seal.engine.history.loop import Loop
from seal.engine.results.directory import FIRST_RUN
from seal.engine.results.reading import read_results
from seal.engine.tree.model import PROMPT, Outcome, Tree
from seal.engine.verdicts import Result, Verdict

_MOST_FILES = 12
_MOST_APPLICATION_LINES = 4
_PROMISE_BYTES = 1200


def explain(tree: Tree, outcome: Outcome) -> Explanation:
    """Explain the outcome's result on disk. It writes nothing."""
    reading = read_results(tree, [outcome])
    return Explainer(tree).explain(outcome, reading.results[0], reading.problems)


class Explainer:
    """Explains any number of results, reading what they share once."""

    def __init__(self, tree: Tree) -> None:
        self._project = tree.project
        self._sources = Sources(tree.project)

    @cached_property
    def loop(self) -> Loop | None:
        return loop_behind(self._project)

    def explain(self, outcome: Outcome, result: Result, problems: list[str] | None = None) -> Explanation:
        """`problems` are those of the run that the result is from."""
        files = EvidenceFiles(result)
        failed = result.verdict.failed and result.location is not None
        failure = Failure(outcome, files, self._sources) if failed else None
        places = sorted(dict.fromkeys(failure.places if failure else ()), key=lambda place: place.role)
        places = [p for n, p in enumerate(places) if n < _MOST_APPLICATION_LINES or p.role == "test"]
        places = safely_quoted(self._project, files, places) if places else []
        reason, _ = self._sources.from_project_root(outcome.group, result.reason or "")
        ours = result.red and files.directory.is_relative_to(self._project.results_dir)
        breaking = describe_breaking(self.loop, outcome.slug) if ours and self.loop else ""
        paths = [files.directory / name for name in files.names[:_MOST_FILES]]
        if failed and (runner_log := Failure.runner_log(files.directory)).is_file():
            paths.append(runner_log)
        evidence = [self._project.relative(path) for path in paths]
        steps = _next_steps(outcome, result)
        sections = [
            Section("verdict", "Verdict", _verdict(outcome, result, reason, problems or [])),
            Section("address", "The address is the likely cause", failure.address if failure else ""),
            Section("places", "Where to look", "\n".join(f"{place}  {place.code}" for place in places)),
            Section("promise", "The promise", self._promise(outcome)),
            *(failure.sections if failure else ()),
            Section("round", "When it broke", breaking),
            Section("evidence", "Evidence", self._listing(evidence, files)),
            Section("next", "Next", "\n".join(f"{command}  # {why}" for command, why in steps)),
        ]
        return Explanation(
            outcome,
            result,
            reason,
            fit(sections),
            tuple(places),
            tuple(evidence),
            files.screenshot,
            steps[0][0],
        )

    def _promise(self, outcome: Outcome) -> str:
        try:
            words = clip(Sightings(self._project).text(outcome.prompt()).strip(), _PROMISE_BYTES)
        except SealError as error:
            words = error.message
        return f"{words}\n({self._project.relative(outcome.directory / PROMPT)})"

    def _listing(self, evidence: list[str], files: EvidenceFiles) -> str:
        directory = f"{self._project.relative(files.directory)}/"
        inside = [path.removeprefix(directory) for path in evidence if path.startswith(directory)]
        rest = len(files.names) - len(inside)
        lines = [directory, f"  {', '.join(inside)}{f' and {rest} more' if rest else ''}"] if inside else []
        lines += [path for path in evidence if not path.startswith(directory)]
        if directory.endswith(f"{FIRST_RUN}/"):
            lines.append(f"The confirming run: {directory.removesuffix(f'{FIRST_RUN}/')}/")
        if "trace.zip" in inside:
            lines.append(f"Open the trace: npx playwright show-trace {shlex.quote(directory + 'trace.zip')}")
        return "\n".join(lines)


def _verdict(outcome: Outcome, result: Result, reason: str, problems: list[str]) -> str:
    lines = [f"{result.label}: {reason}" if reason else result.label]
    if result.verdict is Verdict.UNTRANSLATED:
        lines.append("Nothing tests this promise, so it neither passes nor fails a run.")
    elif result.stale:
        lines.append("That PASS was for other code, and counts for nothing until the test runs again.")
    elif result.verdict is Verdict.PASS and result.stamped:
        lines.append("It passed, with the test and the application as they are now.")
    elif result.verdict is Verdict.NONE and result.red:
        lines.append("It was not seen to hold, which fails a run just as a FAIL does.")
    if result.confirmed:
        lines.append(
            "It failed again when run alone, after any resets: the fault is in the application or test."
        )
    elif result.confirmed is False:
        lines.append(
            "It passed when run again alone, after any resets: the test or the application is flaky, or an"
            " earlier test left state behind. The first verdict stands."
        )
    elif result.verdict is Verdict.FAIL:
        lines.append("It was not run again to confirm it, so a flake is not ruled out.")
    if result.verdict.failed and result.changed:
        lines.append(f"The application has changed since, so lines may have moved: {some(result.changed)}")
    if not result.stamped:
        lines.append("This result is unstamped: Seal did not see it run, nor on which code.")
    if outcome.quarantine:
        lines.append(
            f"In quarantine, it neither fails a run nor counts as passed: {outcome.quarantine[:300]}"
        )
    return "\n".join([*lines, *(f"The run as a whole is red: {problem}" for problem in problems[:3])])


def _next_steps(outcome: Outcome, result: Result) -> list[tuple[str, str]]:
    slug = shlex.quote(outcome.slug)
    if result.verdict is Verdict.UNTRANSLATED:
        return [(f"seal outcomes translate {slug}", "the brief for writing its test")]
    if result.location is None:
        return [(f"seal outcomes run {slug}", "run it")]
    steps = [(f"seal outcomes run {slug}", "run it again")]
    if result.confirmed is False:
        steps.append((f"seal outcomes diagnose {slug}", "tell a flake from leftover state"))
    elif result.verdict is Verdict.FAIL and result.confirmed is None:
        steps.append((f"seal outcomes run {slug} --confirm", "and confirm a failure"))
    return steps
