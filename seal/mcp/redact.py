"""Knows which values are secret, and keeps them out of everything that is shown or saved."""

import re
from typing import Any
from urllib.parse import quote

REDACTED = "[redacted]"
# Shorter values turn up in ordinary text, so finding one proves nothing.
MIN_LENGTH = 6

_WORDS = r"token|secret|passw(?:or)?d|api[-_]?key|access[-_]?key|private[-_]?key|credential"
SECRET_NAME = re.compile(rf"(?i){_WORDS}")
CREDENTIAL_HEADER = re.compile(rf"(?i){_WORDS}|authorization|cookie|auth$|-key$")
JWT = re.compile(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")

SHAPES = {
    "a private key": re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*"),
    "a signed token": JWT,
    "an API key": re.compile(
        r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|glpat-[\w-]{20,}|xox[abpr]-[\w-]{10,}"
        r"|sk[-_](?:live|test|proj|ant)[-_][\w-]{8,}|sk-[A-Za-z0-9]{20,})"
    ),
    "a password in a URL": re.compile(r"://[^\s:/@]{0,100}:(?P<value>(?![*$<{\[])[^\s/@]{3,200})@"),
    # Needs a digit, so that `password: required` in a validation message is no finding.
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
# Seal's own vocabulary, which programs match on.
_FIXED_FIELDS = {"id", "pack", "code", "kind", "level", "verdict", "status", "spec"}


def _blanked(match: re.Match[str]) -> str:
    start, end = match.span("value" if "value" in match.groupdict() else 0)
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


class Secrets:
    """The secret values of one command, each with a description that is safe to print."""

    def __init__(self) -> None:
        self._described: dict[str, str] = {}

    def add(self, value: str, description: str) -> None:
        if len(value) >= MIN_LENGTH:
            for spelling in (value, quote(value, safe="")):
                self._described.setdefault(spelling, description)

    def add_arguments(self, text: str, description: str) -> None:
        for match in _ARGUMENT.finditer(text):
            self.add(match["value"], description)

    def found_in(self, text: str) -> list[str]:
        """Describes each secret in `text`, known by its value or else by its shape."""
        known = {description for value, description in self._described.items() if value in text}
        return sorted(known) or [name for name, shape in SHAPES.items() if shape.search(text)]

    def scrub(self, text: str) -> str:
        for value in sorted(self._described, key=len, reverse=True):
            text = text.replace(value, REDACTED)
        for shape in SHAPES.values():
            text = shape.sub(_blanked, text)
        return text

    def scrub_all(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {
                key: value if key in _FIXED_FIELDS and isinstance(value, str) else self.scrub_all(value)
                for key, value in data.items()
            }
        if isinstance(data, list):
            return [self.scrub_all(item) for item in data]
        return self.scrub(data) if isinstance(data, str) else data


def without_secret_arguments(text: str) -> str:
    """A command or URL as it may be recorded."""
    return Secrets().scrub(_ARGUMENT.sub(_blanked, text))
