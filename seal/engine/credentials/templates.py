"""The `{name}` templates that a provider is called with."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

Form = Literal["get", "fetch", "resolve", "run"]

# Each form's own placeholders, all of which its command must use.
FORM_PLACEHOLDERS: dict[Form, tuple[str, ...]] = {
    "get": ("item",),
    "fetch": (),
    "resolve": ("env_file",),
    "run": ("env_file", "command"),
}

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}")


def placeholders(template: str) -> Iterator[str]:
    """The names that `template` needs. `${NAME}`, `%{name}` and `{{name}}` may be another language's."""
    for match in _PLACEHOLDER.finditer(template):
        if not template.endswith(("$", "%", "{"), 0, match.start()):
            yield match[1]


def filled(template: str, names: Mapping[str, str]) -> str:
    """`template` with `names` put in. What is put in is never read as a template."""
    return _PLACEHOLDER.sub(lambda match: names.get(match[1], match[0]), template)
