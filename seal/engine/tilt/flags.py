"""Seal's flags among a Tiltfile's arguments: the words after `--`, over the keys of `tilt_config.json`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.project import Project

Shape = Literal["string", "bool", "string_list"]

BUILD_TYPES = ("development", "test", "runtime")
_SWITCHES = (
    "run_outcomes",
    "publish_images",
    "record_outcome_video_on_failure",
    "record_outcome_video_on_success",
)
_WORDS = ("k8s_overlay", "build_type")
_LISTS = ("allowed_k8s_contexts",)
_NAMES = (*_SWITCHES, *_WORDS, *_LISTS)
# The flags of `tilt ci` and `tilt up` that take no value.
_TILT_SWITCHES = (
    "-d",
    "-v",
    "--debug",
    "--verbose",
    "--stream",
    "--legacy",
    "--hud",
    "--no-browser",
    "--logactions",
)
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass
class Flags:
    k8s_overlay: str = ""
    build_type: str = "development"
    run_outcomes: bool | None = None
    publish_images: bool = False
    record_outcome_video_on_failure: bool = True
    record_outcome_video_on_success: bool = False
    allowed_k8s_contexts: list[str] = field(default_factory=list)
    given: dict[str, Shape] = field(default_factory=dict)
    """The flags that were given, each as Tilt must be told to expect it."""
    others: list[str] = field(default_factory=list)


def tiltfile_arguments(command_line: Sequence[str]) -> list[str]:
    return list(command_line[command_line.index("--") + 1 :]) if "--" in command_line else []


def tilt_option(command_line: Sequence[str], *names: str) -> str | None:
    """The value of one of Tilt's own flags."""
    own = list(takewhile(lambda word: word != "--", command_line))
    for word, following in zip(own, [*own[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None


def resource_names(command_line: Sequence[str]) -> list[str]:
    """The words before `--` that are neither a flag nor its value."""
    own = list(takewhile(lambda word: word != "--", command_line))
    return [
        word
        for before, word in zip(["", *own], own, strict=False)
        if not word.startswith("-")
        and (not before.startswith("-") or "=" in before or before in _TILT_SWITCHES)
    ]


def refuse_misplaced_flags(command_line: Sequence[str]) -> None:
    for word in takewhile(lambda word: word != "--", command_line):
        if word.startswith("--") and word[2:].partition("=")[0] in _NAMES:
            message = f"{word} is a flag of the Tiltfile, and Tilt would take it for one of its own."
            raise SealError("usage", message, f"Put it after `--`, as in `-- {word} ...`.")


def parse_flags(arguments: Sequence[str], saved: Mapping[str, Any] | None = None) -> Flags:
    flags = Flags()
    for name, value in (saved or {}).items():
        if name in _NAMES:
            for item in value if isinstance(value, list) else [value]:
                _set(flags, name, str(item), "bool" if isinstance(item, bool) else "string")
    words = list(arguments)
    while words:
        word = words.pop(0)
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or name not in _NAMES:
            flags.others.append(word)
        elif equals:
            _set(flags, name, value, "string")
        elif name in _SWITCHES and name != "run_outcomes" and not (words and words[0].lower() in _TRUTH):
            _set(flags, name, "true", "bool")
        else:
            _set(flags, name, words.pop(0) if words else "", "string")
    return flags


def saved_flags(project: Project) -> dict[str, Any]:
    path = project.tiltfile.with_name("tilt_config.json")
    try:
        saved = json.loads(read_text(path, path.name)) if path.exists() else {}
    except ValueError as error:
        raise SealError("config", f"{path.name} is not valid JSON: {error}.", "Correct it.") from None
    return saved if isinstance(saved, dict) else {}


def parses_its_own_flags(project: Project) -> bool:
    from seal.engine.tilt.tiltfiles import read_tiltfiles

    return bool(read_tiltfiles(project).named("config.parse"))


def _set(flags: Flags, name: str, value: str, shape: Shape) -> None:
    flags.given[name] = "string_list" if name in _LISTS else shape
    if name in _SWITCHES and value.lower() not in _TRUTH:
        raise _refusal(name, value, "true or false")
    if name == "build_type" and value not in BUILD_TYPES:
        raise _refusal(name, value, ", ".join(BUILD_TYPES))
    if not value:
        raise _refusal(name, value, "a name")
    if name in _LISTS:
        flags.allowed_k8s_contexts += [context.strip() for context in value.split(",")]
    else:
        setattr(flags, name, _TRUTH[value.lower()] if name in _SWITCHES else value)


def _refusal(name: str, value: str, expected: str) -> SealError:
    return SealError("usage", f"--{name} cannot be `{value}`.", f"Give --{name} one of: {expected}.")
