"""What a check is, and what it may conclude."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from seal.mcp.schemas import result_problem
from seal.mcp.server import Server
from seal.mcp.settings import Pack
from seal.mcp.suggestions import Suggestion
from seal.mcp.wire.client import Client
from seal.mcp.wire.messages import Reply

Verdict = Literal["pass", "partial", "fail", "inconclusive"]
Level = Literal["critical", "fail", "partial", "note"]


@dataclass(frozen=True)
class Evidence:
    """One thing seen. A broken MUST fails; a broken SHOULD, or a refusal made the wrong way, is partial."""

    level: Level
    code: str
    message: str
    tool: str | None = None
    # The server's own words. They vary between runs, so they are shown but never reported.
    quote: str = ""


@dataclass(frozen=True)
class CheckResult:
    verdict: Verdict
    summary: str
    evidence: tuple[Evidence, ...] = ()
    suggestion: Suggestion | None = None

    @property
    def is_critical(self) -> bool:
        return any(item.level == "critical" for item in self.evidence)


class NotApplicable(Exception):
    """The server has nothing that this check tests."""


class Inconclusive(Exception):
    """The check applies, but could not see enough to judge."""

    def __init__(
        self, code: str, reason: str, suggestion: Suggestion, tool: str | None = None, quote: str = ""
    ) -> None:
        super().__init__(reason)
        self.result = CheckResult(
            "inconclusive", reason, (Evidence("note", code, reason, tool, quote),), suggestion
        )


def judge(
    evidence: Iterable[Evidence],
    passed: str,
    gap: Inconclusive | None = None,
    suggestion: Suggestion | None = None,
) -> CheckResult:
    """The worst of `evidence`, or a pass that says `passed`. A `gap` outweighs all but a failure."""
    order = ("critical", "fail", "partial", "note")
    items = tuple(sorted(dict.fromkeys(evidence), key=lambda item: order.index(item.level)))
    faults = [item for item in items if item.level != "note"]
    failed = bool(faults) and faults[0].level != "partial"
    if gap and not failed:
        return CheckResult(
            "inconclusive", gap.result.summary, gap.result.evidence + items, gap.result.suggestion
        )
    if not faults:
        return CheckResult("pass", passed, items)
    more = f" ({len(faults) - 1} more)" if faults[1:] else ""
    return CheckResult("fail" if failed else "partial", faults[0].message + more, items, suggestion)


def result_faults(
    method: str, client: Client, reply: Reply, what: str, tool: str | None = None
) -> list[Evidence]:
    """A failure if the specification does not allow the reply's result, which `what` names."""
    problem = result_problem(method, client.version, reply.result)
    return [Evidence("fail", "invalid-result", f"{what} is invalid at {problem}.", tool)] if problem else []


@dataclass(frozen=True)
class Check:
    id: str
    pack: Pack
    # A page and section below modelcontextprotocol.io.
    section: str
    run: Callable[[Server], Awaitable[CheckResult]]

    @property
    def spec(self) -> str:
        return f"https://modelcontextprotocol.io/{self.section}"
