"""Collects the values that are secret, for the common scrubber to mask."""

import base64
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from seal.common.scrub import MASK, Scrubber
from seal.common.text import map_strings
from seal.mcp.settings import Settings

MASKED = MASK.decode()
CALLERS_TOKEN = "the caller's token"
# Shorter values turn up in ordinary text, so finding one proves nothing.
MIN_LENGTH = 6
_MIN_UNNAMED_LENGTH = 8
_MIN_INHERITED_LENGTH = 10
# The `mcp` runner lists here the variables whose values came from a secret store.
RESOLVED_VARIABLES = "SEAL_RESOLVED_VARIABLES"
_NEARLY_WHOLE = 0.8
_PLACES = ("/", "./", "http://", "https://")
_SHELL_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")

_WORDS = (
    r"token(?!i[sz])|secret|passw(?:or)?d|passphrase|api[-_]?key|access[-_]?key|private[-_]?key|credential"
)
SECRET_NAME = re.compile(rf"(?i){_WORDS}")
CREDENTIAL_HEADER = re.compile(rf"(?i){_WORDS}|authorization|cookie|auth$|(?<!idempotency)-key$")
_ABOUT_A_SECRET = re.compile(
    r"(?i)_(?:backend|dir|enabled|env|file|header|mode|name|path|provider|ttl|type)$"
)
_SHORT_FOR_PASSWORD = re.compile(r"(?i)(?:_|db|pg)(?:pass|pwd?)$")
_KEY_NAME = re.compile(r"(?i)(?<!public)(?<!publishable)_(?:key|auth|pat|salt)$")
_OPAQUE = re.compile(r"(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[A-Za-z0-9+=]{16,}")
# A store holds these beside the password, and a server may well show them.
_NAMES_A_THING = re.compile(
    r"(?i)(?:^|_)(?:account|bucket|database|db|domain|email|host|hostname|id|org|port|project|region|schema"
    r"|user|username)$"
)
_PASSWORD_INSIDE = re.compile(r"(?i)://[^\s:/@]*:([^\s/]+)@|\b(?:password|pwd)=([^\s;&]+)")
JWT = re.compile(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")

SHAPES = {
    "a private key": re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*"),
    "a signed token": JWT,
    "an API key": re.compile(
        r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|glpat-[\w-]{20,}|xox[abpr]-[\w-]{10,}"
        r"|sk[-_](?:live|test|proj|ant)[-_][\w-]{8,}|sk-[A-Za-z0-9]{20,})"
    ),
    "a password in a URL": re.compile(r"://[^\s:/@]{0,100}:(?P<value>(?![*$<{\[])[^\s/@]{3,200})@"),
    # Needs a digit, so that `password: required` in a validation message is not reported.
    "a named secret": re.compile(
        r"(?i)(?:secret|passw(?:or)?d|api[-_]?key|access[-_]?(?:key|token))[\"']?\s?[=:]\s?[\"']?"
        r"(?P<value>(?=[\w+/=!@#%-]{0,200}\d)[\w+/=!@#%-]{6,200})"
    ),
}
# In a command or a URL the name marks the value as secret, unless that is a placeholder, path or address.
# After a vaguer name, as in `--auth none`, the value must also look like one.
_ARGUMENT = re.compile(
    rf"(?i)(?:--[\w-]*(?:{_WORDS})[ =]|(?:{_WORDS})\w*=|bearer "
    r"|(?:--[\w-]*(?:auth|key) |(?:auth|key)=)(?=\S*\d))"
    r"[\"']?(?P<value>(?![${/.-]|https?:)[^\s\"'&]+)"
)
# Never masked: their values are Seal's own, and programs match on them.
_FIXED_FIELDS = {"id", "pack", "code", "kind", "level", "verdict", "status", "spec", "access", "transport"}


def _masked(match: re.Match[str]) -> str:
    start, end = match.span("value" if "value" in match.groupdict() else 0)
    return match.string[match.start() : start] + MASKED + match.string[end : match.end()]


def is_secret_variable(name: str, value: str) -> bool:
    is_key = _KEY_NAME.search(name) and _OPAQUE.search(value)
    named = SECRET_NAME.search(name) or _SHORT_FOR_PASSWORD.search(name) or is_key
    return bool(named) and not (_ABOUT_A_SECRET.search(name) or value.startswith(_PLACES))


def _secrets_in(name: str, value: str, *, resolved: bool) -> list[str]:
    """The secret parts of a variable. Of a connection string that is the password, and not the host."""
    if passwords := [in_url or named for in_url, named in _PASSWORD_INSIDE.findall(value)]:
        return [*passwords, *map(unquote, passwords)]
    if is_secret_variable(name, value):
        return [value]
    if not resolved or _NAMES_A_THING.search(name) or _ABOUT_A_SECRET.search(name):
        return []
    return _OPAQUE.findall(value.split("/", 3)[-1]) if "://" in value else [value]


class Secrets:
    """Every value is masked. One with a description also fails a check when the server shows it."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._described: dict[str, set[str]] = {}
        self._scrubbers: dict[str | None, Scrubber] = {}
        self.add_variables(os.environ, server_has_them=False)

    def add_variables(self, variables: Mapping[str, str], *, server_has_them: bool) -> None:
        resolved = os.environ.get(RESOLVED_VARIABLES, "").split()
        for name, value in variables.items():
            for secret in _secrets_in(name, value, resolved=name in resolved):
                # A short word, such as `postgres`, is in sound replies too.
                is_long = len(secret) >= _MIN_INHERITED_LENGTH
                tells = (
                    (is_long or not secret.isalpha()) if name in resolved else (is_long and server_has_them)
                )
                if len(secret) >= MIN_LENGTH:
                    self.add(secret, f"the value of the variable {name}" if tells else "")

    def add(self, value: str, description: str = "") -> None:
        if value not in self._values:
            self._values.add(value)
            self._scrubbers.pop(None, None)
        if description and len(value) >= MIN_LENGTH:
            self._described.setdefault(description, set()).add(value)
            self._scrubbers.pop(description, None)

    def add_arguments(self, text: str, description: str = "") -> None:
        for match in _ARGUMENT.finditer(text):
            self.add(match["value"], description)

    def add_header(self, value: str) -> None:
        """A credential header's token, and the cookies or the password inside it."""
        token = value.split(" ")[-1]
        self.add(token, CALLERS_TOKEN)
        for part in re.findall(rf"=([^\s;,]{{{_MIN_UNNAMED_LENGTH},}})", value):
            self.add(part.strip('"'))
        if value.lower().startswith("basic "):
            with suppress(ValueError):
                self.add(base64.b64decode(token).decode().partition(":")[2])

    def add_settings(self, settings: Settings) -> None:
        """Add each value that the config holds or reads and that may be secret."""
        given = [token for token in (settings.identities.a, settings.identities.b) if token]
        texts = [settings.start or "", settings.url or "", *settings.env.values(), *settings.headers.values()]
        read = [os.environ.get(name, "") for text in texts + given for name in _SHELL_VARIABLE.findall(text)]
        unnamed = [text for text in (*read, *settings.headers.values()) if len(text) >= _MIN_UNNAMED_LENGTH]
        named = [value for name, value in settings.env.items() if is_secret_variable(name, value)]
        for value in (*given, *named, *unnamed):
            if not (value.startswith(_PLACES) or re.search(r"\$\{|\{bearer\}|\{upstream\}", value)):
                self.add(value)
        map_strings([*settings.probes.values(), *settings.stub.replies.values()], self._add_if_named)

    def _add_if_named(self, value: str, key: str) -> str:
        if SECRET_NAME.search(key):
            self.add(value)
        return value

    def _scrubber(self, description: str | None = None) -> Scrubber:
        if description not in self._scrubbers:
            values = self._described[description] if description else self._values
            self._scrubbers[description] = Scrubber(values)
        return self._scrubbers[description]

    def _pieces_in(self, text: str) -> list[str]:
        """Describes each secret of which `text` holds any part."""
        if not self._scrubber().holds(text):
            return []
        # A caller's token is reported as that, and not also as the variable that it came from.
        tokens = self._described.get(CALLERS_TOKEN, set())
        names = [name for name, values in self._described.items() if name == CALLERS_TOKEN or values - tokens]
        return [name for name in sorted(names) if self._scrubber(name).holds(text)]

    def known_in(self, text: str) -> list[str]:
        """Describes each secret that is in `text` nearly whole. Any two JWTs, for one, start alike."""
        data, found = text.encode(errors="surrogatepass"), []
        for name in self._pieces_in(text):
            pieces = {data[start:end] for start, end in self._scrubber(name).spans(data)}
            if sum(map(len, pieces)) >= _NEARLY_WHOLE * min(map(len, self._described[name])):
                found.append(name)
        return found

    def found_in(self, text: str) -> list[str]:
        """Describes each secret in `text`, known by its value or else by its shape."""
        return self._pieces_in(text) or [name for name, shape in SHAPES.items() if shape.search(text)]

    def scrub(self, text: str) -> str:
        # Values go first: a shape may match only part of one, and the rest would then go unrecognised.
        text = self._scrubber().text(text)
        for shape in SHAPES.values():
            text = shape.sub(_masked, text)
        return text

    def scrub_all(self, data: Any) -> Any:
        """Scrub each string in `data`. Scrubbing the finished JSON could make it invalid."""
        return map_strings(data, lambda text, _: self.scrub(text))

    def scrub_report(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.scrub_report(item) for item in data]
        if not isinstance(data, dict):
            return self.scrub_all(data)
        return {
            key: value
            if key in _FIXED_FIELDS
            else self.scrub_all(value)
            if key in ("settings", "name", "version")
            else self.scrub_report(value)
            for key, value in data.items()
        }


def without_secret_arguments(text: str) -> str:
    """A command or URL as it may be recorded."""
    return _ARGUMENT.sub(_masked, text)
