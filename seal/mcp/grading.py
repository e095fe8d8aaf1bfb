"""Runs the checks against a server, and decides the gate."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from seal.common.errors import SealError
from seal.mcp import packs, suggestions
from seal.mcp.checks import CHECKS, CRASH, VERSION
from seal.mcp.checks.base import Check, Finding, Inconclusive, NotApplicable
from seal.mcp.checks.refusals import allowed_request_refused
from seal.mcp.errors import Exit, ServerGone, nearest
from seal.mcp.grade import Grade, grade
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Pack, Settings
from seal.mcp.subject import Subject, examined
from seal.mcp.suggestions import Suggestion

# Gaps that are the server's doing, or a probe's. More config would not close them.
_UNEXCUSED = {"probe-failed", "allowed-request-refused", "server-crashed"}


@dataclass
class Run:
    subject: Subject
    plan: dict[Pack, packs.Skip | None]
    findings: dict[Check, Finding] = field(default_factory=dict)
    not_applicable: dict[Check, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def grade(self) -> Grade | None:
        return grade(self.findings.values()) if self.subject.has_worked else None

    @property
    def failed(self) -> list[str]:
        return [check.id for check, finding in self.findings.items() if finding.verdict == "fail"]

    @property
    def unmet(self) -> list[str]:
        """The checks in `require` that did not pass, and those the config set up that saw too little."""
        passed = {check.id for check, finding in self.findings.items() if finding.verdict == "pass"}
        unseen = [
            check.id
            for check, finding in self.findings.items()
            if finding.verdict == "inconclusive" and self._was_set_up(check, finding.evidence[0].code)
        ]
        return [
            name for name in dict.fromkeys([*self.subject.settings.require, *unseen]) if name not in passed
        ]

    def _was_set_up(self, check: Check, gap: str) -> bool:
        settings = self.subject.settings
        if gap in ("one-identity", "token-refused"):
            return bool(settings.identities.b)
        if check.pack == "sql-guard" and gap == "pack-not-run":
            return bool(settings.sql.tools)
        # These packs run only once the config has declared a scope or the stub.
        return gap in _UNEXCUSED or check.pack in ("scope", "sql-guard", "upstream")

    @property
    def exit_code(self) -> Exit:
        if self.grade:
            meets = self.grade.meets(self.subject.settings.fail_under) and not self.unmet
            return Exit.PASSED if meets else Exit.BELOW_GATE
        gaps = {item.code for finding in self.findings.values() for item in finding.evidence}
        return Exit.BELOW_GATE if self.failed or "probe-failed" in gaps else Exit.NOTHING_GRADED

    @property
    def suggestions(self) -> list[Suggestion]:
        """What the finished checks call for, then what the tool list still suggests."""
        subject = self.subject
        found = [finding.suggestion for finding in self.findings.values() if finding.suggestion]
        failed = [call.tool for call in subject.valid_calls.values() if not call.worked]
        # Guessed arguments that worked need no probe.
        if failed or (subject.tools and not subject.has_worked):
            found.insert(0, suggestions.probes(subject, failed))
        found += [item for item in suggestions.from_tools(subject) if item.id != "probes"]
        first_of_each: dict[str, Suggestion] = {}
        for item in found:
            first_of_each.setdefault(item.id, item)
        return list(first_of_each.values())


def check_required(settings: Settings) -> None:
    known = [check.id for check in CHECKS]
    for name in settings.require:
        if name not in known:
            raise SealError(
                "config", f"`require` (--require) names {name}, which is not a check.", nearest(name, known)
            )


async def graded(settings: Settings, secrets: Secrets) -> Run:
    check_required(settings)
    async with examined(settings, secrets) as subject:
        run = Run(subject, packs.plan(subject))
        is_open = not all(run.plan.values())
        if is_open:
            await _outlive(subject, subject.find_a_working_call)
        for check in CHECKS:
            # A server may fall over just after its last answer.
            if check is VERSION and is_open:
                await _outlive(subject, lambda: subject.list_once(subject.client))
            if check is CRASH:
                await _outlive(subject, subject.target.assert_alive)
            await _apply(check, run)
    return run


async def _outlive(subject: Subject, step: Callable[[], Awaitable[object]]) -> None:
    if not subject.target.transcript.is_gone:
        with suppress(ServerGone):
            await subject.surviving(step)


def _cut_short() -> Finding:
    reason = "The server crashed, so this could not be seen."
    return Inconclusive("server-crashed", reason, suggestions.crashing_server()).finding


async def _apply(check: Check, run: Run) -> None:
    subject, transcript = run.subject, run.subject.target.transcript
    # A crash counts whichever packs were chosen.
    if (skip := run.plan[check.pack]) and not (check is CRASH and transcript.crashes):
        if skip.remedy:
            run.findings[check] = Inconclusive("pack-not-run", skip.reason, skip.remedy).finding
        return
    started, throttled, held_back = time.perf_counter(), transcript.throttled, transcript.held_back
    try:
        finding = await subject.surviving(partial(check.run, subject))
    except ServerGone:
        finding = _cut_short()
    except Inconclusive as unseen:
        finding = unseen.finding
    except NotApplicable as reason:
        run.not_applicable[check] = str(reason)
        return
    if transcript.throttled > throttled and finding.verdict != "fail":
        finding = allowed_request_refused("HTTP 429").finding
    if transcript.held_back > held_back and finding.verdict == "pass":
        finding = _cut_short()
    run.findings[check] = finding
    run.seconds[check.id] = round(time.perf_counter() - started, 3)
