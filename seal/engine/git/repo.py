"""Asking git, in a way that neither the user's settings nor Seal's questions can disturb."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError


@dataclass(frozen=True, slots=True)
class Repository:
    """The git work tree around a directory. `prefix` leads from `top` to it: empty, or ending in `/`."""

    top: Path
    prefix: str

    def ask(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git at the top of the work tree, whatever its exit code. It never refreshes the index."""
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        return process.run(command, cwd=self.top, stdin=stdin, env=env)

    def output(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """What a git command that must succeed prints."""
        done = self.ask(*arguments, stdin=stdin, env=env)
        if done.returncode:
            message = f"`git {arguments[0]}` failed in {self.top}: {process.complaint(done)}"
            raise SealError("environment", message, "Put right what git reports, then try again.")
        return done.stdout

    def answer(self, *arguments: str) -> str | None:
        """The one line that git prints, or None if it fails."""
        done = self.ask(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")

    def ignored(self, *paths: str) -> list[str]:
        """The untracked files at or under `paths` that git ignores."""
        return split_paths(
            self.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *paths).stdout
        )

    def branch(self) -> str:
        """The current branch; empty on a detached head."""
        return (self.answer("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")


def find_repository(directory: Path) -> Repository | None:
    for top in (directory, *directory.parents):
        if (top / ".git").exists():
            return Repository(top, "" if top == directory else f"{directory.relative_to(top).as_posix()}/")
    return None


def split_paths(output: bytes) -> list[str]:
    """The entries of git's `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]
