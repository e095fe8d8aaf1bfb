"""Where git keeps a directory, which may lie behind a symbolic link or inside a submodule."""

import os
from dataclasses import dataclass
from pathlib import Path

_MOST_LINKS = 40


@dataclass(frozen=True, slots=True)
class Placement:
    """Paths from the top of the repository.

    `pointers` are the links and submodules on the way: changing one swaps the whole directory.
    `prefix` leads to its files (empty, or ending in `/`), or is None if they are not in this repository.
    """

    pointers: tuple[str, ...]
    prefix: str | None
    in_submodule: bool = False

    @property
    def paths(self) -> list[str]:
        """All of it, for git's command line."""
        return [*self.pointers, *([] if self.prefix is None else [self.prefix.rstrip("/") or "."])]


def place(top: Path, directory: Path) -> Placement:
    pointers: list[str] = []
    for _ in range(_MOST_LINKS):
        if not directory.is_relative_to(top):
            directory = directory.resolve()
            if not directory.is_relative_to(top):
                break
        parts = directory.relative_to(top).parts
        for depth in range(1, len(parts) + 1):
            step = top.joinpath(*parts[:depth])
            if step.is_symlink():
                pointers.append("/".join(parts[:depth]))
                directory = Path(os.path.normpath(step.parent.joinpath(step.readlink(), *parts[depth:])))
                break
            if (step / ".git").exists():
                return Placement((*pointers, "/".join(parts[:depth])), None, in_submodule=True)
        else:
            return Placement(tuple(pointers), "".join(f"{part}/" for part in parts))
    return Placement(tuple(pointers), None)
