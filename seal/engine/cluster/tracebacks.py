"""Finding tracebacks in a log: those of Python, Node and browsers, the JVM, Go and Ruby."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from seal.common.text import printable

_PYTHON = re.compile(r'[\s|]*File "(?P<path>[^"]+)", line (?P<line>\d+)')
_JVM = re.compile(
    r"\s+at (?:[\w.@-]*/+)*(?P<package>(?:[\w$]+\.)*)[\w$]+\.[\w$<>-]+"
    r"\((?P<path>[\w$]+\.(?:java|kt|scala|groovy)):(?P<line>\d+)\)"
)
_NODE = re.compile(r"\s+at (?:[^(]*\(|async )?(?P<path>\S[^()]*?):(?P<line>\d+):\d+\)?(?: \{)?$")
_GO = re.compile(r"\t(?P<path>\S+\.(?:go|s)):(?P<line>\d+)(?: |$)")
_RUBY = re.compile(r"\s*(?:from )?(?P<path>[^\s:]+):(?P<line>\d+):in [`']")
# Where Vite could not compile a file.
_VITE = re.compile(r"\s+(?:╭─\[ ?|File: )(?P<path>[^\s:]+):(?P<line>\d+):\d+")
_DIALECTS = (_PYTHON, _JVM, _NODE, _GO, _RUBY, _VITE)
_LONGEST_FRAME = 600

_LIBRARY = re.compile(
    r"^(?:node:|<|internal/|(?:java|javax|jakarta|jdk|sun|kotlin|org/(?:springframework|apache|eclipse))/)"
    r"|^/usr/(?:local/)?(?:lib|go|bundle)|/lib/(?:python|ruby)"
    r"|(?:^|/)(?:node_modules|(?:site|dist)-packages|gems|vendor|pkg/mod)/"
)
_HEADING = re.compile(r"(?i)error|exception|panic")
_PYTHON_ERROR = re.compile(r"[A-Za-z_][\w.]*(?:: \S|$)")
_ERROR_LINE = re.compile(
    r"\b(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC)\b|\w(?:Error|Exception)\b|(?i:\b(?:error|fatal|panic)[:\]])"
    r'|(?i:level"?[=:] ?"?(?:error|fatal))'
)
_WHOLE_UP_TO_FRAMES = 4


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    """As the process saw it: in its container, or a page's URL."""
    line: int
    code: str = field(default="", compare=False)
    """The line's text, which Python prints."""

    @property
    def in_library(self) -> bool:
        return is_library(self.path)


@dataclass(frozen=True, slots=True)
class Traceback:
    text: str
    frames: tuple[Frame, ...]
    """Innermost first."""
    error: str = ""
    """The line that says what went wrong."""


def is_library(path: str) -> bool:
    return bool(_LIBRARY.search(path))


def find_tracebacks(log: str) -> list[Traceback]:
    """Each traceback in `log`, in order. In a long one, the frames of libraries are left out."""
    lines = [part for line in log.split("\n") for part in _unfolded(line)]
    matches = {number: match for number, line in enumerate(lines) if (match := _match(line))}
    found, end = [], 0
    for first, match in matches.items():
        if first >= end:
            start = _start(lines, first, match.re, end)
            end = _end(lines, first, matches)
            frames = {
                n - start: _frame(matches[n], lines[n + 1 : n + 2]) for n in range(first, end) if n in matches
            }
            found.append(_traceback(lines[start:end], frames, match.re))
    return found


def error_lines(log: str) -> list[str]:
    """The lines that announce an error, each once."""
    return list(dict.fromkeys(line for line in log.split("\n") if _ERROR_LINE.search(line)))


def _unfolded(line: str) -> Iterator[str]:
    """A structured log holds a whole traceback in one JSON string."""
    if not (line.startswith("{") and "\\n" in line):
        yield line
        return
    # Without the `?`, a string that was cut short would be scanned again from each quote in it.
    for quoted in re.findall(r'"(?:[^"\\]|\\.)*+"?', line):
        if "\\n" in quoted:
            try:
                yield from printable(json.loads(quoted)).split("\n")
            except ValueError:
                continue


def _match(line: str) -> re.Match[str] | None:
    if len(line) > _LONGEST_FRAME:
        return _RUBY.match(line)
    return next(filter(None, (dialect.match(line) for dialect in _DIALECTS)), None)


def _frame(match: re.Match[str], following: list[str]) -> Frame:
    package = match["package"].replace(".", "/") if match.re is _JVM else ""
    code = "".join(following).strip() if match.re is _PYTHON else ""
    return Frame(package + match["path"], int(match["line"][:9]), code)


def _start(lines: list[str], first: int, dialect: re.Pattern[str], earliest: int) -> int:
    """The line that says what went wrong, a little above the first frame."""
    if dialect is _RUBY and re.search("': .", lines[first]):
        return first
    above = range(first - 1, max(earliest, first - 8) - 1, -1)
    headings = (number for number in above if dialect is not _PYTHON and _HEADING.search(lines[number]))
    return next(headings, max(earliest, first - 1))


def _end(lines: list[str], first: int, matches: dict[int, re.Match[str]]) -> int:
    dialect = matches[first].re
    for number in range(first + 1, len(lines)):
        line = lines[number]
        if line[:1].isspace() or line.startswith("Caused by:"):
            continue
        if dialect is _PYTHON:
            if _PYTHON_ERROR.match(line):
                return number + 1
            # Another thread's line, such as one of the access log, may land inside a traceback.
            following = "".join(lines[number + 1 : number + 2])
            if not line.startswith("Traceback") and (following[:1] == " " or _PYTHON_ERROR.match(following)):
                continue
        if dialect is _GO and line and number + 1 in matches:
            continue
        if dialect is _RUBY and number in matches and not re.search("': .", line):
            continue
        return number
    return len(lines)


def _traceback(lines: list[str], frames: dict[int, Frame], dialect: re.Pattern[str]) -> Traceback:
    hidden: set[int] = set()
    if len(frames) > _WHOLE_UP_TO_FRAMES and not all(frame.in_library for frame in frames.values()):
        for number, frame in frames.items():
            if frame.in_library and number:
                hidden.update(_lines_of_frame(lines, number, frames, dialect))
    shown = [
        "    ... (library frames)" if number in hidden else line
        for number, line in enumerate(lines)
        if not {number, number - 1} <= hidden
    ]
    # The JVM prints the root cause last, though each of its parts starts at the innermost frame.
    cause = max((n for n, line in enumerate(lines) if line.startswith("Caused by:")), default=0)
    order = sorted(frames, key=lambda n: -n if dialect is _PYTHON else (n - cause) % len(lines))
    error = lines[-1 if dialect is _PYTHON else cause].strip()
    return Traceback("\n".join(shown).strip("\n"), tuple(frames[number] for number in order), error)


def _lines_of_frame(lines: list[str], at: int, frames: dict[int, Frame], dialect: re.Pattern[str]) -> range:
    end = at + 1
    while dialect is _PYTHON and end < len(lines) and end not in frames and lines[end].startswith(" "):
        end += 1
    return range(at - (dialect is _GO), end)
