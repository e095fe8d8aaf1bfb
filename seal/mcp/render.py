"""Reports as a person reads them."""

import shlex
import textwrap
from collections.abc import Mapping

from typer import style

from seal.mcp.report import Report

SHOWN_EVIDENCE = 5
_COLOURS = {"pass": "green", "partial": "yellow", "fail": "red", "inconclusive": "cyan"}


def escaped(text: object, keep: str = "") -> str:
    """Shows control codes as escapes. `printable` would drop them, and hide a fault in a tool's name."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in str(text))


def _indented(text: str, columns: int) -> str:
    return textwrap.indent(escaped(text.rstrip(), keep="\n"), " " * columns)


def quoted(words: str, columns: int = 2) -> list[str]:
    """`words` must be scrubbed already: cutting a secret would hide it from the scrubber."""
    lines = words.strip().splitlines()[:20]
    return [f"{' ' * columns}| {escaped(line[:300])}" for line in lines]


def error(report: Report, quote: str) -> str:
    problem = report["error"]
    lines = [f"{style('error:', fg='red', bold=True)} {escaped(problem['message'])}", *quoted(quote)]
    return "\n".join([*lines, escaped(problem["fix"])] if problem["fix"] else lines)


def run(report: Report, quotes: Mapping[str, str], *, brief: bool = False) -> str:
    """`quotes` holds the server's words by check id. `brief` leaves out what passed, and the advice."""
    lines = [_server(report["server"])]
    width = max((len(check["id"]) for check in report["checks"]), default=0)
    for name, pack in report["packs"].items():
        checks = [check for check in report["checks"] if check["pack"] == name]
        checks = [check for check in checks if not (brief and check["verdict"] == "pass")]
        if pack["status"] == "skipped":
            label = "not covered" if checks else "skipped"
            lines += ["", f"{style(name, bold=True)}: {label}. {escaped(pack['reason'])}"] * bool(
                checks or not brief
            )
            for check in (check for check in checks if check["verdict"] == "fail"):
                lines += _check(check, width, quotes.get(check["id"], ""))
        elif checks:
            lines += ["", style(name, bold=True)]
            for check in checks:
                lines += _check(check, width, quotes.get(check["id"], ""))
    lines += _warnings(report)
    if not (brief and report["grade"]):
        lines += suggestions(report["suggestions"])
    return "\n".join([*lines, "", _verdict(report)])


def _check(check: Report, width: int, quote: str) -> list[str]:
    verdict = style(f"{check['verdict']:<12}", fg=_COLOURS[check["verdict"]])
    faults = [item for item in check["evidence"] if item["level"] != "note"]
    title = f"  {verdict} {check['id']:<{width}}  "
    if not faults:
        return [title + escaped(check["summary"]), *quoted(quote, 6)]
    lines = [title + "critical: " * check["critical"] + escaped(check["summary"])]
    shown = faults[check["verdict"] != "inconclusive" : SHOWN_EVIDENCE]
    lines += [f"{'':{width + 17}}{escaped(item['message'])}" for item in shown]
    return [*lines, *quoted(quote, 6), f"{'':{width + 17}}{style(check['spec'], dim=True)}"]


def _verdict(report: Report) -> str:
    gate, colour = report["gate"], "green" if report["ok"] else "red"
    failed = [f"failed: {', '.join(gate['failed'])}"] * bool(gate["failed"])
    if not report["grade"]:
        if any(item["code"] == "nothing-worked" for item in report["warnings"]):
            return style(f"No grade, since {'; '.join(['no call worked', *failed])}.", fg="red", bold=True)
        return style("; ".join(["Nothing was graded", *failed]) + ".", fg="red", bold=True)
    critical = any(check["critical"] for check in report["checks"])
    cap = f"capped by a {'critical failure' if critical else 'failed check'}"
    notes = [f"score {report['score']:g}", *[cap] * report["capped"], *failed]
    if uncovered := [item["id"] for item in report["notCovered"]]:
        notes.append(f"not covered: {', '.join(uncovered)}")
    outcome = f"{'Meets' if report['ok'] else 'Below'} the gate of {gate['failUnder']} (`fail_under`)."
    if gate["unmet"]:
        outcome = f"Below the gate: it requires {', '.join(gate['unmet'])} to pass."
    return f"{style('Grade ' + report['grade'], fg=colour, bold=True)} ({'; '.join(notes)}). {outcome}"


def doctor(report: Report) -> str:
    lines = [_server(report["server"])]
    if tools := report["tools"]:
        lines += ["", style("Tools", bold=True)]
        width = max(len(escaped(tool["name"])) for tool in tools)
        lines += [f"  {escaped(tool['name']):<{width}}  {escaped(_kind(tool))}" for tool in tools]
    lines += ["", style("Packs", bold=True)]
    for name, pack in report["packs"].items():
        state = (
            f"would not run. {escaped(pack['reason'])}" if pack["reason"] else style("would run", fg="green")
        )
        lines.append(f"  {name:<9}  {state}")
    return "\n".join(lines + (suggestions(report["suggestions"]) or ["", "Suggestions: none."]))


def _kind(tool: Report) -> str:
    access = "read-only" if tool["access"] == "read-only" else "may write"
    traits = [access, *["never called"] * (not tool["callable"])]
    traits += [f"takes a name in `{tool['scopeParameter']}`"] * bool(tool["scopeParameter"])
    traits += [f"takes SQL in `{tool['sqlParameter']}`"] * bool(tool["sqlParameter"])
    return ", ".join(traits)


def _server(server: Report) -> str:
    name = " ".join(escaped(part) for part in (server["name"], server["version"]) if part) or "The server"
    protocol = f", protocol {server['protocol']}" if server["protocol"] else ""
    return f"{style(name, bold=True)} over {server['transport']}{protocol}"


def _warnings(report: Report) -> list[str]:
    lines = [f"{style('warning:', fg='yellow')} {escaped(item['message'])}" for item in report["warnings"]]
    return ["", *lines] if lines else []


def suggestions(items: list[Report]) -> list[str]:
    lines = ["", style("Suggestions", bold=True)] if items else []
    for item in items:
        lines.append(f"  {style(item['id'], fg='cyan')}: {escaped(item['why'])}")
        if item["config"]:
            lines += ["    In seal-mcp.yaml:", _indented(item["config"], 6)]
        if item["flags"]:
            lines.append(f"    As flags: {escaped(shlex.join(item['flags']))}")
        if item["command"]:
            lines.append(f"    Run: {item['command']}")
    return lines
