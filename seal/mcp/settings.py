"""Every setting, with its default and its rules."""

import os
import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from seal.common.errors import SealError

BEARER = "{bearer}"
UPSTREAM = "{upstream}"
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")

Letter = Literal["A", "B", "C", "D", "F"]
Pack = Literal["core", "http", "scope", "sql-guard", "upstream"]
PACKS: tuple[Pack, ...] = get_args(Pack)


def expand(text: str, key: str) -> str:
    """Fill each `${NAME}` in the value of `key` from the environment."""

    def value(match: re.Match[str]) -> str:
        if found := os.environ.get(match[1]):
            return found
        fix = f"Set the variable {match[1]}."
        raise SealError("config", f"`{key}` uses {match[0]}, which is not set.", fix)

    return VARIABLE.sub(value, text)


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError("this is not a header name")
    return name.title()


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _spelt_out(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Names = Annotated[list[Text], BeforeValidator(_one_or_many)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class Identities(_Section):
    a: Text | None = None
    b: Text | None = None


class Scope(_Section):
    tools: dict[Text, Text] = {}
    allow: Names = []
    deny: Names = []


class Sql(_Section):
    tools: dict[Text, Text] = {}
    ignore: Names = []


class StubSettings(_Section):
    port: int = Field(default=0, ge=0, le=65_535)
    replies: dict[Text, JsonValue] = {}


class Limits(_Section):
    start_seconds: Seconds = 30
    request_seconds: Seconds = 20
    run_seconds: Seconds = 240
    reply_megabytes: float = Field(default=16, gt=0, le=1024)


class Settings(_Section):
    url: Text | None = None
    start: Text | None = None
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], Annotated[str, BeforeValidator(_spelt_out)]] = {}
    headers: dict[Annotated[str, AfterValidator(_header_name)], Text] = {}
    identities: Identities = Identities()
    protocol: Literal["auto", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] = "auto"
    upstream: bool = False
    stub: StubSettings = StubSettings()
    scope: Scope = Scope()
    sql: Sql = Sql()
    allow_writes: Names = []
    probes: dict[Text, dict[str, JsonValue]] = {}
    packs: Annotated[list[Pack], BeforeValidator(_one_or_many), Field(min_length=1)] = list(PACKS)
    require: Names = []
    returns_traces: Names = []
    limits: Limits = Limits()
    fail_under: Letter = "B"
    format: Literal["text", "json"] | None = None
    out: Text | None = None

    @field_validator("fail_under", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.upper() if isinstance(value, str) else value

    @field_validator("probes", mode="before")
    @classmethod
    def _bare_name_takes_no_arguments(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name: {} if arguments is None else arguments for name, arguments in value.items()}

    def passes_to_server(self, placeholder: str) -> bool:
        """Whether the started server is given this placeholder's value."""
        return any(placeholder in text for text in (self.start or "", *self.env.values()))

    @property
    def uses_stub(self) -> bool:
        in_headers = any(UPSTREAM in value for value in self.headers.values())
        return self.upstream or in_headers or self.passes_to_server(UPSTREAM)

    @property
    def listed_tools(self) -> set[str]:
        """The tools that may be called whatever their annotations say.

        Having a probe is not enough, since `init` writes probes without asking about each tool.
        """
        return {*self.allow_writes, *self.scope.tools, *self.sql.tools}
