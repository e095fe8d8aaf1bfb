"""A resource, a resource template or a prompt: what a server offers to be read, and how to ask for it."""

import re
from dataclasses import dataclass
from typing import Literal

from seal.mcp import samples
from seal.mcp.tools import Tool
from seal.mcp.wire.messages import Json, listed, mapping

# Filling in such a template would send the server to a made-up host.
_OPEN_ADDRESS = re.compile(r"(?i)[^:]*\{|(?:https?|s?ftp|wss?)://[^/]*\{(?![/?#])")


@dataclass(frozen=True, eq=False)
class Offer:
    kind: Literal["resource", "template", "prompt"]
    # A URI, a URI template, or a prompt's name.
    name: str
    # Its arguments, described as a tool's are, so that the same code can make up values.
    as_tool: Tool

    @property
    def method(self) -> str:
        return "prompts/get" if self.kind == "prompt" else "resources/read"

    @property
    def required(self) -> list[str]:
        return listed(self.as_tool.schema["required"])

    def candidates(self) -> list[Json]:
        """Arguments worth trying. They are all text, though many stand for a number."""
        if not self.required:
            return [{}]
        return [*samples.valid_arguments(self.as_tool, {}), dict.fromkeys(self.required, "1")]

    def params(self, arguments: Json) -> Json:
        if self.kind == "prompt":
            return {"name": self.name, "arguments": arguments}
        if self.kind == "resource":
            return {"uri": self.name}
        from mcp.shared.uri_template import UriTemplate

        return {"uri": UriTemplate.parse(self.name).expand(arguments)}


def template_variables(template: str) -> list[str] | None:
    """None if it is no URI template."""
    # Importing any of `mcp` loads all of it, which only a server with templates needs.
    from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate

    try:
        return UriTemplate.parse(template).variable_names
    except InvalidUriTemplate:
        return None


def offers_in(resources: list[Json], templates: list[Json], prompts: list[Json]) -> list[Offer]:
    offers = [Offer("resource", uri, _taking([])) for uri in _texts(resources, "uri")]
    for template in _texts(templates, "uriTemplate"):
        names = template_variables(template)
        if names is not None and not _OPEN_ADDRESS.match(template):
            offers.append(
                Offer("template", template, _taking([{"name": n, "required": True} for n in names]))
            )
    for prompt in prompts:
        if isinstance(name := prompt.get("name"), str):
            offers.append(Offer("prompt", name, _taking(list(map(mapping, listed(prompt.get("arguments")))))))
    return offers


def _texts(items: list[Json], field: str) -> list[str]:
    return list(dict.fromkeys(item[field] for item in items if isinstance(item.get(field), str)))


def _taking(arguments: list[Json]) -> Tool:
    named = {item["name"]: item for item in arguments if isinstance(item.get("name"), str)}
    properties = {
        name: {"type": "string", "description": str(item.get("description", ""))}
        for name, item in named.items()
    }
    required = [name for name, item in named.items() if item.get("required")]
    return Tool(
        {"name": "read", "inputSchema": {"type": "object", "properties": properties, "required": required}}
    )
