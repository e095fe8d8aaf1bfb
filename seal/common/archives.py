"""Scrubbing a file by what it holds, whatever its name: archives are opened, scrubbed and packed again."""

import base64
import codecs
import contextlib
import gzip
import hashlib
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial

from seal.common.scrub import MASK, Scrubber, Unscrubbable
from seal.common.traces import keep_json_whole, refuse_typed_keys

MOST_UNPACKED_BYTES = 256 * 1024 * 1024
MOST_MEMBERS = 20_000
MOST_DEPTH = 6

_MEDIA = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|\x1a\x45\xdf\xa3|\0...ftyp|wOF[F2][\0O]|%PDF-",
    re.DOTALL,
)
# zstd, 7z, RAR, LZ4, compress, lzip, Snappy, cabinet, bzip2 and xz.
_CLOSED = re.compile(
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|\x1f\x9d|LZIP\x01|\xff\x06\0\0sNaPpY|MSCF\0"
    rb"|BZh[1-9]1AY&SY|\xfd7zXZ\0"
)
_OTHER_FORMAT = "it is packed in a format that Seal cannot search for secrets"
_ZLIB = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_PDF_STREAM = re.compile(rb"stream\r?\n(?=x)")
# A zip or a gzip in base64, on one line or wrapped, as in Playwright's HTML report.
_EMBEDDED = re.compile(rb"(?:UEsDB|H4sI)(?:[\w+/-]{56,}+(?:\r?\n|\\n))*[\w+/-]*+={0,2}")
_SHORTEST_EMBEDDED = 28
_BASE64 = re.compile(rb"[\w+/-]{4}")
_SHA1 = re.compile(rb"[0-9a-f]{40}")
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error)
_UNREADABLE = (*_DAMAGED, OSError, EOFError, ValueError, RuntimeError, OverflowError)


class FileScrubber:
    """For one file: its limits count all that is nested in it."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._room, self._members = MOST_UNPACKED_BYTES, MOST_MEMBERS

    def scrub(self, content: bytes, depth: int = 0) -> bytes:
        if depth > MOST_DEPTH:
            raise Unscrubbable("it nests archives too deeply to be searched for secrets")
        if _CLOSED.match(content):
            raise Unscrubbable(_OTHER_FORMAT)
        try:
            return self._by_kind(content, depth + 1)
        except _UNREADABLE:
            raise Unscrubbable("it is damaged or encrypted, so it cannot be searched for secrets") from None

    def scrub_embedded(self, text: bytes, depth: int = 0) -> bytes:
        return _EMBEDDED.sub(lambda match: self._embedded(match, depth), text)

    def _by_kind(self, content: bytes, depth: int) -> bytes:
        if content.startswith(b"\x1f\x8b\x08"):
            inside = self._take(gzip.GzipFile(fileobj=io.BytesIO(content)).read)
            scrubbed = self.scrub(inside, depth)
            return content if scrubbed == inside and not self._shows(content) else gzip.compress(scrubbed, 6)
        if content[257:263] in (b"ustar\0", b"ustar "):
            return self._tar(content, depth)
        if content.startswith(b"PK\x03\x04") or zipfile.is_zipfile(io.BytesIO(content)):
            return self._zip(content, depth)
        if _MEDIA.match(content):
            streams = _PDF_STREAM.split(content)[1:] if content.startswith(b"%PDF") else []
            if any(map(self._shows, (content, *map(self._inflate, streams)))):
                raise Unscrubbable("it holds a secret, and masking would damage it")
            return content
        if content.startswith(_ZLIB) and (inside := self._inflate(content)):
            scrubbed = self.scrub(inside, depth)
            if scrubbed != inside:
                return zlib.compress(scrubbed)
        for mark, codec in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
            if content.startswith(mark):
                with contextlib.suppress(UnicodeError):
                    content = self._scrubber.text(content.decode(codec)).encode(codec)
        return keep_json_whole(self.scrub_embedded(content, depth), self._scrubber)

    def _zip(self, content: bytes, depth: int) -> bytes:
        members, renamed, changed = [], {}, self._shows(content)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in archive.infolist():
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Unscrubbable(_OTHER_FORMAT)
                inside = self._take(archive.open(entry).read)
                scrubbed, name = self.scrub(inside, depth), self._scrubber.text(entry.filename)
                if scrubbed != inside:
                    # A trace names a request's body by its hash, against which a password could be guessed.
                    renamed[_sha1(inside)] = _sha1(scrubbed)
                changed |= (scrubbed, name) != (inside, entry.filename)
                members.append((entry, name, scrubbed))
        refuse_typed_keys([data for _, _, data in members], self._scrubber)
        if not changed:
            return content
        rename = partial(_SHA1.sub, lambda match: renamed.get(match[0], match[0]))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            unique = {rename(name.encode()).decode(): (entry, data) for entry, name, data in members}
            for name, (entry, data) in unique.items():
                copy = zipfile.ZipInfo(name, entry.date_time)
                copy.external_attr = entry.external_attr
                archive.writestr(copy, data if b"\0" in data else rename(data), zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def _tar(self, content: bytes, depth: int) -> bytes:
        packed, changed = io.BytesIO(), self._shows(content)
        with (
            tarfile.open(fileobj=io.BytesIO(content), mode="r:", ignore_zeros=True) as archive,
            tarfile.open(fileobj=packed, mode="w") as copies,
        ):
            for entry in archive:
                member = archive.extractfile(entry) if entry.isfile() else None
                inside = self._take((member or io.BytesIO()).read)
                scrubbed = self.scrub(inside, depth)
                copy = tarfile.TarInfo(self._scrubber.text(entry.name))
                copy.type = tarfile.REGTYPE if member else entry.type
                copy.linkname = self._scrubber.text(entry.linkname)
                copy.size, copy.mode, copy.mtime = len(scrubbed), entry.mode, entry.mtime
                copies.addfile(copy, io.BytesIO(scrubbed))
                changed |= (scrubbed, copy.name) != (inside, entry.name)
        return packed.getvalue() if changed else content

    def _embedded(self, match: re.Match[bytes], depth: int) -> bytes:
        text = match[0]
        if len(text) < _SHORTEST_EMBEDDED:
            return text
        try:
            inside = base64.urlsafe_b64decode(text.replace(b"\\n", b"") + b"==")
            scrubbed = self.scrub(inside, depth)
        except (Unscrubbable, ValueError):
            # In the middle of other base64, such as a picture's, the first letters were chance.
            return (
                text if _BASE64.fullmatch(match.string[max(0, match.start() - 4) : match.start()]) else MASK
            )
        return text if scrubbed == inside else base64.b64encode(scrubbed)

    def _inflate(self, content: bytes) -> bytes:
        """Two bytes are a weak sign of zlib, so what does not inflate is taken for something else."""
        try:
            return self._take(partial(zlib.decompressobj().decompress, content))
        except zlib.error:
            return b""

    def _take(self, read: Callable[[int], bytes]) -> bytes:
        """An archive's own word on its size is not trusted."""
        data = read(max(0, self._room) + 1)
        self._room -= len(data)
        self._members -= 1
        if self._room < 0 or self._members < 0:
            raise Unscrubbable(
                f"it unpacks to over {MOST_UNPACKED_BYTES >> 20} MiB or {MOST_MEMBERS:,} files, "
                "which is too much to search for secrets"
            )
        return data

    def _shows(self, content: bytes) -> bool:
        return bool(self._scrubber.spans(content, words=False))


def _sha1(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest().encode()
