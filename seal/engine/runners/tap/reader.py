"""Reading TAP 12 to 14, a line at a time, into a verdict for each point's description."""

import re
from dataclasses import dataclass, field

from seal.engine.verdicts import Verdict

_POINT = re.compile(r"(?:(not\s+)ok(?![A-Za-z]):?|ok(?![^\s#]))(?:\s*\d+(?![^\s#]))?(?:\s+-(?![^\s#]))?")
# A failing point after output that ended in no newline. Prose has these two words too, and a quotation all of them.
_BURIED = re.compile(
    r"""(?:(?<![\s"'`])|(?<=[\s.…%] ))not ok(?= \d| - |$)"""
    r"""|(?<!["'`])not ok(?= \d+ - |(?: \d+| -)? [a-z0-9-]+/[a-z0-9-]+(?!\S))"""
)
_ECHOED = re.compile(r"#\s+not ok")
_ESCAPED = re.compile(r"\\[\\#]")
# In `/home#skip-nav` and `click #todo-list` the mark opens nothing.
_COMMENT = re.compile(r"(?<!\S)#|#(?=\s|SKIP|TODO)")
_DIRECTIVE = re.compile(r"(?:\s+(skip|todo)\S*|(skip|todo)(?:ped|ping)?(?![\w-])\S*)\s*", re.IGNORECASE)
_BAIL = re.compile(r"(?i:bail out!)|[^#]*?Bail out!")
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
        self._plans: list[int] = []
        self._counted = 0
        self.explains: Point | None = None
        """The point that the last line was a diagnostic of, if it was one."""
        self.buried: Point | None = None
        """A failing point that the last line held after something else."""
        self.failed_subtest: str | None = None
        """The description of the failing subtest that the last line was, if it was one."""
        self._last: Point | None = None
        self._quoted: str | None = None
        self._subtests = _Subtests()
        self._after_point = False
        self._yaml_indent: int | None = None
        self._wants_message = False

    def unclaimed(self) -> str | None:
        """At the end of the stream: what is wrong with the subtests that no top-level point has followed."""
        self._leave_yaml(closed=False)
        self._subtests.close_deeper_than(0)
        return self._subtests.failed or self._subtests.unsettled

    def off_plan(self) -> str | None:
        """At the end of the stream: how its points differ from its plans. Each harness that ran may print one."""
        if self._plans and sum(self._plans) != self._counted:
            return f"planned {sum(self._plans)} points, and printed {self._counted}"
        return "printed points beside `1..0`, which skips all" if 0 in self._plans and self._counted else None

    def feed(self, line: str) -> Point | None:
        """Read one line; give the top-level point that it is, if it is one."""
        self.explains = self.buried = self.failed_subtest = None
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if self.bailed is not None or not text or self._in_yaml(text, indent):
            return None
        self._after_point = False
        if (buried := _BURIED.search(text, 1)) and not _ECHOED.match(text):
            rest = _POINT.sub("", text[buried.start() :], count=1)
            name, directive = _describe(rest)
            self.buried = Point(
                name, Verdict.NONE if directive else Verdict.FAIL, directive and f"it is marked {directive}"
            )
            self._counted += 1
            text = text[: buried.start()]
        if match := _POINT.match(text):
            self._after_point = True
            return self._read_point(bool(match[1]), text[match.end() :], indent)
        if bail := _BAIL.match(text):
            self.bailed = text[bail.end() :].strip()
        elif plan := _PLAN.match(text):
            if indent:
                self._subtests.planned[indent] = int(plan[1])
            else:
                self._plans.append(int(plan[1]))
        elif text.startswith("# Subtest"):
            self._last = None
        elif text.startswith("#") and self._last and self._last.verdict is Verdict.FAIL:
            self.explains = self._last
            self._note(text.lstrip("# "))
        return None

    def _read_point(self, failed: bool, rest: str, indent: int) -> Point | None:
        name, directive = _describe(rest)
        subtests = self._subtests
        subtests.close_deeper_than(indent)
        if indent:
            self._last = None
            subtests.counted[indent] = subtests.counted.get(indent, 0) + 1
            if directive:
                subtests.unsettled = (
                    subtests.unsettled or f"the subtest `{name}` is marked {directive.split()[0]}"
                )
            elif failed:
                self.failed_subtest = name
                subtests.failed = subtests.failed or f"the subtest `{name}` failed"
            return None
        if subtests.failed or (failed and not directive):
            point = Point(name, Verdict.FAIL, subtests.failed, subtests.detail)
        elif directive:
            point = Point(name, Verdict.NONE, f"it is marked {directive}")
        else:
            point = Point(name, Verdict.NONE if subtests.unsettled else Verdict.PASS, subtests.unsettled)
        self._last, self._subtests = point, _Subtests()
        self._counted += 1
        return point

    def _in_yaml(self, text: str, indent: int) -> bool:
        if self._yaml_indent is None:
            if not (self._after_point and indent and text == "---"):
                return False
            self._yaml_indent, self._wants_message = indent, False
        elif indent < self._yaml_indent or (indent == self._yaml_indent and text == "..."):
            self._leave_yaml(closed=text == "...")
            if text != "...":
                return False
        elif self._wants_message:
            self._wants_message = False
            self._note(text)
        elif indent == self._yaml_indent and (message := _YAML_MESSAGE.match(text)):
            self._wants_message = bool(_BLOCK_SCALAR.fullmatch(message[1]))
            self._note("" if self._wants_message else message[1].strip("'\""))
        if (point := _POINT.match(text)) and point[1]:
            self._quoted = self._quoted or _describe(text[point.end() :])[0] or text
        self.explains = self._last
        return True

    def _leave_yaml(self, *, closed: bool) -> None:
        # A block that was never closed may have run on into the next subtests.
        if self._quoted and not closed:
            self._subtests.failed = self._subtests.failed or f"the subtest `{self._quoted}` failed"
        self._yaml_indent, self._after_point, self._quoted = None, False, None

    def _note(self, detail: str) -> None:
        if self._last:
            self._last.detail = self._last.detail or detail
        elif self._subtests.failed:
            self._subtests.detail = self._subtests.detail or detail


def _describe(rest: str) -> tuple[str, str | None]:
    """A point's description, and its `SKIP` or `TODO` with the reason given."""
    marks = list(_COMMENT.finditer(_ESCAPED.sub(lambda escape: "  " if escape[0] == "\\\\" else "__", rest)))
    name = rest[: marks[0].start() if marks else None].strip()
    for mark in marks:
        if found := _DIRECTIVE.match(rest, mark.end()):
            return name, f"{(found[1] or found[2]).upper()} {rest[found.end() :]}".strip()
    return name, None
