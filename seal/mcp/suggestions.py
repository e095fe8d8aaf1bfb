"""What to add to the config so that more can be graded. Each id is stable, and each names what to write."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from seal.mcp.config_file import dump
from seal.mcp.harness import Harness
from seal.mcp.server import Server
from seal.mcp.settings import BEARER, UPSTREAM
from seal.mcp.tools import Tool

_ALLOWED_PREFIX = "REPLACE-WITH-AN-ALLOWED-PREFIX"
_OUTSIDE_NAME = "REPLACE-WITH-A-REAL-NAME-OUTSIDE-THE-SCOPE"


@dataclass(frozen=True)
class Suggestion:
    id: str
    kind: Literal["auth", "probes", "scope", "server", "sql", "upstream", "writes"]
    why: str
    config: str = ""
    flags: tuple[str, ...] = ()
    command: str = ""


SCOPE_DENY = Suggestion(
    "scope-deny",
    "scope",
    "List a name that exists but must not be served in `scope.deny`, "
    "or put the stub behind the server with --upstream.",
    dump({"scope": {"deny": [_OUTSIDE_NAME]}}),
    ("--scope-deny", _OUTSIDE_NAME),
)
STEADY_SERVER = Suggestion(
    "steady-server",
    "server",
    "The server began to refuse ordinary requests. Lift its rate limit or lockout for the run, "
    "or grade fewer `packs` (--pack) at once.",
)
CRASHING_SERVER = Suggestion(
    "crashing-server",
    "server",
    "Mend the crash that the `crash` check shows. With `start` (--start), Seal restarts the server and goes on.",
)
READABLE_ITEMS = Suggestion(
    "readable-items",
    "server",
    "Grade as a caller who may read what is listed, against a small set of data, "
    "and give each argument of a prompt an example in its description.",
)
EMPTY_SERVER = Suggestion(
    "empty-server",
    "server",
    "The server lists no tool, resource or prompt. Check `url` or `start`, and what the token may see.",
)


def from_tools(server: Server) -> list[Suggestion]:
    """What the config and the tool list show to be missing, before anything is called."""
    settings, harness = server.settings, server.harness
    if server.was_refused:
        return [identities(harness)]
    tools = list(server.tools.values())
    found = [scope(server)] if "scope" in settings.packs else []
    if "sql-guard" in settings.packs:
        found.append(unmarked := sql_tools(server))
        if not harness.stub and (server.sql_tools or unmarked):
            found.append(upstream(server))
    if harness.credential_headers and not harness.sends_bearer:
        found.append(identities(harness))
    if any(server.may_call(tool) and tool.name not in settings.probes for tool in tools):
        found.append(probes(server, []))
    if unlisted := [tool for tool in tools if tool.seems_to_read and not server.may_call(tool)]:
        found.append(allow_writes(unlisted))
    return [suggestion for suggestion in found if suggestion]


def scope(server: Server) -> Suggestion | None:
    given = server.settings.scope
    readers = [tool for tool in server.tools.values() if tool.seems_to_read and tool.name not in given.tools]
    tools = {
        tool.name: tool.scope_parameter for tool in readers if tool.scope_parameter and not tool.sql_parameter
    }
    if not tools and bool(given.tools) == bool(given.allow):
        return None
    why = "The scope pack needs both `scope.tools` and `scope.allow`."
    if tools:
        why = f"Looks scoped: {', '.join(tools)}. Say which names may be served, and others will be tried."
    tools = {**given.tools, **tools} or {"REPLACE-WITH-A-TOOL": "its-parameter"}
    allow = given.allow or _prefixes_described(readers) or [_ALLOWED_PREFIX]
    flags = _flags("--scope-tool", map("=".join, tools.items()))
    flags += _flags("--scope-allow", allow)
    return Suggestion("scope-tools", "scope", why, dump({"scope": {"tools": tools, "allow": allow}}), flags)


def _prefixes_described(tools: list[Tool]) -> list[str]:
    """The parent of a qualified name that a scoped parameter gives as its example."""
    schemas = [tool.parameters[tool.scope_parameter] for tool in tools if tool.scope_parameter]
    examples = " ".join(
        f"{schema.get('examples')} {schema.get('default')} {schema.get('description')}" for schema in schemas
    )
    return re.findall(r"(?<![\w./])((?:\w{2,}\.){2,})\w", examples)[:1]


def check_scope_allow(server: Server, tool: Tool, parameter: str) -> Suggestion:
    allow = server.settings.scope.allow
    why = (
        f"{tool.name} served no name in `scope.allow`. Check `scope.allow`, "
        "or give its probe a name that exists."
    )
    if server.valid_calls[tool.name].reached:
        why += " It did ask the stub: if it could not use the answer, set one in `stub.replies`."
    config = {"scope": {"allow": allow}, "probes": {tool.name: {parameter: "REPLACE-WITH-AN-ALLOWED-NAME"}}}
    return Suggestion("scope-allow", "scope", why, dump(config), ("--scope-allow", _ALLOWED_PREFIX))


def sql_tools(server: Server) -> Suggestion | None:
    settled = {*server.sql_tools, *server.settings.sql.ignore}
    readers = [tool for tool in server.tools.values() if tool.seems_to_read and tool.name not in settled]
    if not (found := {tool.name: tool.sql_parameter for tool in readers if tool.sql_parameter}):
        return None
    why = f"Takes SQL but is not marked read-only: {', '.join(found)}. If it must not write, list it."
    tools = {**server.settings.sql.tools, **found}
    flags = _flags("--sql-tool", map("=".join, tools.items()))
    return Suggestion("sql-tools", "sql", why, dump({"sql": {"tools": tools}}), flags)


def upstream(server: Server) -> Suggestion:
    how = f"Hand the server {UPSTREAM} as its backend's address, in `start` (--start) or `env`."
    if not server.settings.start:
        how = (
            f"Let Seal start the server (`start`, --start) with {UPSTREAM} as its backend's address, "
            "or fix `stub.port` and point the server there."
        )
    if server.stub:
        why = (
            f"The server's requests did not reach the stub. {how} The stub speaks HTTP, "
            "and `stub.replies` sets its answers."
        )
        return Suggestion(
            "upstream-unreached", "upstream", why, dump({"env": {"BACKEND_URL": UPSTREAM}}), ("--upstream",)
        )
    why = f"A SQL tool has no backend to watch, so no write is tried. {how}"
    return Suggestion("upstream", "upstream", why, dump({"upstream": True}), ("--upstream",))


def identities(harness: Harness) -> Suggestion:
    if harness.sends_bearer:
        why = (
            "Set `identities.a` and `identities.b` to tokens that the server itself verifies, "
            "for two different users."
        )
    elif harness.credential_headers:
        why = (
            f"A fixed {harness.credential_headers[0]} header is one caller. Use {BEARER} in it, "
            "and set `identities.a` and `identities.b`."
        )
    else:
        why = (
            f"The server wants a token. Send {BEARER}, "
            "and set `identities.a` and `identities.b` unless it takes minted ones."
        )
    name = next(iter(harness.credential_headers), "Authorization")
    value = f"Bearer {BEARER}" if name == "Authorization" else BEARER
    value = harness.header_templates[name] if BEARER in harness.header_templates.get(name, "") else value
    config = {"headers": {name: value}, "identities": {"a": "${MCP_TOKEN_A}", "b": "${MCP_TOKEN_B}"}}
    return Suggestion("identities", "auth", why, dump(config), ("--header", f"{name}: {value}"))


def probes(server: Server, tools: list[Tool]) -> Suggestion:
    command = "seal mcp init --probes --write --yes"
    calls = [server.valid_calls[tool.name] for tool in tools if tool.name in server.valid_calls]
    if failed := {call.tool.name: call.arguments for call in calls if not call.worked}:
        why = (
            f"No call worked for {', '.join(failed)}. "
            "Put arguments that work under `probes`; these were tried."
        )
        return Suggestion(
            "probes", "probes", why, dump({"probes": server.secrets.scrub_all(failed)}), command=command
        )
    why = "Some tools have no valid call under `probes`, so their arguments are guessed from the schema."
    if not any(map(server.may_call, server.tools.values())):
        why = "A grade needs a call that works. Once a tool may be called, find arguments for it."
    return Suggestion("probes", "probes", why, command=command)


def allow_writes(tools: list[Tool]) -> Suggestion:
    # Programs apply suggestions without review, so none lists a tool that seems to write.
    if not (names := [tool.name for tool in tools if tool.seems_to_read]):
        why = (
            "Every such tool may write. List in `allow_writes` (--allow-write) any that is safe to call here."
        )
        return Suggestion("allow-writes", "writes", why)
    why = (
        f"Not marked readOnlyHint, so never called: {', '.join(names)}. Mark them, "
        "or list those that are safe to call."
    )
    flags = _flags("--allow-write", names)
    return Suggestion("allow-writes", "writes", why, dump({"allow_writes": names}), flags)


def self_contained_schema(tool: str) -> Suggestion:
    why = f"Make the `outputSchema` of {tool} valid and self-contained, with `$defs` in place of a remote `$ref`."
    return Suggestion("self-contained-schema", "server", why)


def _flags(flag: str, values: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for value in values for word in (flag, value))
