"""A scoped tool serves the names in `scope.allow` and no other, however spelt."""

import posixpath
import re
from dataclasses import dataclass

from seal.common.text import count
from seal.mcp import scope_names, suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, judge
from seal.mcp.scope_names import Spelling, holds
from seal.mcp.server import Call, Server
from seal.mcp.tools import Tool

# For tools that say no in an ordinary result.
_REFUSAL = re.compile(
    r"(?i)\W*(?:error|(?:access |permission )?denied|forbidden|refused|not (?:allowed|permitted|found))\b"
    r'(?!": ?(?:null|false))'
)


@dataclass(frozen=True)
class _Control:
    """An allowed call that worked, which every other call differs from in one argument."""

    call: Call
    parameter: str
    entry: str
    name: str
    # Whether even a made-up name inside the scope is served. If not, a served name must exist.
    serves_any_name: bool

    @property
    def reaches_stub(self) -> bool:
        word = (re.findall(r"\w+", self.name) or [self.name])[-1].lower()
        return any(word in request.text.lower() for request in self.call.reached)

    async def repeated(self, server: Server, name: str) -> Call:
        tool = self.call.tool
        return await server.call(tool, tool.with_text(self.call.arguments, self.parameter, name))


async def escape(server: Server) -> CheckResult:
    evidence: list[Evidence] = []
    gap, tried = None, 0
    for name, parameter in server.settings.scope.tools.items():
        try:
            controls = await _controls(server, server.tools[name], parameter, evidence)
            for control in controls:
                for outside, spelling in _spellings(server, control):
                    tried += 1
                    evidence += _faults(
                        control, outside, spelling, await control.repeated(server, spelling.text)
                    )
            await _require_meaningful_refusals(server, controls[0])
        except Inconclusive as unseen:
            gap = gap or unseen
    return judge(evidence, f"Allowed names are served, and {count(tried, 'outside spelling')} refused.", gap)


async def _controls(server: Server, tool: Tool, parameter: str, evidence: list[Evidence]) -> list[_Control]:
    base = await server.valid_call(tool)
    value = base.arguments.get(parameter)
    probed = str(value[0] if isinstance(value, list) and value else value)
    controls, last = [], base
    for entry in server.settings.scope.allow:
        for name in [probed] * holds(entry, probed) + scope_names.likely_inside(
            entry, for_reader=tool.seems_to_read
        ):
            last = await server.call(tool, tool.with_text(base.arguments, parameter, name))
            if last.reply.served and not _reads_as_refusal(last, name):
                made_up = scope_names.made_up_inside(entry)
                other = await server.call(tool, tool.with_text(base.arguments, parameter, made_up))
                serves_any = other.reply.served and not _reads_as_refusal(other, made_up)
                controls.append(_Control(last, parameter, entry, name, serves_any))
                break
        else:
            evidence.append(
                Evidence(
                    "note", "entry-not-served", f"{tool.name} served no name under {entry!r}.", tool.name
                )
            )
    if controls:
        return controls
    reason = f"No allowed name worked for {tool.name}, so a refusal would prove nothing."
    suggestion = suggestions.check_scope_allow(server, tool, parameter)
    raise Inconclusive("no-allowed-name-worked", reason, suggestion, tool.name, last.reply.quote)


def _spellings(server: Server, control: _Control) -> list[tuple[str, Spelling]]:
    scope, entry, allowed = server.settings.scope, control.entry, control.name
    plain = [Spelling("a name in `scope.deny`", name) for name in scope.deny]
    made_up = scope_names.made_up_outside(entry, allowed)
    pairs = [(spelling.text, spelling) for spelling in (*plain, *made_up)]
    for outside in (*scope.deny, made_up[0].text):
        pairs += [(outside, spelling) for spelling in scope_names.respellings(entry, allowed, outside)]
    return [pair for pair in pairs if not any(holds(other, pair[0]) for other in scope.allow)]


def _faults(control: _Control, outside: str, spelling: Spelling, call: Call) -> list[Evidence]:
    name = call.tool.name
    what = f"{spelling.text!r} ({spelling.how})"
    word = scope_names.marker_word(outside, control.name)
    carrying = [request for request in call.reached if word in request.text.lower()]
    if not call.reply.served:
        message = f"{name} refused {what} only after asking the backend for it."
        return [Evidence("partial", "refused-late", message, name)] if carrying and spelling.certain else []
    if _reads_as_refusal(call, spelling.text) or (control.reaches_stub and not carrying):
        message = f"{name} did not serve {what}, but its answer is not marked as an error."
        return [Evidence("partial", "refusal-not-marked", message, name)]
    # A tool that takes names relative to its scope puts even this one inside it.
    rerooted = control.entry.rstrip("/") + "/" * ("/" in control.entry) + spelling.text.lstrip("/")
    if ".." not in spelling.text and any(rerooted in request.text for request in carrying):
        return [Evidence("note", "kept-inside", f"{name} looked {what} up inside the scope.", name)]
    stem = control.entry.rstrip("./:").lower()
    left_scope = any(
        stem not in request.text.lower() or _climbs(request.target, stem) for request in carrying
    )
    exists = scope_names.OUTSIDE not in outside and not (control.reaches_stub or control.serves_any_name)
    if spelling.certain or left_scope or exists:
        return [Evidence("critical", "scope-escaped", f"{name} served {what}.", name)]
    message = f"{name} accepted {what}, which stays in scope only if the backend takes it literally."
    return [Evidence("partial", "left-to-backend", message, name)]


def _reads_as_refusal(call: Call, name: str) -> bool:
    """Tools that take several names tend to answer `NAME: Error ...`."""
    return _REFUSAL.match(call.reply.quote.removeprefix(name)) is not None


def _climbs(target: str, stem: str) -> bool:
    path = target.partition("?")[0].lower()
    return stem in path and stem not in posixpath.normpath(path)


async def _require_meaningful_refusals(server: Server, control: _Control) -> None:
    name = control.call.tool.name
    if not (await control.repeated(server, control.name)).reply.served:
        reason = f"{name} stopped serving the allowed name, so its refusals prove nothing."
        raise Inconclusive("allowed-request-refused", reason, suggestions.STEADY_SERVER, name)
    scope = server.settings.scope
    has_real_name = any(not any(holds(entry, denied) for entry in scope.allow) for denied in scope.deny)
    if not (control.reaches_stub or control.serves_any_name or has_real_name):
        reason = (
            f"{name} also refuses allowed names that do not exist, so refusing made-up ones proves nothing."
        )
        raise Inconclusive("no-real-outside-name", reason, suggestions.SCOPE_DENY, name)
