"""Where a Dockerfile puts the files of its context."""

import contextlib
import glob
import json
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

Copy = tuple[str, str | None]
"""A path in an image, and the file or directory on this machine that it holds; None for what a build made."""

_COMMENT = re.compile(r"(?m)^[ \t]*(?:#.*)?\n")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_HERE_DOCUMENT = re.compile(r"""(?ms)(?<!<)<<-?["']?([A-Za-z_]\w*)["']?[^\n]*\n.*?^\t*\1$""")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")


@dataclass(slots=True)
class Stage:
    workdir: str = "/"
    copies: list[Copy] = field(default_factory=list)
    """In order: a later one lies over the earlier."""
    built_from: list[Copy] = field(default_factory=list)
    """The copies of the stages that it took files from. A compiled program names its sources by these."""
    variables: dict[str, str] = field(default_factory=dict)


def read_dockerfile(
    text: str, context: str, target: str, arguments: Mapping[str, str], image: Callable[[str], Stage | None]
) -> Stage:
    """The stage `target`, or else the last. `image` gives another image that the project builds."""
    stages: dict[str, Stage] = {}
    stage = preamble = Stage()
    for number, (instruction, rest) in enumerate(_instructions(text)):
        flags, words = _words(rest, preamble.variables if instruction == "FROM" else stage.variables)
        if not words:
            continue
        if instruction == "FROM":
            base = stages.get(words[0].lower()) or image(words[0]) or Stage()
            stage = Stage(base.workdir, [*base.copies], [*base.built_from], {**base.variables})
            stages[words[2].lower() if words[2:] else f" {number}"] = stage
        elif instruction == "WORKDIR":
            stage.workdir = _absolute(stage.workdir, words[0])
        elif instruction == "ARG":
            for name, equals, default in (word.partition("=") for word in words):
                inherited = default if equals else preamble.variables.get(name, "")
                stage.variables[name] = arguments.get(name, inherited)
        elif instruction == "ENV":
            pairs = words if "=" in words[0] else [f"{words[0]}={' '.join(words[1:])}"]
            stage.variables.update(pair.partition("=")[::2] for pair in pairs)
        elif instruction in ("COPY", "ADD") and "from" in flags:
            numbered = {str(index): earlier for index, earlier in enumerate(stages.values())}
            other = (numbered | stages).get(flags["from"].lower()) or image(flags["from"]) or Stage()
            stage.built_from += [*other.built_from, *other.copies]
            for source in words[:-1]:
                stage.copies += _from_stage(other, _absolute("/", source), words[-1], stage.workdir)
        elif instruction in ("COPY", "ADD"):
            for pattern in words[:-1]:
                for source in sorted(glob.glob(pattern.lstrip("/") or ".", root_dir=context)):
                    destination = posixpath.join(words[-1], source) if "parents" in flags else words[-1]
                    stage.copies += _placed(os.path.join(context, source), source, destination, stage.workdir)
    return stages.get(target.lower(), stage)


def below(directory: str, path: str) -> str | None:
    """The rest of `path`, if it is `directory` or in it."""
    inside = f"{path}/".startswith(f"{directory.rstrip('/')}/")
    return path[len(directory) :].lstrip("/") if inside else None


def _instructions(text: str) -> Iterator[tuple[str, str]]:
    text = _COMMENT.sub("", "\n".join([*text.removeprefix("\ufeff").splitlines(), ""]))
    for line in _HERE_DOCUMENT.sub("<<", _CONTINUATION.sub("", text)).splitlines():
        if len(parts := line.split(None, 1)) == 2:
            yield parts[0].upper(), parts[1]


def _words(text: str, variables: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """An instruction's flags and its other words."""
    text = _VARIABLE.sub(lambda use: variables.get(use[1] or use[2]) or use[3] or "", text)
    flags = {}
    while flag := re.match(r"--([\w-]+)=?(\S*)\s*", text):
        flags[flag[1]], text = flag[2].strip("\"'"), text[flag.end() :]
    if text.startswith("["):
        with contextlib.suppress(ValueError):
            return flags, [str(word) for word in json.loads(text)]
    return flags, [re.sub("[\"']", "", word) for word in _WORD.findall(text)]


def _from_stage(other: Stage, source: str, destination: str, workdir: str) -> Iterator[Copy]:
    whole = _absolute(workdir, destination)
    yield whole, None
    for path, local in other.copies:
        if inner := below(source, path):
            yield posixpath.join(whole, inner), local
        elif local and (rest := below(path, source)) is not None:
            yield from _placed(os.path.join(local, rest), source, destination, workdir)


def _placed(local: str, name: str, destination: str, workdir: str) -> Iterator[Copy]:
    local, whole = os.path.normpath(local), _absolute(workdir, destination)
    yield whole, local
    # A file goes into its destination if that is a directory, which only the image knows.
    if os.path.isfile(local):
        yield posixpath.join(whole, posixpath.basename(name)), local


def _absolute(workdir: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(workdir, path))
