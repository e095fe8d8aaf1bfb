"""The lines of a CODEOWNERS file, as GitHub and as GitLab read them."""

import re
from dataclasses import dataclass, replace

from seal.engine.git.codeowners_globs import ANY_DEPTH, Pattern


@dataclass(frozen=True, slots=True)
class Rule:
    """One line. Within a section the last match wins, unless an exclusion matches."""

    line: int
    text: str
    pattern: Pattern
    owners: tuple[str, ...]
    section: str = ""
    optional: bool = False
    exclusion: bool = False
    invalid: str = ""
    """Why the platform skips this line, if it does."""

    @property
    def requires_approval(self) -> bool:
        return bool(self.owners) and not (self.optional or self.exclusion or self.invalid)


_ENTRY = re.compile(r"((?:\\.|\S)+)\s*(.*)")
_EMAIL = r"[\w.%+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_GITHUB_OWNER = re.compile(rf"@[A-Za-z0-9][\w-]*(?:/[\w.-]+)?|{_EMAIL}", re.ASCII)
_GITLAB_OWNER = re.compile(
    rf"(?<![\w@])(?:@@(?i:developer|maintainer|owner)s?(?!\S)|@\w[\w.-]*(?:/\w[\w.-]*)*|{_EMAIL})", re.ASCII
)
_GITLAB_SECTION = re.compile(r"(\^?)\[(.*?)\](?:\[[\d\s]*\])?(\s[@\w./\s+-]*)?")
_GITLAB_DEFAULT_SECTION = "codeowners"


def github_rules(text: str) -> list[Rule]:
    rules = []
    for number, line, path, rest in _entries(text):
        owners = tuple(rest.partition("#")[0].split())
        invalid = next((f"`{o}` is no @user, @org/team or email" for o in owners if not _is_owner(o)), "")
        if path.startswith(("!", "\\#")) or re.search(r"(?<!\\)[\[\]]|\*\*\*", path):
            invalid = "GitHub has no `!`, `[ ]`, `***` or `\\#` in patterns"
        if path.strip("/"):
            rules.append(Rule(number, line, _github_pattern(path), owners, invalid=invalid))
    return rules


def gitlab_rules(text: str) -> list[Rule]:
    rules = []
    section, optional, defaults = _GITLAB_DEFAULT_SECTION, False, ""
    for number, line, path, rest in _entries(text):
        if heading := _GITLAB_SECTION.match(line):
            optional, section, defaults = bool(heading[1]), heading[2].lower(), heading[3] or ""
        elif not line.startswith(("[", "^[")):
            exclusion = path.startswith("!")
            # Any text after the path displaces the section's owners, a would-be comment too.
            owners = () if exclusion else tuple(_GITLAB_OWNER.findall(rest or defaults))
            pattern = _gitlab_pattern(path.removeprefix("!"))
            rules.append(Rule(number, line, pattern, owners, section, optional, exclusion))
    required = {rule.section for rule in rules if not rule.optional}
    return [replace(r, optional=False) if r.optional and r.section in required else r for r in rules]


def _entries(text: str) -> list[tuple[int, str, str, str]]:
    """Each line that is no comment: its number, its text, its first word and the rest."""
    lines = ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1))
    entries = ((number, _ENTRY.match(line)) for number, line in lines if not line.startswith("#"))
    return [(number, entry[0], entry[1], entry[2]) for number, entry in entries if entry]


def _is_owner(word: str) -> bool:
    return _GITHUB_OWNER.fullmatch(word) is not None


def _github_pattern(path: str) -> Pattern:
    parts = _parts(path.removeprefix("/").removesuffix("/"))
    if "/" not in path.removesuffix("/"):
        parts.insert(0, ANY_DEPTH)
    if path.endswith("/") or parts[-1] == ANY_DEPTH:
        return (*parts, ANY_DEPTH, "*")
    # Unlike in gitignore, `dir/*` stops at the directory's own files.
    return tuple(parts) if parts[-1] == "*" else (*parts, ANY_DEPTH)


def _gitlab_pattern(path: str) -> Pattern:
    whole = (path[1:] if path.startswith("/") else f"**/{path}").replace("[^", "[!")
    parts = _parts(f"{whole}**/*" if path.endswith("/") else whole)
    # GitLab uses Ruby's fnmatch, in which `**` crosses directories only before a slash.
    return (*parts[:-1], "*" if parts[-1] == ANY_DEPTH else parts[-1])


def _parts(path: str) -> list[str]:
    unescaped = re.sub(r"\\(.)", lambda escape: f"[{escape[1]}]" if escape[1] in "*?[" else escape[1], path)
    return unescaped.split("/")
