"""What the evidence of one failure says: the assertion, the services' tracebacks and the page's errors."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from seal.engine.cluster.tracebacks import Frame, Traceback, error_lines, find_tracebacks
from seal.engine.explain.address import describe_address
from seal.engine.explain.evidence import EDGE_BYTES, EvidenceFiles, last_lines, read_ends
from seal.engine.explain.grade import describe_grade
from seal.engine.explain.packet import Place, Section, clip
from seal.engine.explain.page import PageErrors
from seal.engine.explain.sources import Sources
from seal.engine.results.directory import RUNNER_LOG
from seal.engine.tilt.layout import LAYOUT_FILE
from seal.engine.tree.model import Outcome

_MOST_SERVICES = 5
_MOST_LOGS_READ = 30
_MOST_TRACEBACKS = 2
_MOST_PLACES = 2
_MOST_OTHER_FILES = 3
_LAST_LINES = 8
_FAILURE_BYTES = 6000
_FRAMEWORK_LOG = re.compile(r"(?s)((?:FAILED|NO VERDICT) .*?)\n\nOutput:(?:\n|$)(.*)")
_PAGE_SNAPSHOT = re.compile(r"(?s)```yaml\n(.*?)\n```")
_PROGRESS = re.compile(r"(?m)^(?:RUN|LOAD) .*\n?")


class Failure:
    """Reads one outcome's evidence into `sections`, and the lines that they name into `places`."""

    def __init__(self, outcome: Outcome, files: EvidenceFiles, sources: Sources) -> None:
        self._outcome, self._files, self._sources = outcome, files, sources
        self.places: list[Place] = []
        log = files.text("log.txt")
        framework = _FRAMEWORK_LOG.fullmatch(log)
        output = _PROGRESS.sub("", framework[2]) if framework else ""
        self._layout = sources.layout(files.own_text(LAYOUT_FILE))
        names = [name for name in files.names if name.startswith("services/")][:_MOST_LOGS_READ]
        logs = {Path(name).stem: files.text(name) for name in names}
        loud, quiet = self._services(logs)
        page = PageErrors(output, _LAST_LINES)
        self._locate(
            page.tracebacks()[:_MOST_TRACEBACKS],
            lambda frame: sources.in_page(self._layout, frame, mapped=page.is_mapped(frame)),
        )
        self.address = describe_address(files, self._layout, [log, *logs.values()])
        snapshot = None if self.places else _PAGE_SNAPSHOT.search(files.text("error-context.md"))
        self.sections = [
            *([self._assertion(framework[1])] if framework else self._runner_words(log)),
            *loud,
            Section("page", "Errors in the page", page.text),
            Section("cluster", "Restarts and warning events", files.text("cluster-events.txt")),
            Section("output", "What the page showed", clip(snapshot[1], 1200) if snapshot else ""),
            *quiet,
            Section("output", "What the test printed", last_lines(page.rest, _LAST_LINES)),
        ]

    def _assertion(self, text: str) -> Section:
        text, places = self._sources.from_project_root(self._outcome.group, clip(text, _FAILURE_BYTES))
        self.places += list(dict.fromkeys(places))[:_MOST_PLACES]
        return Section("failure", "What failed", re.sub(r"\n\s*\n", "\n\n", text))

    def _runner_words(self, log: str) -> list[Section]:
        """Other runners' output has no fixed format or place."""
        files = self._files
        grade = describe_grade(files.directory / "report.json") if "report.json" in files.names else ""
        said = [Section("failure", "What failed", grade)] if grade else self._failed_cases()
        others = [
            name
            for name in files.names
            if not name.startswith("services/")
            and name not in ("cluster-events.txt", "junit.xml", "report.json" if grade else "")
        ]
        texts = ((name, log if name == "log.txt" else files.text(name)) for name in others[:_MOST_LOGS_READ])
        for name, text in texts:
            if text.strip() and len(said) < _MOST_OTHER_FILES:
                self._locate(find_tracebacks(text)[-1:], self._sources.on_this_machine)
                said.append(Section("output" if said else "failure", f"The runner's {name}", text))
        whole = "" if said else read_ends(self.runner_log(files.directory))
        title = f"The end of the group's {RUNNER_LOG}, which all of its outcomes share"
        return said or [Section("failure", title, last_lines(whole, 2 * _LAST_LINES))]

    @staticmethod
    def runner_log(location: Path) -> Path:
        return location.parent.parent / RUNNER_LOG

    def _failed_cases(self) -> list[Section]:
        path = self._files.directory / "junit.xml"
        if "junit.xml" not in self._files.names or path.stat().st_size > 2 * EDGE_BYTES:
            return []
        from seal.engine.results.junit import read_reports

        text = "\n\n".join(f"FAILED {test.name}\n{test.message}" for test in read_reports([path]).failures)
        return [self._assertion(text)] if text else []

    def _services(self, logs: dict[str, str]) -> tuple[list[Section], list[Section]]:
        """The services that logged a traceback or an error, and those that logged something else."""
        crashed, complained, quiet = [], [], []
        for service, log in logs.items():
            if tracebacks := list(dict.fromkeys(reversed(find_tracebacks(log)))):
                shown = tracebacks[:_MOST_TRACEBACKS]
                self._locate(shown, partial(self._sources.in_service, self._layout, service))
                count = f" (the last {len(shown)} of {len(tracebacks)})" if tracebacks != shown else ""
                text = "\n\n".join(traceback.text for traceback in reversed(shown))
                crashed.append(Section("service", f"Traceback from {service}{count}", text))
            elif errors := error_lines(log):
                text = "\n".join(errors[-_LAST_LINES:])
                complained.append(Section("service", f"Errors that {service} logged", text))
            elif log.strip():
                text = last_lines(log, _LAST_LINES)
                quiet.append(Section("output", f"The last lines that {service} logged", text))
        loud = [*crashed, *complained][:_MOST_SERVICES]
        return loud, quiet[: _MOST_SERVICES - len(loud)]

    def _locate(self, tracebacks: Sequence[Traceback], find: Callable[[Frame], Place | None]) -> None:
        for traceback in tracebacks:
            found = filter(None, map(find, dict.fromkeys(traceback.frames)))
            self.places += islice(found, _MOST_PLACES)
