"""The report as JUnit XML: a suite for each group, and a test case for each promise."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seal.common.text import printable
from seal.engine.verdicts import Verdict
from seal.headless.explanations import as_text
from seal.headless.reports.contents import Contents, Entry

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF))


def render(contents: Contents) -> str:
    cases: dict[str, list[Element]] = defaultdict(list)
    # JUnit has no verdict on a whole run, so what makes one red must be a case that is.
    for number, problem in enumerate(contents.report.problems, 1):
        case = Element("testcase", classname="seal", name=f"the run as a whole ({number})")
        SubElement(case, "error", type="run", message=problem).text = problem
        cases["(the run)"].append(case)
    for entry in contents.entries:
        cases[entry.result.slug.partition("/")[0]].append(_case(contents, entry))
    root = Element("testsuites", name="seal")
    for name, members in cases.items():
        suite = SubElement(root, "testsuite", name=name)
        suite.extend(members)
        _count(suite)
    _count(root)
    indent(root)
    xml = _serialised(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}'


def _serialised(root: Element) -> str:
    """Each value is cleaned alone: an escape sequence that spanned two would take markup with it."""
    for element in root.iter():
        element.text = element.text and printable(element.text)
        element.attrib = {key: printable(value) for key, value in element.attrib.items()}
    return tostring(root, "unicode").translate(_NOT_IN_XML)


def _case(contents: Contents, entry: Entry) -> Element:
    result, explanation = entry.result, entry.explanation
    classname = result.slug.rpartition("/")[0].replace("/", ".")
    # CI systems follow a test from run to run by its name, and a slug outlasts a headline.
    case = Element("testcase", classname=classname, name=result.slug, time=f"{result.seconds or 0:.3f}")
    if not result.held:
        tag = "failure" if result.verdict is Verdict.FAIL else "error"
        message = f"{entry.label}: {entry.reason}" if entry.reason else entry.label
        verdict = SubElement(
            case, tag if result.fails_the_run else "skipped", type=entry.label, message=message
        )
        verdict.text = as_text(explanation.sections) if explanation else message
    said = [entry.headline, *([] if result.stamped else [entry.label])]
    if explanation and explanation.screenshot:
        said.append(f"[[ATTACHMENT|{contents.tree.project.relative(explanation.screenshot)}]]")
    SubElement(case, "system-out").text = "\n".join(said)
    return case


def _count(suite: Element) -> None:
    cases = list(suite.iter("testcase"))
    suite.set("tests", str(len(cases)))
    for attribute, tag in _COUNTED.items():
        suite.set(attribute, str(sum(1 for _ in suite.iter(tag))))
    suite.set("time", f"{sum(float(case.get('time', 0)) for case in cases):.3f}")
