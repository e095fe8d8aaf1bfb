"""Who must approve a change to a path, by the one CODEOWNERS file that the platform would read."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.git.codeowners_globs import ANY_DEPTH, Progress, examples
from seal.engine.git.codeowners_syntax import Rule, github_rules, gitlab_rules
from seal.engine.git.repo import find_repository

Platform = Literal["GitHub", "GitLab"]

LOCATIONS: dict[Platform, tuple[str, ...]] = {
    "GitHub": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "GitLab": ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
}
MAX_PATTERN_CHARACTERS = 1000
GITHUB_MAX_BYTES = 3_000_000

_REMOTE = re.compile(r"^(\S+)\t(?:[\w+]+://)?(?:[^@/\s]*@)?([^/:\s]+)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Ownership:
    """`owners` is empty when a change needs no approval. `rule` is the line that decided, if any did."""

    owners: tuple[str, ...]
    rule: Rule | None


@dataclass(frozen=True)
class CodeOwners:
    """A repository's CODEOWNERS. Paths start at `top`; `path` is None when there is no such file."""

    top: Path
    platform: Platform
    path: str | None
    rules: tuple[Rule, ...] = ()
    unusable: str = ""
    """Why the file owns nothing, whatever it says."""
    shadowed: tuple[str, ...] = ()
    """Other CODEOWNERS files, which the platform does not read."""

    @property
    def path_to_edit(self) -> str:
        """`path`, or else where a new file belongs."""
        return self.path or f".{self.platform.lower()}/CODEOWNERS"

    @property
    def own_places(self) -> tuple[str, ...]:
        """The file, and each place where a new one would be read instead of it."""
        places = LOCATIONS[self.platform]
        return places[: places.index(self.path_to_edit) + 1]

    def ownership(self, path: str) -> Ownership:
        """Who must approve a change to the file at `path`."""
        return self._decide(self._start.follow(path))

    def unowned_additions(self, directory: str) -> Iterator[tuple[str, Ownership]]:
        """Files that could be added below `directory` with no approval: an example for each way."""
        progress = self._start.follow(directory)
        if progress not in self._openings:
            # A path is unowned because no line matches it, or because one without owners does.
            ways = [rest for index, rest in progress.remainders() if not self.rules[index].requires_approval]
            paths = (path for way in [(ANY_DEPTH, "*"), *ways] for path in examples(way))
            found: dict[Ownership, str] = {}
            for path in dict.fromkeys(paths):
                ownership = self._decide(progress.follow(path))
                if not ownership.owners:
                    found.setdefault(ownership, path)
            self._openings[progress] = found
        for ownership, path in self._openings[progress].items():
            yield os.path.join(directory, path), ownership

    def _decide(self, progress: Progress) -> Ownership:
        matching = [self.rules[index] for index in progress.matched]
        winners = {rule.section: rule for rule in matching if not rule.invalid}
        winners |= {rule.section: rule for rule in matching if rule.exclusion}
        required = [rule for rule in winners.values() if rule.requires_approval]
        owners = tuple(dict.fromkeys(owner for rule in required for owner in rule.owners))
        deciding = required or list(winners.values()) or matching
        return Ownership(owners, max(deciding, key=lambda rule: rule.line, default=None))

    @cached_property
    def _start(self) -> Progress:
        return Progress.start([rule.pattern for rule in self.rules])

    @cached_property
    def _openings(self) -> dict[Progress, dict[Ownership, str]]:
        return {}


def read_codeowners(directory: Path) -> CodeOwners:
    """The CODEOWNERS of the repository around `directory`, which is itself the top if there is none."""
    repository = find_repository(directory)
    top = repository.top if repository else directory
    platform = _platform(top, (repository.answer("remote", "--verbose") if repository else None) or "")
    everywhere = dict.fromkeys((*LOCATIONS["GitHub"], *LOCATIONS["GitLab"]))
    present = [path for path in everywhere if _exists(top / path)]
    path = next((path for path in LOCATIONS[platform] if path in present), None)
    shadowed = tuple(other for other in present if other != path)
    if path is None:
        return CodeOwners(top, platform, None, shadowed=shadowed)
    file, rules, unusable = top / path, [], ""
    if file.is_symlink():
        unusable = f"{path} is a symbolic link, and {platform} reads the link, not its target."
    elif platform == "GitHub" and file.stat().st_size >= GITHUB_MAX_BYTES:
        unusable = f"{path} is not under 3 MB, so GitHub ignores it."
    else:
        try:
            text = read_text(file, path)
            if re.search(rf"(?m)^[ \t]*[^\s#]\S{{{MAX_PATTERN_CHARACTERS}}}", text):
                unusable = f"{path} has a path of over {MAX_PATTERN_CHARACTERS:,} characters, which Seal will not read."
            else:
                rules = (github_rules if platform == "GitHub" else gitlab_rules)(text)
        except SealError as error:
            unusable = error.message
    return CodeOwners(top, platform, path, tuple(rules), unusable, shadowed)


def directory_pattern(prefix: str) -> str:
    """The pattern that owns everything under `prefix` on both platforms."""
    return "/" + re.sub(r"([\s*?\[\]\\])", r"\\\1", prefix) if prefix else "*"


def _platform(top: Path, remotes: str) -> Platform:
    """The surest sign decides: a mirror has remotes on both, and a project that moved keeps stray files."""
    named = [(name, _platform_of(host.lower())) for name, host in _REMOTE.findall(remotes)]
    on_gitlab_ci = _is_checked_out(top, "GITLAB_CI", "CI_PROJECT_DIR")
    if on_gitlab_ci and os.environ.get("CI_EXTERNAL_PULL_REQUEST_IID"):
        # GitLab is testing its mirror of a pull request on GitHub.
        return "GitHub"
    if origin := next((platform for name, platform in named if name == "origin" and platform), None):
        return origin
    if on_gitlab_ci:
        return "GitLab"
    if _is_checked_out(top, "GITHUB_ACTIONS", "GITHUB_WORKSPACE") or "GitHub" in dict(named).values():
        return "GitHub"
    for_gitlab = _exists(top / ".gitlab/CODEOWNERS") + _exists(top / ".gitlab-ci.yml")
    for_github = _exists(top / ".github/CODEOWNERS") + any(top.glob(".github/workflows/*.y*ml"))
    return "GitLab" if for_gitlab >= max(for_github, 1) else "GitHub"


def _platform_of(host: str) -> Platform | None:
    if "gitlab" in host:
        return "GitLab"
    return "GitHub" if "github" in host or host.endswith(".ghe.com") else None


def _is_checked_out(top: Path, flag: str, workspace: str) -> bool:
    """Whether this is that platform's CI job, and `top` is no other repository that the job came across."""
    return os.environ.get(flag) == "true" and top.is_relative_to(
        Path(os.environ.get(workspace, top)).resolve()
    )


def _exists(file: Path) -> bool:
    # The platforms mind the name's case even where this disk does not.
    return (file.is_file() or file.is_symlink()) and file.name in os.listdir(file.parent)
