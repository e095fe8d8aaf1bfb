"""The two archives of a run in a pod: the job going in, and the results coming back."""

import base64
import io
import re
import shlex
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from seal.common.errors import SealError
from seal.engine.runners.interface import MAX_FILE_BYTES, Evidence, Remark
from seal.engine.verdicts import PASSED_FILE

REASON_FILE = "reason.txt"
MAX_FILES = 50_000
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def pack_job(
    settings: Mapping[str, str],
    command: Iterable[str],
    files: Mapping[str, Path],
    variables: Mapping[str, str],
) -> bytes:
    """The input of `supervise.sh`. Variables travel outside the archive, so that they touch no disk."""
    if bad := [name for name in variables if not _SHELL_NAME.fullmatch(name)]:
        message = f"`{bad[0]}` in the group's .env cannot be passed to a runner in the cluster."
        raise SealError("config", message, "Name it with letters, digits and underscores only.")
    script = "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
    script += f"set -- {shlex.join(command)}\n"
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        _add(archive, "job.sh", script.encode(), 0o644)
        for name, path in files.items():
            if path.is_file():
                _add(archive, name, path.read_bytes(), path.stat().st_mode & 0o755 | 0o644)
            elif path.is_dir():
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, str(path.readlink())
                archive.addfile(link)
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    content = buffer.getvalue()
    return b"%d %b\n%b" % (len(content), base64.b64encode(exports.encode(errors="surrogateescape")), content)


def unpack_results(stream: IO[bytes], names: Iterable[str]) -> Iterator[Evidence | Remark]:
    """The evidence of `names` in a runner's archive: only plain files, and nothing is extracted."""
    asked = set(names)
    try:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for count, member in enumerate(archive):
                parts = PurePosixPath(member.name).parts
                name, path = "/".join(parts[:2]), "/".join(parts[2:])
                if count > MAX_FILES:
                    yield Remark(f"The runner left over {MAX_FILES} files; the rest were left out.")
                    return
                if not member.isfile() or name not in asked or path in (PASSED_FILE, REASON_FILE):
                    continue
                if member.size > MAX_FILE_BYTES:
                    yield Remark(f"{name}/{path} was left out: a file of evidence may be 64 MiB at most.")
                elif content := archive.extractfile(member):
                    yield Evidence(name, path, content.read())
    except tarfile.TarError as error:
        yield Remark(f"Some of the runner's evidence could not be read: {error}.")


def _add(archive: tarfile.TarFile, name: str, content: bytes, mode: int) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), mode
    archive.addfile(entry, io.BytesIO(content))
