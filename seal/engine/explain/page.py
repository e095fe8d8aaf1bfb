"""The errors of a page, as the Playwright runner prints them among a test's output."""

import re

from seal.engine.cluster.tracebacks import Frame, Traceback, find_tracebacks

_ERROR = re.compile(r"(?m)^\[page\] (.*(?:\n +at .*)*)\n?")
_SOURCE = re.compile(r"(?m)^\[source\] (\S+) is (\S+)$\n?")
_POSITION = re.compile(r"https?://[^\s()]+:\d{1,9}(?::\d+)?")
_SCRIPT = re.compile(r"\((https?://[^\s()]+?):(\d{1,9})(?::\d+)?\)$")


class PageErrors:
    def __init__(self, output: str, most: int) -> None:
        self._sources = dict(_SOURCE.findall(output))
        self.rest = _ERROR.sub("", _SOURCE.sub("", output))
        """What the test itself printed."""
        self._errors = [
            _POSITION.sub(lambda position: self._sources.get(position[0], position[0]), error)
            for error in list(dict.fromkeys(_ERROR.findall(output)))[-most:]
        ]

    @property
    def text(self) -> str:
        """The errors, less the frames of libraries in a long one."""
        return "\n".join(next((one.text for one in find_tracebacks(error)), error) for error in self._errors)

    def tracebacks(self) -> list[Traceback]:
        """The newest first."""
        thrown = [traceback for error in reversed(self._errors) for traceback in find_tracebacks(error)]
        return thrown or [
            Traceback(error, (Frame(script[1], int(script[2])),))
            for error in reversed(self._errors)
            if (script := _SCRIPT.search(error))
        ]

    def is_mapped(self, frame: Frame) -> bool:
        """Whether the runner saw that `frame` is a line of a source, and not of what was compiled from it."""
        return any(source.startswith(f"{frame.path}:{frame.line}:") for source in self._sources.values())
