"""Runs the checks against a server, and decides the gate."""

import time
from dataclasses import dataclass, field

from seal.mcp import packs, suggestions
from seal.mcp.checks import CHECKS
from seal.mcp.checks.base import Check, Finding, Inconclusive, NotApplicable
from seal.mcp.checks.refusals import allowed_request_refused
from seal.mcp.errors import ConfigError, Exit, nearest
from seal.mcp.grade import Grade, grade
from seal.mcp.redact import Secrets
from seal.mcp.settings import Pack, Settings
from seal.mcp.subject import Subject, examined
from seal.mcp.suggestions import Suggestion


@dataclass
class Run:
    subject: Subject
    plan: dict[Pack, packs.Skip | None]
    findings: dict[Check, Finding] = field(default_factory=dict)
    not_applicable: dict[Check, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def grade(self) -> Grade | None:
        return grade(self.findings.values())

    @property
    def unmet(self) -> list[str]:
        """The required checks that did not pass."""
        passed = {check.id for check, finding in self.findings.items() if finding.verdict == "pass"}
        settings, calls = self.subject.settings, self.subject.valid_calls
        served = [call.reply.served for name, call in calls.items() if name in settings.probes]
        # A server on which every probe fails loses no points, since the checks that need one go unscored.
        broken = served and not any(served)
        required = dict.fromkeys([*settings.require, *(["tool-results"] if broken else [])])
        return [name for name in required if name not in passed]

    @property
    def exit_code(self) -> Exit:
        if not self.grade:
            return Exit.NOTHING_GRADED
        return (
            Exit.PASSED
            if self.grade.meets(self.subject.settings.fail_under) and not self.unmet
            else Exit.BELOW_GATE
        )

    @property
    def suggestions(self) -> list[Suggestion]:
        """What the finished checks call for, then what the tool list still suggests."""
        subject = self.subject
        found = [finding.suggestion for finding in self.findings.values() if finding.suggestion]
        failed = [call.tool for call in subject.valid_calls.values() if not call.reply.served]
        # Guessed arguments that worked need no probe.
        found = [suggestions.probes(subject, failed)] * bool(failed) + found
        found += [item for item in suggestions.from_tools(subject) if item.id != "probes"]
        first_of_each: dict[str, Suggestion] = {}
        for item in found:
            first_of_each.setdefault(item.id, item)
        return list(first_of_each.values())


def check_required(settings: Settings) -> None:
    known = [check.id for check in CHECKS]
    for name in settings.require:
        if name not in known:
            raise ConfigError(
                f"`require` (--require) names {name}, which is not a check.", nearest(name, known)
            )


async def graded(settings: Settings, secrets: Secrets) -> Run:
    check_required(settings)
    async with examined(settings, secrets) as subject:
        run = Run(subject, packs.plan(subject))
        for check in CHECKS:
            await _apply(check, run)
    return run


async def _apply(check: Check, run: Run) -> None:
    if skip := run.plan[check.pack]:
        if skip.remedy:
            run.findings[check] = Inconclusive("pack-not-run", skip.reason, skip.remedy).finding
        return
    transcript = run.subject.target.transcript
    started, throttled = time.perf_counter(), transcript.throttled
    try:
        finding = await check.run(run.subject)
    except Inconclusive as unseen:
        finding = unseen.finding
    except NotApplicable as reason:
        run.not_applicable[check] = str(reason)
        return
    if transcript.throttled > throttled and finding.verdict != "fail":
        finding = allowed_request_refused("HTTP 429").finding
    run.findings[check] = finding
    run.seconds[check.id] = round(time.perf_counter() - started, 3)
