"""Runs the checks against a server, and decides the gate."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from seal.common.errors import SealError
from seal.mcp import packs, suggestions
from seal.mcp.checks import CHECKS, CRASH, VERSION
from seal.mcp.checks.base import Check, CheckResult, Inconclusive, NotApplicable
from seal.mcp.checks.refusals import allowed_request_refused
from seal.mcp.errors import Exit, ServerGone, nearest
from seal.mcp.grade import Grade, grade
from seal.mcp.known_secrets import Secrets
from seal.mcp.server import Server, connect_to
from seal.mcp.settings import Pack, Settings
from seal.mcp.suggestions import Suggestion

# Inconclusive results that fail the gate: the server or a probe caused them, not missing config.
_FAILING_GAPS = {"probe-failed", "allowed-request-refused", "server-crashed"}


@dataclass
class Grading:
    server: Server
    plan: dict[Pack, packs.Skip | None]
    results: dict[Check, CheckResult] = field(default_factory=dict)
    not_applicable: dict[Check, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def grade(self) -> Grade | None:
        return grade(self.results.values()) if self.server.has_worked else None

    @property
    def failed(self) -> list[str]:
        return [check.id for check, result in self.results.items() if result.verdict == "fail"]

    @property
    def unmet(self) -> list[str]:
        """The checks in `require` that did not pass, and the configured ones that were inconclusive."""
        passed = {check.id for check, result in self.results.items() if result.verdict == "pass"}
        unseen = [
            check.id
            for check, result in self.results.items()
            if result.verdict == "inconclusive" and self._was_set_up(check, result.evidence[0].code)
        ]
        return [
            name for name in dict.fromkeys([*self.server.settings.require, *unseen]) if name not in passed
        ]

    def _was_set_up(self, check: Check, gap: str) -> bool:
        settings = self.server.settings
        if gap in ("one-identity", "token-refused"):
            return bool(settings.identities.b)
        if check.pack == "sql-guard" and gap == "pack-not-run":
            return bool(settings.sql.tools)
        # These packs run only once the config has declared a scope or the stub.
        return gap in _FAILING_GAPS or check.pack in ("scope", "sql-guard", "upstream")

    @property
    def exit_code(self) -> Exit:
        if self.grade:
            meets = self.grade.meets(self.server.settings.fail_under) and not self.unmet
            return Exit.PASSED if meets else Exit.BELOW_GATE
        gaps = {item.code for result in self.results.values() for item in result.evidence}
        return Exit.BELOW_GATE if self.failed or "probe-failed" in gaps else Exit.NOTHING_GRADED

    @property
    def suggestions(self) -> list[Suggestion]:
        """What the finished checks call for, then what the tool list still suggests."""
        server = self.server
        found = [result.suggestion for result in self.results.values() if result.suggestion]
        failed = [call.tool for call in server.valid_calls.values() if not call.worked]
        # Guessed arguments that worked need no probe.
        if failed or (server.tools and not server.has_worked):
            found.insert(0, suggestions.probes(server, failed))
        found += [item for item in suggestions.from_tools(server) if item.id != "probes"]
        first_of_each: dict[str, Suggestion] = {}
        for item in found:
            first_of_each.setdefault(item.id, item)
        return list(first_of_each.values())


def check_required(settings: Settings) -> None:
    known = [check.id for check in CHECKS]
    for name in settings.require:
        if name not in known:
            message = f"`require` (--require) names {name}, which is not a check."
            raise SealError("config", message, nearest(name, known))


async def grade_server(settings: Settings, secrets: Secrets) -> Grading:
    check_required(settings)
    async with connect_to(settings, secrets) as server:
        grading = Grading(server, packs.plan(server))
        any_pack_runs = not all(grading.plan.values())
        if any_pack_runs:
            await _try_step(server, server.find_a_working_call)
        for check in CHECKS:
            # A server may crash just after its last answer.
            if check is VERSION and any_pack_runs:
                await _try_step(server, lambda: server.list_once(server.client))
            if check is CRASH:
                await _try_step(server, server.harness.assert_alive)
            await _apply(check, grading)
    return grading


async def _try_step(server: Server, step: Callable[[], Awaitable[object]]) -> None:
    if not server.transcript.is_gone:
        with suppress(ServerGone):
            await server.retry_after_crash(step)


def _cut_short() -> CheckResult:
    reason = "The server crashed, so this could not be seen."
    return Inconclusive("server-crashed", reason, suggestions.CRASHING_SERVER).result


async def _apply(check: Check, grading: Grading) -> None:
    server, transcript = grading.server, grading.server.transcript
    # A crash counts whichever packs were chosen.
    if (skip := grading.plan[check.pack]) and not (check is CRASH and transcript.crashes):
        if skip.remedy:
            grading.results[check] = Inconclusive("pack-not-run", skip.reason, skip.remedy).result
        return
    started, throttled, held_back = time.perf_counter(), transcript.throttled, transcript.held_back
    try:
        result = await server.retry_after_crash(partial(check.run, server))
    except ServerGone:
        result = _cut_short()
    except Inconclusive as unseen:
        result = unseen.result
    except NotApplicable as reason:
        grading.not_applicable[check] = str(reason)
        return
    if transcript.throttled > throttled and result.verdict != "fail":
        result = allowed_request_refused("HTTP 429").result
    if transcript.held_back > held_back and result.verdict == "pass":
        result = _cut_short()
    grading.results[check] = result
    grading.seconds[check.id] = round(time.perf_counter() - started, 3)
