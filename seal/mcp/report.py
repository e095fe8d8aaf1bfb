"""The JSON that `run` and `doctor` print. Everything outside `timing` is the same from run to run."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from seal.common.errors import SealError
from seal.mcp import lock
from seal.mcp.errors import Exit, exit_code
from seal.mcp.settings import PACKS, Pack

if TYPE_CHECKING:
    from seal.mcp.checks.base import Check, CheckResult
    from seal.mcp.grading import Grading
    from seal.mcp.packs import Skip
    from seal.mcp.server import Server
    from seal.mcp.suggestions import Suggestion

Report = dict[str, Any]
MAX_EVIDENCE = 50


def _head(code: Exit) -> Report:
    return {"schema": 1, "ok": code == Exit.PASSED, "exitCode": int(code)}


def of_error(error: SealError) -> Report:
    lists: Report = {key: [] for key in ("checks", "notCovered", "warnings", "suggestions")}
    problem = {"kind": error.kind, "message": error.message, "fix": error.fix}
    return {**_head(exit_code(error)), "error": problem, "grade": None, "packs": {}, **lists}


def of_doctor(server: "Server", plan: "dict[Pack, Skip | None]", suggestions: "list[Suggestion]") -> Report:
    return {
        **_head(Exit.NOTHING_GRADED if all(plan.values()) else Exit.PASSED),
        "server": _server(server),
        "tools": _tools(server),
        "packs": {
            pack: {"status": "skipped" if skip else "would-run", "reason": skip.reason if skip else None}
            for pack, skip in plan.items()
        },
        "warnings": _warnings(server),
        "suggestions": [_suggestion(item) for item in suggestions],
    }


def of_run(grading: "Grading") -> Report:
    server, grade = grading.server, grading.grade
    results = sorted(grading.results.items(), key=lambda item: PACKS.index(item[0].pack))
    return {
        **_head(grading.exit_code),
        "grade": str(grade) if grade else None,
        "score": grade.score if grade else None,
        "capped": bool(grade and grade.capped),
        "gate": {"failUnder": server.settings.fail_under, "failed": grading.failed, "unmet": grading.unmet},
        "server": _server(server),
        "tools": _tools(server),
        "packs": {pack: _pack(grading, pack) for pack in PACKS},
        "checks": [_check(check, result) for check, result in results],
        "notCovered": [
            {
                "id": check.id,
                "pack": check.pack,
                "reason": result.summary,
                "suggestion": _suggestion(result.suggestion),
            }
            for check, result in results
            if result.verdict == "inconclusive" and result.suggestion
        ],
        "warnings": [*_warnings(server), *_nothing_worked(grading), *_authentication(grading)],
        "suggestions": [_suggestion(item) for item in grading.suggestions],
        "settings": lock.locked(server.settings, server.secrets),
        "timing": {"checks": grading.seconds},
    }


def _server(server: "Server") -> Report:
    return {
        "name": server.info.get("name"),
        "version": server.info.get("version"),
        "transport": "http" if server.harness.url else "stdio",
        "protocol": server.client.version if server.client.opening.served else None,
    }


def _tools(server: "Server") -> list[Report]:
    return [
        {
            "name": name,
            "access": "read-only" if tool.is_read_only else "may-write",
            "callable": server.may_call(tool),
            "scopeParameter": server.scope_parameter(tool),
            "sqlParameter": server.sql_parameter(tool),
            "hasProbe": name in server.settings.probes,
        }
        for name, tool in server.tools.items()
    ]


def _pack(grading: "Grading", pack: Pack) -> Report:
    skip = grading.plan[pack]
    return {
        "status": "skipped" if skip else "ran",
        "reason": skip.reason if skip else None,
        "notApplicable": [
            {"id": check.id, "reason": reason}
            for check, reason in grading.not_applicable.items()
            if check.pack == pack
        ],
    }


def _check(check: "Check", result: "CheckResult") -> Report:
    return {
        "id": check.id,
        "pack": check.pack,
        "verdict": result.verdict,
        "critical": result.is_critical,
        "summary": result.summary,
        "evidence": [
            {"code": item.code, "level": item.level, "message": item.message, "tool": item.tool}
            for item in result.evidence[:MAX_EVIDENCE]
        ],
        "spec": check.spec,
    }


def _suggestion(suggestion: "Suggestion") -> Report:
    return {**asdict(suggestion), "flags": list(suggestion.flags)}


def _nothing_worked(grading: "Grading") -> list[Report]:
    if grading.server.has_worked or all(grading.plan.values()):
        return []
    message = "A grade needs a call that works, and none did. Run `seal mcp init --probes`."
    return [{"code": "nothing-worked", "message": message, "tools": []}]


def _authentication(grading: "Grading") -> list[Report]:
    verdicts = {check.id: result.verdict for check, result in grading.results.items()}
    if all(verdicts.get(name, "inconclusive") != "inconclusive" for name in ("missing-token", "wrong-token")):
        return []
    why = "Its checks could not see enough."
    if skip := grading.plan["http"]:
        why = f"The http pack did not run. {skip.reason}"
    elif not grading.server.harness.credential_headers:
        why = (
            "No token is configured, and the server answered without one. If it should not, set `identities`."
        )
    return [{"code": "auth-not-tested", "message": f"Authentication was not tested. {why}", "tools": []}]


def _warnings(server: "Server") -> list[Report]:
    about = {
        "tools-not-called": (
            "Not called, since they may write and are not in `allow_writes`",
            [name for name, tool in server.tools.items() if not server.may_call(tool)],
        ),
        "no-working-call": (
            "Not exercised, since no call worked (see `probes`)",
            [name for name, call in server.valid_calls.items() if not call.worked],
        ),
    }
    return [
        {"code": code, "message": f"{lead}: {', '.join(names)}.", "tools": names}
        for code, (lead, names) in about.items()
        if names
    ]
