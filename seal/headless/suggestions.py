"""Suggestions, for a person and for a script."""

import shlex
from collections.abc import Sequence

from typing_extensions import TypedDict

from seal.engine.setup.suggestions import Apply, Kind, Suggestion
from seal.headless import output


class SuggestionDocument(TypedDict):
    """Apply them in order. An `edit` puts `config` in place of `replaces` lines of `path`, from `line`.

    A `run` is its `command`, in a shell at the project root. A `manual` one needs a person.
    """

    id: str
    kind: Kind
    why: str
    config: str
    flags: list[str]
    command: str
    apply: Apply
    path: str | None
    line: int | None
    replaces: int


def suggestion_document(suggestion: Suggestion) -> SuggestionDocument:
    return SuggestionDocument(
        id=suggestion.id,
        kind=suggestion.kind,
        why=suggestion.why,
        config=suggestion.config,
        flags=list(suggestion.flags),
        command=suggestion.command,
        apply=suggestion.apply,
        path=suggestion.path,
        line=suggestion.line,
        replaces=suggestion.replaces,
    )


def show_suggestions(title: str, suggestions: Sequence[Suggestion]) -> None:
    if suggestions:
        output.say("\n", (title, "bold"))
    for number, suggestion in enumerate(suggestions, 1):
        output.say(f"\n{number}. {suggestion.why}", (f" [{suggestion.id}]", "dim"))
        if suggestion.place:
            output.say(f"   {suggestion.place}{':' if suggestion.config else '.'}")
        if suggestion.config:
            # Not indented: Starlark and YAML must be pasted as they are.
            output.say("\n", (suggestion.config.strip("\n"), "cyan"))
        if suggestion.flags:
            output.say("   flags: ", (shlex.join(suggestion.flags), "cyan"))
        if suggestion.command:
            output.say("   $ ", (suggestion.command, "cyan"))
