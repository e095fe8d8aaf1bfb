"""New files and edits to old ones, made all together or not at all."""

import codecs
import contextlib
import difflib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import SealError
from seal.engine.setup.suggestions import Suggestion


@dataclass(frozen=True, slots=True)
class Change:
    """`path` is from the project root. `before` is None for a new file."""

    path: str
    before: bytes | None
    after: bytes

    def diff(self) -> str:
        old, new = ((data or b"").decode("utf-8-sig").splitlines() for data in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm=""))


def edited(root: Path, path: str, edits: Sequence[Suggestion]) -> Change:
    """The file after `edits`. Its byte order mark and other lines stay, and new lines end as most of them do."""
    before = (root / path).read_bytes() if os.path.lexists(root / path) else None
    mark = codecs.BOM_UTF8 if before and before.startswith(codecs.BOM_UTF8) else b""
    text = (before or b"").removeprefix(mark)
    ends = re.findall(rb"\r\n|\r|\n", text)
    lines, end = text.splitlines(keepends=True), max((b"\n", b"\r\n", b"\r"), key=ends.count)
    for edit in edits:
        start = (edit.line or 1) - 1
        lines[start : start + edit.replaces] = edit.config.encode().replace(b"\n", end).splitlines(True)
    return Change(path, before, mark + b"".join(lines))


def refuse_blocked(root: Path, changes: Sequence[Change]) -> None:
    for change in changes:
        for parent in (root / change.path).parents:
            if os.path.lexists(parent) and not parent.is_dir():
                shown = os.path.relpath(parent, root)
                message = f"{shown} is not a directory, and {change.path} belongs in it. Nothing was written."
                raise SealError("config", message, f"Move or rename {shown}.")


@contextlib.contextmanager
def made(root: Path, changes: Sequence[Change]) -> Iterator[None]:
    """Make the changes, and take them back if one of them or the block fails, or a signal comes."""
    with contextlib.ExitStack() as tidying, contextlib.ExitStack() as undoing:
        for change in changes:
            # Through a link, it is the file behind it that changes.
            path = Path(os.path.realpath(root / change.path))
            if change.before is None:
                _create(path, change.after, undoing)
                continue
            if path.read_bytes() != change.before:
                message = f"{change.path} changed while `seal init` was running. Nothing was written."
                raise SealError("usage", message, "Run it again.")
            # Putting the old file back is a rename, which a full disk does not stop.
            old, new = (path.with_name(f".{path.name}.seal-{os.getpid()}.{age}") for age in ("old", "new"))
            tidying.callback(old.unlink, missing_ok=True)
            tidying.callback(new.unlink, missing_ok=True)
            shutil.copy2(path, old)
            new.write_bytes(change.after)
            shutil.copymode(path, new)
            undoing.callback(old.replace, path)
            new.replace(path)
        yield
        undoing.pop_all()


def _create(path: Path, content: bytes, undoing: contextlib.ExitStack) -> None:
    for directory in reversed(path.parents):
        if not directory.exists():
            directory.mkdir()
            undoing.callback(shutil.rmtree, directory, ignore_errors=True)
    mode = 0o777 if content.startswith(b"#!") else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        undoing.callback(path.unlink, missing_ok=True)
        file.write(content)
