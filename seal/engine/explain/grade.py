"""The report that `seal mcp` leaves as an `mcp` outcome's evidence."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seal.engine.results.directory import read_start

MAX_REPORT_BYTES = 4 * 1024 * 1024
_MOST_EVIDENCE = 3


def describe_grade(path: Path) -> str:
    """The grade, and each check that lost points. Nothing for a `report.json` of another kind."""
    try:
        return "\n".join(_lines(json.loads(read_start(str(path), MAX_REPORT_BYTES) or b"")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""


def _lines(report: dict[str, Any]) -> Iterator[str]:
    if report["grade"]:
        cause = "critical failure" if any(check["critical"] for check in report["checks"]) else "failed check"
        capped = f", capped by a {cause}" if report["capped"] else ""
        needed = f"; it must reach {report['gate']['failUnder']}" if report["gate"]["failUnder"] else ""
        yield f"Grade {report['grade']} (score {report['score']}{capped}){needed}."
    elif error := report.get("error"):
        yield f"The server was not graded: {error['message']}\n{error['fix']}"
    else:
        yield "Nothing could be graded."
    lost = [check for check in report["checks"] if check["verdict"] in ("fail", "partial")]
    for check in sorted(lost, key=lambda check: (not check["critical"], check["verdict"])):
        yield f"{check['verdict']} {check['id']}{' (critical)' * check['critical']}: {check['summary']}"
        for item in check["evidence"][:_MOST_EVIDENCE]:
            yield f"  {item['tool']}: {item['message']}" if item["tool"] else f"  {item['message']}"
        if rest := check["evidence"][_MOST_EVIDENCE:]:
            yield f"  and {len(rest)} more"
    for gap in report["notCovered"]:
        yield f"not covered {gap['id']}: {gap['reason']}"
    for warning in report["warnings"]:
        yield f"warning: {warning['message']}"
