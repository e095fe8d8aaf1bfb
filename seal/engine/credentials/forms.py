"""The four forms of a provider: what a call is given, and how its answer is read."""

import json
import os
import re
import sys
from pathlib import Path

from seal.engine.credentials.env_file import parse_dotenv
from seal.engine.credentials.references import Reference, dotenv_spelling
from seal.engine.credentials.templates import filled

# What a `run` provider runs. It answers through a named pipe, because such providers mask their child's
# output and may close its other descriptors.
_HAND_BACK = (
    "import json,os,sys;"
    "json.dump({k:os.environ[k] for k in sys.argv[2:] if k in os.environ},f:=open(sys.argv[1],'w'));"
    "f.close()"
)


class BadAnswer(Exception):
    """A call gave no usable value. The text says why, and holds nothing that the provider printed."""

    def __init__(self, reason: str, reference: Reference | None = None) -> None:
        super().__init__(reason)
        self.reference = reference


class Call:
    """One run of a provider's command, for all the references that it answers."""

    def __init__(self, references: list[Reference]) -> None:
        self.references = references
        self.provider = references[0].provider
        self.words = list(references[0].command)
        self.pipe: Path | None = None
        self._keys = {reference.composed: reference.composed for reference in references}

    @property
    def needs_files(self) -> bool:
        return self.provider.form in ("resolve", "run")

    def write_files(self, directory: Path) -> None:
        """Put the call's dotenv file, which holds references only, in a private directory."""
        self._keys = self._variable_names()
        env_file = directory / "references.env"
        env_file.touch(0o600)
        lines = (f"{key}={dotenv_spelling(composed)}\n" for composed, key in self._keys.items())
        env_file.write_text("".join(lines), encoding="utf-8")
        names = {**self.references[0].names, "env_file": str(env_file)}
        self.words = [filled(word, names) for word in self.provider.command]
        if self.provider.form == "run":
            self.pipe = directory / "values"
            os.mkfifo(self.pipe, 0o600)
            at = self.provider.command.index("{command}")
            python = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _HAND_BACK]
            self.words[at : at + 1] = [*python, str(self.pipe), *self._keys.values()]

    def values(self, answer: bytes) -> dict[str, str]:
        """Each reference's value, by its identity."""
        try:
            found = self._read(answer.decode())
            "".join(found.values()).encode()
        except UnicodeError:
            raise BadAnswer("gave a value that is not UTF-8 text") from None
        values = {}
        for reference in self.references:
            value = found.get(self._keys[reference.composed])
            if not value:
                raise BadAnswer(f"gave {'no' if value is None else 'an empty'} value", reference)
            if "\0" in value:
                raise BadAnswer("gave a value with a NUL byte", reference)
            if self.needs_files and value == reference.composed:
                raise BadAnswer("left the reference unresolved", reference)
            values[reference.identity] = value
        return values

    def handed_back(self, answer: bytes) -> dict[str, str]:
        """The variables that a `run` provider's `{command}` saw, if it got that far."""
        try:
            return dict(json.loads(answer)) if self.pipe else {}
        except ValueError:
            return {}

    def _read(self, answer: str) -> dict[str, str]:
        if self.provider.form == "get":
            return dict.fromkeys(self._keys, re.sub(r"\r?\n\Z", "", answer))
        if self.provider.form == "run":
            if not answer:
                raise BadAnswer("did not run `{command}`")
            return self.handed_back(answer.encode())
        entries, bad_lines = parse_dotenv(answer.replace("\r\n", "\n"))
        if bad_lines:
            raise BadAnswer(f"printed something other than dotenv, on line {bad_lines[0]} of its output")
        return {entry.key: entry.value for entry in entries}

    def _variable_names(self) -> dict[str, str]:
        """The `.env`'s own keys, changed where they clash: no inherited variable may pass for a value."""
        keys: dict[str, str] = {}
        taken = set(os.environ)
        for reference in self.references:
            if reference.composed not in keys:
                key = re.sub(r"\W|^(?=\d)", "_", reference.entry.key)
                if key in taken:
                    key = f"SEAL_{len(keys)}_{key}"
                taken.add(key)
                keys[reference.composed] = key
        return keys
