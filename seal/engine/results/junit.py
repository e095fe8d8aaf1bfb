"""JUnit reports as a verdict. Whatever cannot be read to its end is never a pass."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree
from xml.parsers import expat

from junitparser import TestCase

from seal.common.text import one_line, some

MAX_REPORT_BYTES = 64 * 1024 * 1024

_SUITES = ("testsuites", "testsuite")
_RED = ("failure", "error")
# GoogleTest and CTest mark a test that did not run with an attribute, not with <skipped>.
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}
# Results that this reader cannot judge: TRX, NUnit and xUnit.net. Passing over one could hide a failure.
_OTHER_RESULTS = ("TestRun", "test-run", "test-results", "assemblies")

Verdict = Literal["pass", "fail", "no verdict"]


@dataclass(frozen=True, slots=True)
class FailedTest:
    name: str
    message: str


@dataclass(frozen=True, slots=True)
class Reports:
    """What some reports say together. `reason` is one line."""

    verdict: Verdict
    reason: str
    passed: int
    failed: int
    skipped: int
    failures: tuple[FailedTest, ...]


class _Unreadable(Exception):
    """Says what is wrong with a report, to follow its name."""


class _Declared(Exception):
    """Parsing stopped at a DOCTYPE, before any entity in it was read. Holds the root's name."""


def read_reports(paths: Sequence[Path]) -> Reports:
    """One verdict for all of `paths`. XML of another kind, such as coverage, is passed over."""
    counts: Counter[str] = Counter()
    failures: list[FailedTest] = []
    faults, reports = [], 0
    for path in paths:
        try:
            root = _parse(path)
            if root is not None:
                reports += 1
                _tally(root, counts, failures)
        except _Unreadable as fault:
            faults.append(f"{path.name} {fault}")
    verdict: Verdict = "no verdict"
    if failures:
        verdict, reason = "fail", f"{len(failures)} failed: {some([test.name for test in failures])}"
    elif faults:
        reason = some(faults)
    elif not reports:
        others = f" among {some([path.name for path in paths])}" if paths else ""
        reason = f"there is no JUnit report{others}"
    elif not counts["passed"]:
        reason = f"no test ran ({counts['skipped']} skipped)" if counts["skipped"] else "no test ran"
    else:
        skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
        verdict, reason = "pass", f"{counts['passed']} passed{skipped}"
    reason = one_line(reason)
    return Reports(verdict, reason, counts["passed"], len(failures), counts["skipped"], tuple(failures))


def _parse(path: Path) -> ElementTree.Element | None:
    """The report's root, or None for a file that holds no test results."""
    root = None
    try:
        if not path.is_file():
            raise _Unreadable("is not a file")
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise _Unreadable(f"is larger than {MAX_REPORT_BYTES >> 20} MiB")
        root = _elements(path.read_bytes().lstrip())
        kind = root.tag
    except _Declared as declared:
        kind = str(declared)
    except OSError as error:
        raise _Unreadable(f"cannot be read: {error.strerror}") from None
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise _Unreadable(f"is cut short or is not XML ({error})") from None
    if kind in _OTHER_RESULTS:
        raise _Unreadable("holds test results that are not JUnit")
    if root is None and kind in _SUITES:
        raise _Unreadable("has a DOCTYPE, which Seal does not read")
    return root if root is not None and (kind in _SUITES or root.find(".//testcase") is not None) else None


def _elements(xml: bytes) -> ElementTree.Element:
    """Parse without entities, which junitparser's own parsing would expand, and without namespaces."""

    def stop(name: str, *_: object) -> None:
        raise _Declared(name)

    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = stop
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.Parse(xml, True)
    return builder.close()


def _tally(root: ElementTree.Element, counts: Counter[str], failures: list[FailedTest]) -> None:
    before, cut = len(failures), False
    for element in root.iter("testcase"):
        case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
        marks = {element.get("status", "").lower(), element.get("result", "").lower()}
        if case.is_failure or case.is_error or marks & {"fail", "failed"}:
            name = ".".join(filter(None, (case.classname, case.name))) or "a test with no name"
            failures.append(FailedTest(name, next(_messages(element), "")))
        elif case.is_skipped or marks & _NOT_RUN:
            counts["skipped"] += 1
        elif case.name:
            counts["passed"] += 1
        else:
            cut = True
    suites = [element for element in root.iter() if element.tag in _SUITES]
    for suite in suites:
        failures += (FailedTest(suite.get("name") or "the suite", message) for message in _messages(suite))
    if len(failures) == before:
        # A suite may count a failure that none of its cases shows. The innermost such suite names it best.
        for suite in reversed(suites):
            if count := _count(suite, "failures") + _count(suite, "errors"):
                message = f"The report counts {count} failed, and names none."
                failures.append(FailedTest(suite.get("name") or "the suite", message))
                break
    if cut:
        raise _Unreadable("holds a test with no name, as a run that was stopped midway leaves")


def _messages(element: ElementTree.Element) -> Iterator[str]:
    for child in element:
        if child.tag in _RED:
            yield (child.get("message") or child.text or "").strip()


def _count(suite: ElementTree.Element, attribute: str) -> int:
    text = suite.get(attribute, "").strip() or "0"
    if not (text.isdecimal() and len(text) < 12):
        raise _Unreadable(f"gives `{text[:20]}` as its number of {attribute}")
    return int(text)
