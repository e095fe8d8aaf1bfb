"""A provider: the command that reads one scheme's store, and the templates it is called with."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Form = Literal["get", "fetch", "resolve", "run"]

DEFAULT_REFERENCE = "{item}"
DEFAULT_PARALLEL, MAX_PARALLEL = 8, 64
DEFAULT_TIMEOUT, MAX_TIMEOUT = 60, 3600

# Each form's own placeholders, all of which its command must use.
FORM_PLACEHOLDERS: dict[Form, tuple[str, ...]] = {
    "get": ("item",),
    "fetch": (),
    "resolve": ("env_file",),
    "run": ("env_file", "command"),
}

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}")


@dataclass(frozen=True, slots=True)
class Provider:
    """`scheme` is bare and lowercase: `vault`. `config.py` describes the other fields."""

    scheme: str
    cli: str
    form: Form
    command: list[str]
    name: str = ""
    install_hint: str = ""
    reference: str = DEFAULT_REFERENCE
    environments: dict[str, dict[str, str]] = field(default_factory=dict)
    max_parallel: int = DEFAULT_PARALLEL
    timeout_seconds: float = DEFAULT_TIMEOUT

    @property
    def title(self) -> str:
        return f"{self.name} ({self.scheme}://)" if self.name else f"{self.scheme}://"

    @property
    def how_to_install(self) -> str:
        if os.sep in self.cli:
            return self.install_hint or f"Make {self.cli} an executable file (`chmod +x {self.cli}`)."
        return self.install_hint or f"Install {self.cli}, or put it on PATH."

    def installed(self, root: Path) -> bool:
        directories = [""] if os.sep in self.cli else os.get_exec_path()
        candidates = (root / directory / self.cli for directory in directories)
        return any(os.path.isfile(path) and os.access(path, os.X_OK) for path in candidates)


def bare_scheme(written: str) -> str:
    return written.removesuffix("://").lower()


def placeholders(template: str) -> Iterator[str]:
    """The names that `template` needs. `${NAME}`, `%{name}` and `{{name}}` may be another language's."""
    for match in _PLACEHOLDER.finditer(template):
        if not template.endswith(("$", "%", "{"), 0, match.start()):
            yield match[1]


def filled(template: str, names: Mapping[str, str]) -> str:
    """`template` with `names` put in. What is put in is never read as a template."""
    return _PLACEHOLDER.sub(lambda match: names.get(match[1], match[0]), template)
