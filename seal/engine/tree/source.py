"""Reading a test's code: Python, and enough of JavaScript to tell code from comments and literals."""

import ast
import re
import warnings
from dataclasses import dataclass

SOURCE = re.compile(r"\.[cm]?[jt]sx?$")
LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml")

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
      | (?P<string>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)
      | [`{}/]""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"[][(){}]")
_TEMPLATE_TEXT = re.compile(r"((?:[^`\\$]|\\.|\$(?!\{))*+)(\$\{|`)?", re.DOTALL)
_REGEX = re.compile(r"/((?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+)/")
# After a value a slash divides; after one of these it opens a regular expression.
_BEFORE_REGEX = re.compile(r"(?:^|[(,=:\[!&|?{;+*%>~^-]|\b(?:return|case|typeof|await))\s*$")


@dataclass(frozen=True, slots=True)
class Script:
    """`code` is the source with comments and literals blanked out, each line where it was."""

    code: str
    strings: tuple[str, ...]
    regexes: tuple[str, ...]

    def lines_matching(self, pattern: re.Pattern[str]) -> list[int]:
        lines, line, position = [], 1, 0
        for match in pattern.finditer(self.code):
            line += self.code.count("\n", position, match.start())
            position = match.start()
            lines.append(line)
        return list(dict.fromkeys(lines))

    def line_at(self, position: int) -> int:
        return self.code.count("\n", 0, position) + 1

    def closing(self, opening: int) -> int:
        """Where the bracket at `opening` is closed."""
        depth = 0
        for bracket in _BRACKET.finditer(self.code, opening):
            depth += 1 if bracket[0] in "([{" else -1
            if not depth:
                return bracket.start()
        return len(self.code)

    def statement_end(self, start: int) -> int:
        """Where the block or the statement that follows `start` ends."""
        position = len(self.code) - len(self.code[start:].lstrip())
        while position < len(self.code) and self.code[position] not in ";\n}":
            if self.code[position] == "{":
                return self.closing(position)
            position = (self.closing(position) if self.code[position] in "([" else position) + 1
        return position


def parse_python(source: str) -> ast.Module:
    # The runner's Python may be newer than Seal's, so a syntax error is left for the run to report.
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def read_script(source: str) -> Script:
    code, strings, regexes = [], [], []
    braces_are_templates: list[bool] = []
    position = 0
    while token := _TOKEN.search(source, position):
        start, end, word = token.start(), token.end(), token.group()
        is_code = False
        if token["string"]:
            strings.append(word[1:-1])
        elif word == "`" or (word == "}" and braces_are_templates and braces_are_templates.pop()):
            text = _TEMPLATE_TEXT.match(source, end)
            assert text  # The pattern matches nothing at all, too.
            strings.append(text[1])
            end = text.end()
            if text[2] == "${":
                braces_are_templates.append(True)
        elif word == "/" and (regex := _regex_at(source, start)):
            regexes.append(regex[1])
            end = regex.end()
        elif not token["comment"]:
            is_code = True
            if word == "{":
                braces_are_templates.append(False)
        code += [source[position:start], word if is_code else " " + "\n" * source.count("\n", start, end)]
        position = end
    return Script("".join(code) + source[position:], tuple(strings), tuple(regexes))


def _regex_at(source: str, start: int) -> re.Match[str] | None:
    return _REGEX.match(source, start) if _BEFORE_REGEX.search(source[max(0, start - 80) : start]) else None
