"""Stand-ins for the file names that hold a secret, in the list of an application's files that results keep."""

import contextlib
import hashlib
import os
import re
from functools import cache
from pathlib import Path

from seal.common.scrub import MASK, Scrubber
from seal.engine.git.fingerprint import Application

_NAME = re.compile(rb"[^/\0]+")
_VEIL = MASK + b"#"


def veiled(application: Application, scrubber: Scrubber) -> Application:
    if not scrubber.secrets:
        return application
    records = [record.partition(b"\t") for record in application.records()]
    paths = b"\0".join(path for _, _, path in records)
    secret = set()
    for start, end in scrubber.spans(paths):
        first = max(paths.rfind(b"/", 0, start), paths.rfind(b"\0", 0, start)) + 1
        rest = _NAME.match(paths, end - 1)
        secret.update(_NAME.findall(paths, first, rest.end() if rest else end))
    secret = {name for name in secret if name != b".." and not name.startswith(_VEIL)}
    if not secret:
        return application
    paths = _NAME.sub(lambda name: _veil(name[0]) if name[0] in secret else name[0], paths)
    pairs = zip(records, paths.split(b"\0"), strict=True)
    return Application.of([facts + tab + path for (facts, tab, _), path in pairs])


def unveiled(application: Application, root: Path) -> Application:
    """With the names that the checkout has. A stand-in that fits no file, or two, reads as a change."""

    @cache
    def name_in(directory: bytes, name: bytes) -> bytes:
        with contextlib.suppress(OSError, ValueError):
            beside = os.listdir(os.path.join(bytes(root), directory))
            [name] = [each for each in beside if _veil(each) == name]
        return name

    def restored(record: bytes) -> bytes:
        facts, tab, path = record.partition(b"\t")
        names: list[bytes] = []
        for name in path.split(b"/"):
            names.append(name_in(b"/".join(names), name) if name.startswith(_VEIL) else name)
        return facts + tab + b"/".join(names)

    records = application.records()
    if _VEIL not in b"".join(records):
        return application
    return Application.of([restored(record) if _VEIL in record else record for record in records])


def _veil(name: bytes) -> bytes:
    """Enough to tell a file from those beside it, and too little to single out a guess at its name."""
    return _VEIL + hashlib.sha256(name).hexdigest()[:4].encode()
