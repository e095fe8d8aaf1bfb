"""What the rest of Seal may ask of a type of runner."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from seal.engine.runners import TYPES, type_named
from seal.engine.runners.interface import Job, Messages
from seal.engine.tree.config import RunnerConfig
from seal.engine.tree.model import Group, Tree


class Fault(NamedTuple):
    code: str
    message: str
    line: int | None
    fix: str


Located = tuple[str, Fault]
"""A fault and its path from the tree's root."""
LineOf = Callable[[str], int | None]
"""The line of a field in a runner's entry in the config."""


class RunnerType:
    """The defaults know nothing of a group's files, so they also serve for a group with no runner."""

    in_cluster = False
    extra = ""  # Of Seal's package, if it needs one.
    entry_point = ""  # The file at a group's root that it starts from.
    root_files: tuple[str, ...] = ()  # As globs. If there are any, a group's root may hold no others.
    outer_configs: tuple[str, ...] = ()  # What its framework may read from the directories above a group.
    sources = re.compile("(?!)")  # The files in its framework's language.
    collected = re.compile("(?!)")  # The files that it runs, as paths from an outcome.
    collected_in_words = ""
    tests_are_code = True

    @property
    def name(self) -> str:
        return self.__module__.rpartition(".")[2]

    def needed_file(self, runner: RunnerConfig) -> str:
        """Its entry point, if it has one, from the tree's root."""
        return self.entry_point and f"{runner.name}/{self.entry_point}"

    def used_at_root(self, group: Group, name: str) -> bool:
        """Whether one of `root_files` brings in the file `name`."""
        return False

    def declares_tests(self, path: str, source: str) -> bool:
        return False

    def faults(self, tree: Tree, runner: RunnerConfig, line_of: LineOf) -> Iterable[Located]:
        """What would keep the runner from starting."""
        return ()

    def test_faults(self, source: str) -> Iterable[Fault]:
        """What is wrong in a file that it collects."""
        return ()

    def image(self, tree: Tree, runner: RunnerConfig) -> tuple[dict[str, Any], list[str]]:
        """For its pod: the arguments of `docker_build` other than `ref`, and the files that decide them."""
        raise NotImplementedError

    def run_here(self, root: Path, job: Job) -> Messages:
        raise NotImplementedError

    def debug(self, root: Path, job: Job, arguments: Sequence[str], stdout: int) -> int:
        """Run one outcome on this terminal, printing to the descriptor `stdout`, and give an exit code."""
        raise NotImplementedError


def likely_runner_type(group: Group) -> str | None:
    """The type that a group's files are written for."""
    types = {name: type_named(name) for name in TYPES}
    started = [name for name, each in types.items() if each.entry_point in group.shared_files]
    files = [file for outcome in group.outcomes for file in outcome.files]
    fitting = started[:1] or [n for n, each in types.items() if any(map(each.collected.fullmatch, files))]
    return fitting[0] if len(fitting) == 1 else None
