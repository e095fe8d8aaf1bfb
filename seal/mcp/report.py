"""The JSON that `run` and `doctor` print. Everything outside `timing` is the same from run to run."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from seal.common.errors import SealError
from seal.mcp import lock
from seal.mcp.errors import Exit, exit_code
from seal.mcp.settings import PACKS, Pack

if TYPE_CHECKING:
    from seal.mcp.checks.base import Check, Finding
    from seal.mcp.grading import Run
    from seal.mcp.packs import Skip
    from seal.mcp.subject import Subject
    from seal.mcp.suggestions import Suggestion

Report = dict[str, Any]
MAX_EVIDENCE = 50


def _head(code: Exit) -> Report:
    return {"schema": 1, "ok": code == Exit.PASSED, "exitCode": int(code)}


def of_error(error: SealError) -> Report:
    lists: Report = {key: [] for key in ("checks", "notCovered", "warnings", "suggestions")}
    problem = {"kind": error.kind, "message": error.message, "fix": error.fix}
    return {**_head(exit_code(error)), "error": problem, "grade": None, "packs": {}, **lists}


def of_doctor(subject: "Subject", plan: "dict[Pack, Skip | None]", suggestions: "list[Suggestion]") -> Report:
    return {
        **_head(Exit.NOTHING_GRADED if all(plan.values()) else Exit.PASSED),
        "server": _server(subject),
        "tools": _tools(subject),
        "packs": {
            pack: {"status": "skipped" if skip else "would-run", "reason": skip.reason if skip else None}
            for pack, skip in plan.items()
        },
        "warnings": _warnings(subject),
        "suggestions": [_suggestion(item) for item in suggestions],
    }


def of_run(run: "Run") -> Report:
    subject, grade = run.subject, run.grade
    findings = sorted(run.findings.items(), key=lambda item: PACKS.index(item[0].pack))
    return {
        **_head(run.exit_code),
        "grade": str(grade) if grade else None,
        "score": grade.score if grade else None,
        "capped": bool(grade and grade.capped),
        "gate": {"failUnder": subject.settings.fail_under, "failed": run.failed, "unmet": run.unmet},
        "server": _server(subject),
        "tools": _tools(subject),
        "packs": {pack: _pack(run, pack) for pack in PACKS},
        "checks": [_check(check, finding) for check, finding in findings],
        "notCovered": [
            {
                "id": check.id,
                "pack": check.pack,
                "reason": finding.summary,
                "suggestion": _suggestion(finding.suggestion),
            }
            for check, finding in findings
            if finding.verdict == "inconclusive" and finding.suggestion
        ],
        "warnings": [*_warnings(subject), *_nothing_worked(run), *_authentication(run)],
        "suggestions": [_suggestion(item) for item in run.suggestions],
        "settings": lock.locked(subject.settings, subject.target.secrets),
        "timing": {"checks": run.seconds},
    }


def _server(subject: "Subject") -> Report:
    return {
        "name": subject.info.get("name"),
        "version": subject.info.get("version"),
        "transport": "http" if subject.target.url else "stdio",
        "protocol": subject.client.version if subject.client.opening.served else None,
    }


def _tools(subject: "Subject") -> list[Report]:
    return [
        {
            "name": name,
            "access": "read-only" if tool.is_read_only else "may-write",
            "callable": subject.may_call(tool),
            "scopeParameter": subject.settings.scope.tools.get(name, tool.scope_parameter),
            "sqlParameter": subject.settings.sql.tools.get(name, tool.sql_parameter),
            "hasProbe": name in subject.settings.probes,
        }
        for name, tool in subject.tools.items()
    ]


def _pack(run: "Run", pack: Pack) -> Report:
    skip = run.plan[pack]
    return {
        "status": "skipped" if skip else "ran",
        "reason": skip.reason if skip else None,
        "notApplicable": [
            {"id": check.id, "reason": reason}
            for check, reason in run.not_applicable.items()
            if check.pack == pack
        ],
    }


def _check(check: "Check", finding: "Finding") -> Report:
    return {
        "id": check.id,
        "pack": check.pack,
        "verdict": finding.verdict,
        "critical": finding.is_critical,
        "summary": finding.summary,
        "evidence": [
            {"code": item.code, "level": item.level, "message": item.message, "tool": item.tool}
            for item in finding.evidence[:MAX_EVIDENCE]
        ],
        "spec": check.spec,
    }


def _suggestion(suggestion: "Suggestion") -> Report:
    return {**asdict(suggestion), "flags": list(suggestion.flags)}


def _nothing_worked(run: "Run") -> list[Report]:
    if run.subject.has_worked or all(run.plan.values()):
        return []
    message = "A grade needs a call that works, and none did. Run `seal mcp init --probes`."
    return [{"code": "nothing-worked", "message": message, "tools": []}]


def _authentication(run: "Run") -> list[Report]:
    verdicts = {check.id: finding.verdict for check, finding in run.findings.items()}
    if all(verdicts.get(name, "inconclusive") != "inconclusive" for name in ("missing-token", "wrong-token")):
        return []
    why = "Its checks could not see enough."
    if skip := run.plan["http"]:
        why = f"The http pack did not run. {skip.reason}"
    elif not run.subject.target.credential_headers:
        why = (
            "No token is configured, and the server answered without one. If it should not, set `identities`."
        )
    return [{"code": "auth-not-tested", "message": f"Authentication was not tested. {why}", "tools": []}]


def _warnings(subject: "Subject") -> list[Report]:
    about = {
        "tools-not-called": (
            "Not called, since they may write and are not in `allow_writes`",
            [name for name, tool in subject.tools.items() if not subject.may_call(tool)],
        ),
        "no-working-call": (
            "Not exercised, since no call worked (see `probes`)",
            [name for name, call in subject.valid_calls.items() if not call.worked],
        ),
    }
    return [
        {"code": code, "message": f"{lead}: {', '.join(names)}.", "tools": names}
        for code, (lead, names) in about.items()
        if names
    ]
