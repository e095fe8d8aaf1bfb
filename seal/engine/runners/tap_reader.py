"""Reading TAP 12 to 14, a line at a time, into a verdict for each point's description."""

import re
from dataclasses import dataclass, field

from seal.engine.verdicts import Verdict

_POINT = re.compile(r"(not )?ok(?:\s+\d+(?![^\s#]))?(?:\s+-(?![^\s#]))?(?:[\s#]|$)")
_COMMENT = re.compile(r"(?<!\\)#")
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(skip|todo)\S*\s*(.*)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(?:#.*)?$")
_YAML_MESSAGE = re.compile(r"(?:message|error):\s*(.*)")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?")


@dataclass
class Point:
    """A top-level test point. Its diagnostics may follow it, so `detail` can be filled in later."""

    name: str
    verdict: Verdict
    reason: str | None
    detail: str | None = None


@dataclass
class _Subtests:
    """What the indented lines since the last top-level point showed."""

    failed: str | None = None
    unsettled: str | None = None
    detail: str | None = None
    counted: dict[int, int] = field(default_factory=dict)
    planned: dict[int, int] = field(default_factory=dict)

    def close_deeper_than(self, indent: int) -> None:
        for level in [level for level in self.counted.keys() | self.planned.keys() if level > indent]:
            counted, planned = self.counted.pop(level, 0), self.planned.pop(level, None)
            if planned is not None and (planned != counted or not planned):
                self.unsettled = self.unsettled or f"{counted} of {planned} planned subtests ran"


class TapReader:
    def __init__(self) -> None:
        self.bailed: str | None = None
        self.planned = self.counted = 0
        self.explains: Point | None = None
        """The point that the last line was a diagnostic of, if it was one."""
        self._last: Point | None = None
        self._subtests = _Subtests()
        self._after_point = False
        self._yaml_indent: int | None = None
        self._wants_message = False

    @property
    def unclaimed_failure(self) -> str | None:
        """A failing subtest that no top-level point has followed."""
        return self._subtests.failed

    def feed(self, line: str) -> Point | None:
        """Read one line; give the top-level point that it is, if it is one."""
        self.explains = None
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if self.bailed is not None or not text or self._in_yaml(text, indent):
            return None
        self._after_point = False
        if text.lower().startswith("bail out!"):
            self.bailed = text[len("bail out!") :].strip()
        elif match := _POINT.match(text):
            self._after_point = True
            return self._read_point(
                bool(match.group(1)), text[match.end() - text[: match.end()].endswith("#") :], indent
            )
        elif plan := _PLAN.match(text):
            if indent:
                self._subtests.planned[indent] = int(plan[1])
            else:
                self.planned = int(plan[1])
        elif text.startswith("# Subtest"):
            self._last = None
        elif text.startswith("#") and self._last and self._last.verdict is Verdict.FAIL:
            self.explains = self._last
            self._note(text.lstrip("# "))
        return None

    def _read_point(self, failed: bool, rest: str, indent: int) -> Point | None:
        name = _COMMENT.split(rest, maxsplit=1)[0].strip()
        directive = _DIRECTIVE.search(rest)
        subtests = self._subtests
        subtests.close_deeper_than(indent)
        if indent:
            self._last = None
            subtests.counted[indent] = subtests.counted.get(indent, 0) + 1
            if directive:
                subtests.unsettled = (
                    subtests.unsettled or f"the subtest `{name}` is marked {directive[1].upper()}"
                )
            elif failed:
                subtests.failed = subtests.failed or f"the subtest `{name}` failed"
            return None
        if subtests.failed or (failed and not directive):
            point = Point(name, Verdict.FAIL, subtests.failed, subtests.detail)
        elif directive:
            point = Point(name, Verdict.NONE, f"it is marked {directive[1].upper()} {directive[2]}".strip())
        else:
            point = Point(name, Verdict.NONE if subtests.unsettled else Verdict.PASS, subtests.unsettled)
        self._last, self._subtests = point, _Subtests()
        self.counted += 1
        return point

    def _in_yaml(self, text: str, indent: int) -> bool:
        if self._yaml_indent is None:
            if not (self._after_point and indent and text == "---"):
                return False
            self._yaml_indent, self._wants_message = indent, False
        elif indent < self._yaml_indent or (indent == self._yaml_indent and text == "..."):
            self._yaml_indent, self._after_point = None, False
            if text != "...":
                return False
        elif self._wants_message:
            self._wants_message = False
            self._note(text)
        elif indent == self._yaml_indent and (message := _YAML_MESSAGE.match(text)):
            self._wants_message = bool(_BLOCK_SCALAR.fullmatch(message[1]))
            self._note("" if self._wants_message else message[1].strip("'\""))
        self.explains = self._last
        return True

    def _note(self, detail: str) -> None:
        if self._last:
            self._last.detail = self._last.detail or detail
        elif self._subtests.failed:
            self._subtests.detail = self._subtests.detail or detail
