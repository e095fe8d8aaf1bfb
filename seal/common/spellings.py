"""The parts of a secret that are secrets too, and the encodings of one that no reading undoes."""

import base64
import binascii
import contextlib
import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from seal.common.readings import readings, skeleton

# A longer value is a file, which is not put in a URL or printed as a list of numbers.
LONGEST_TYPED = 1024
# A short or wordy value in capitals is more likely the name of a variable.
_SHORTEST_IN_ANY_CASE = 12
# Fewer bytes than these are readable by chance.
_SHORTEST_DECODED = 6

_URL = re.compile(
    r"(?P<scheme>[\w+.:-]{1,40}://)(?:(?P<user>[^/:@\s]*)(?::(?P<password>[^/\s]+))?@)?(?P<host>[^/?\s]*/?)(?P<path>[^?\s]*)"
)
_NAMED = re.compile(
    r"""(?:(?:password|passwd|pass|pwd|secret|token|key|sig|signature|auth)["']?[ \t]*[=:][ \t]*["']?"""
    r"""|\b(?:bearer|basic|token|apikey|bot)[ \t]+)([^\s"';&,]{6,})""",
    re.IGNORECASE,
)
_USER_AND_PASSWORD = re.compile(r"[\w.@+-]*:(?!//|\d+$)(\S{6,})")
# Unlike a URL's settings, such as `require` or `utf8mb4`.
_RANDOM_WORD = re.compile(r"\b(?=\w*[A-Za-z])(?=\w*\d|\w*[A-Z]{2}[a-z]|\w*[a-z][A-Z]{2})[A-Za-z0-9]{8,}\b")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def parts(secret: str) -> Iterator[str]:
    """The value, the passwords and tokens inside it, and the same of whatever among them is text in base64."""
    for part in _credentials_in(secret.strip()):
        yield part
        with contextlib.suppress(ValueError):
            decoded = base64.b64decode(part + "=" * (-len(part) % 4), b"-_", validate=True).decode().strip()
            if len(decoded) >= _SHORTEST_DECODED and "".join(decoded.split()).isprintable():
                yield from _credentials_in(decoded)


def _credentials_in(text: str) -> Iterator[str]:
    yield text
    if (url := _URL.match(text)) and url["password"]:
        yield from (url["password"], unquote(url["password"]))
    if len(text) > LONGEST_TYPED:
        return
    yield from (spelled for named in _NAMED.findall(text) for spelled in (named, unquote(named)))
    if url:
        keyed = "" if url["password"] else f"{url['user'] or ''} {url['path']}"
        yield from _RANDOM_WORD.findall(f"{keyed} {text[url.end() :]}")
    elif pair := _USER_AND_PASSWORD.fullmatch(text):
        yield pair[1]


def addresses(secret: str) -> Iterator[str]:
    """What a URL shares with every other mention of its server."""
    if url := _URL.match(secret):
        yield url["scheme"] + url["host"]
        if url["password"]:
            yield f"{url['scheme']}{url['user']}:"
            yield f"@{url['host']}{url['path']}"


def skeletons(value: str) -> set[bytes]:
    """What the value comes to in each reading, whether it was quoted first or not."""
    raw = to_bytes(value)
    spelled = {raw}
    if len(raw) <= LONGEST_TYPED:
        spelled |= {*_quoted(value), raw.replace(b" ", b"+"), to_bytes(raw.decode("latin-1"))}
        spelled |= {value.encode(codec, "surrogatepass") for codec in ("utf-16-le", "utf-16-be")}
        if len(value) >= _SHORTEST_IN_ANY_CASE and any(map(str.isdigit, value)):
            spelled |= {raw.lower(), raw.upper()}
        if max(value, default="") <= "\xff":
            spelled.add(value.encode("latin-1"))
        spelled.add(binascii.b2a_qp(raw).replace(b"=\n", b""))
    return {reading.skeleton for text in spelled for reading in readings(text)}


def encodings(value: str, *, embedded: bool) -> set[bytes]:
    """Base64, hex and the like. With `embedded`, also as they are inside a longer encoded text."""
    raw = to_bytes(value)
    sources, found = {raw}, {raw.hex().encode()}
    if len(raw) <= LONGEST_TYPED and embedded:
        wide = value.encode("utf-16-le", "surrogatepass")
        sources |= {*_quoted(value), wide, base64.b64encode(raw)}
        listed = (raw.hex(":"), raw.hex(":").upper(), raw.hex().upper(), wide.hex())
        numbers = (",".join(map(str, raw)), "".join(map(str, raw)), ",".join(map(hex, raw)))
        found |= {base64.b32encode(raw), *(text.encode() for text in (*listed, *numbers))}
        found.add(skeleton(to_bytes(",".join(value))))
    for source in sources:
        # Inside a longer text, such as a Basic header, it starts at one of three offsets, and the
        # characters at each end also depend on its neighbours.
        encoded = [base64.b64encode(source), base64.b64encode(source + b"\n")][: 2 if len(raw) < 12 else 1]
        for offset, first in enumerate((0, 2, 3) if embedded else ()):
            encoded.append(base64.b64encode(bytes(offset) + source)[first : (offset + len(source)) * 4 // 3])
        found |= {*encoded, *(text.replace(b"+", b"-").replace(b"/", b"_") for text in encoded)}
    return found


def _quoted(value: str) -> set[bytes]:
    return set(map(to_bytes, (json.dumps(value)[1:-1], quote(to_bytes(value), safe=""), html.escape(value))))
