import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
import zlib

import pytest

from seal.common import archives
from seal.common.scrub import Scrubber, Unscrubbable

SECRET = "tide-pool-4417-x"
SCRUBBER = Scrubber([SECRET])
TEXT = f"password={SECRET}\n".encode() * 3
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tarred(data):
    packed, entry = io.BytesIO(), tarfile.TarInfo("inner")
    entry.size = len(data)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def untarred(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return archive.extractfile("inner").read()


PACKINGS = {
    "zip": (lambda data: zipped({"inner": data}), lambda data: unzipped(data)["inner"]),
    "tar": (tarred, untarred),
    "gzip": (gzip.compress, gzip.decompress),
    "zlib": (zlib.compress, zlib.decompress),
    "page": (
        lambda data: b'<a href="data:application/zip;base64,%b">' % base64.b64encode(zipped({"inner": data})),
        lambda page: unzipped(base64.b64decode(page.split(b",")[1][:-2]))["inner"],
    ),
    "body": (
        lambda data: json.dumps({"body": base64.encodebytes(gzip.compress(data)).decode()}).encode(),
        lambda text: gzip.decompress(base64.b64decode(json.loads(text)["body"])),
    ),
}


@pytest.mark.parametrize("outer", PACKINGS)
def test_what_is_packed_is_scrubbed_and_still_opens(outer):
    pack, unpack = PACKINGS[outer]
    for pack_inner, unpack_inner in PACKINGS.values():
        assert unpack_inner(unpack(SCRUBBER.file(pack(pack_inner(TEXT))))) == b"password=***\n" * 3
    clean = pack(b"nothing to hide")
    assert SCRUBBER.file(clean) == clean


def test_content_decides_and_not_the_name():
    assert SCRUBBER.evidence("shot.png", TEXT) == b"password=***\n" * 3
    assert SCRUBBER.evidence("log.txt", PICTURE) == PICTURE
    assert SCRUBBER.file(TEXT.decode().encode("utf-16")).decode("utf-16") == "password=***\n" * 3
    assert SCRUBBER.evidence("a.txt", zipped({"a": TEXT})[:-30]).startswith(
        b"a.txt was left out: it is damaged"
    )


def test_names_are_scrubbed_and_so_is_the_hash_of_a_body():
    old = hashlib.sha1(TEXT).hexdigest()
    files = unzipped(
        SCRUBBER.file(zipped({f"resources/{old}": TEXT, "index": old, f"{SECRET}.png": PICTURE}))
    )
    new = files["index"].decode()
    assert new != old
    assert files == {f"resources/{new}": b"password=***\n" * 3, "index": new.encode(), "***.png": PICTURE}


def test_json_stays_json():
    lines = b'{"pin": 441700, "said": "pin 441700"}\n{"other": 1}\n'
    scrubbed = Scrubber(["441700"]).file(lines)
    assert list(map(json.loads, scrubbed.splitlines())) == [{"pin": 0, "said": "pin ***"}, {"other": 1}]


def nested(depth):
    return gzip.compress(nested(depth - 1)) if depth else TEXT


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (zipped({"a": bytes(60_000), "b": gzip.compress(bytes(60_000))}), "too much"),
        (zipped({str(number): b"" for number in range(51)}), "too much"),
        (nested(9), "too deeply"),
        (gzip.compress(TEXT) + TEXT, "damaged"),
        (zipped({"a": b"\x28\xb5\x2f\xfd" + bytes(20)}), "format"),
        (PICTURE + TEXT, "holds a secret"),
        (b"%PDF-1.7\nstream\n" + zlib.compress(TEXT) + b"\nendstream", "holds a secret"),
    ],
    ids=["large", "many", "deep", "trailing", "zstd", "picture", "pdf"],
)
def test_what_cannot_be_scrubbed_is_refused_unless_there_are_no_secrets(monkeypatch, content, why):
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(archives, "MOST_MEMBERS", 50)
    with pytest.raises(Unscrubbable, match=why):
        SCRUBBER.file(content)
    assert Scrubber([]).file(content) == content
