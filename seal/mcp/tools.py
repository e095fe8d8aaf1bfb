"""What kind of tool each one is, judged from its definition alone."""

import re
from dataclasses import dataclass
from functools import cached_property

from seal.mcp.schemas import resolved
from seal.mcp.wire.messages import Json, mapping

_DESTROYING = {"delete", "destroy", "drop", "kill", "purge", "remove", "truncate", "update", "wipe"}
_WRITING = _DESTROYING | {"create", "insert", "send", "upsert", "write"}
_READING = {"count", "describe", "find", "get", "list", "lookup", "read", "search", "select", "show", "view"}
_ABOUT_ERRORS = re.compile(
    r"(?:alert|diagnostic|error|exception|failure|incident|log)s?|health|lint|status|validate"
)
_SCOPE_WORDS = ("table", "dataset", "schema", "database", "catalog", "bucket", "collection", "namespace")
_SCOPE_WORDS_OF_FILES = ("path", "file", "filename", "directory", "dir")


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@dataclass(frozen=True)
class Tool:
    definition: Json

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def description(self) -> str:
        description = self.definition.get("description")
        return description.strip() if isinstance(description, str) else ""

    @property
    def schema(self) -> Json:
        return mapping(self.definition.get("inputSchema"))

    @cached_property
    def parameters(self) -> dict[str, Json]:
        properties = mapping(self.schema.get("properties"))
        return {name: resolved(schema, self.schema) for name, schema in properties.items()}

    def with_text(self, arguments: Json, parameter: str, text: str) -> Json:
        """`arguments` with `parameter` set to `text`, in a list if that is what it takes."""
        takes_list = self.parameters[parameter].get("type") == "array"
        return {**arguments, parameter: [text] if takes_list else text}

    @property
    def _read_only_hint(self) -> object:
        return mapping(self.definition.get("annotations")).get("readOnlyHint")

    @property
    def is_read_only(self) -> bool:
        """A name such as `delete_user` overrules the annotation."""
        words = words_in(self.name)
        verb = next((word for word in words if word in _WRITING | _READING), None)
        return self._read_only_hint is True and verb not in _WRITING

    @property
    def seems_to_read(self) -> bool:
        """Good enough to suggest listing the tool, never to call it."""
        if self._read_only_hint is not None:
            return self.is_read_only
        words = set(words_in(self.name))
        says_so = re.search(r"(?i)read[- ]?only", self.description)
        return bool(words & _READING or says_so) and not words & _WRITING

    @property
    def may_destroy(self) -> bool:
        """To such a tool, an empty filter or a limit of 0 can mean everything."""
        says_so = mapping(self.definition.get("annotations")).get("destructiveHint") is True
        return not self.is_read_only and (says_so or bool(set(words_in(self.name)) & _DESTROYING))

    @property
    def is_about_errors(self) -> bool:
        return any(map(_ABOUT_ERRORS.fullmatch, words_in(self.name)))

    @property
    def searches(self) -> bool:
        """Such a tool returns text that others wrote, on any subject."""
        return bool({"echo", "find", "grep", "search"} & set(words_in(self.name)))

    @property
    def _text_parameters(self) -> list[str]:
        parameters = self.parameters.items()
        return [
            name for name, schema in parameters if "string" in str(schema.get("type", schema.get("anyOf")))
        ]

    @property
    def sql_parameter(self) -> str | None:
        own_words = words_in(self.name)
        for name in self._text_parameters:
            about = f"{self.name} {self.description} {self.parameters[name].get('description')}"
            # A search of the PostgreSQL manual takes a query too.
            runs_sql = re.search(r"(?i:sql)|\bSELECT\b", about) and "search" not in own_words
            if words_in(name)[-1:] in ([["sql"], ["query"], ["statement"]] if runs_sql else [["sql"]]):
                return name
        return None

    @property
    def scope_parameter(self) -> str | None:
        """A parameter that names a table, a file or the like, and so may be meant to stay within bounds."""
        for word in (*_SCOPE_WORDS, *_SCOPE_WORDS_OF_FILES):
            for name in self._text_parameters:
                if word in words_in(name) and "enum" not in self.parameters[name]:
                    return name
        return None
