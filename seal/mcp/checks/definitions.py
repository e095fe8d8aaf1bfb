"""What tools/list says, judged without calling anything."""

import re
from collections import Counter

from seal.common.text import count
from seal.mcp.checks.base import CheckResult, Evidence, NotApplicable, judge
from seal.mcp.schemas import result_problem, schema_problem
from seal.mcp.server import Listing, Server
from seal.mcp.tools import Tool


def listed_tools(server: Server) -> list[Tool]:
    if not server.tools:
        raise NotApplicable("The server lists no tools.")
    return list(server.tools.values())


def list_faults(server: Server, kind: str) -> list[Evidence]:
    method = f"{kind}/list"
    return [
        Evidence("fail", "invalid-list", f"The {method} result is invalid at {problem}.")
        for page in server.listings.get(kind, Listing()).pages
        if page.served and (problem := result_problem(method, server.client.version, page.result))
    ]


async def schemas(server: Server) -> CheckResult:
    evidence = list_faults(server, "tools")
    for tool in server.tools.values() if evidence else listed_tools(server):
        for field in ("inputSchema", "outputSchema"):
            schema = tool.definition.get(field)
            if (field == "inputSchema" or schema is not None) and (problem := schema_problem(schema)):
                message = f"The {field} of {tool.name} {problem}."
                evidence.append(Evidence("fail", "invalid-schema", message, tool.name))
    return judge(evidence, f"The schemas of {count(len(server.tools), 'tool')} are valid.")


async def names(server: Server) -> CheckResult:
    tools, evidence = listed_tools(server), []
    uses = Counter(str(item.get("name")) for item in server.listings["tools"].items)
    for name in (tool.name for tool in tools):
        if uses[name] > 1 and not server.listings["tools"].loops:
            evidence.append(
                Evidence("partial", "duplicate-name", f"{uses[name]} tools are named {name}.", name)
            )
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,128}", name):
            message = f"The name {name!r} is not 1 to 128 letters, digits, `_`, `-` or `.`."
            evidence.append(Evidence("partial", "unusual-name", message, name))
    return judge(evidence, "Tool names are unique and well formed.")


async def descriptions(server: Server) -> CheckResult:
    tools, evidence = listed_tools(server), []
    none_described = not any(tool.description for tool in tools)
    for tool in tools:
        if not tool.description:
            message = f"{tool.name} has no description."
            evidence.append(
                Evidence("fail" if none_described else "partial", "no-description", message, tool.name)
            )
        # The specification asks nothing of a parameter's description, so this is advice and costs nothing.
        elif bare := [name for name, schema in tool.parameters.items() if not schema.get("description")]:
            message = f"{tool.name} does not describe {', '.join(f'`{name}`' for name in bare)}."
            evidence.append(Evidence("note", "undescribed-parameter", message, tool.name))
    return judge(evidence, "Every tool is described.")
