"""What a Playwright trace needs beyond masking: its JSON must still parse, and keystrokes can spell a value."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from seal.common.scrub import MASK, Scrubber, Unscrubbable
from seal.common.spellings import to_bytes

_ACTION = re.compile(rb'^\{"type":"before".*', re.MULTILINE)
_KEY_NAME = re.compile(r"\A(?:Shift\+)?(?:Key|Digit)?(?=.\Z)")
_MODIFIERS = ("Shift", "CapsLock")
_GROWING = range(4, 9)


def keep_json_whole(content: bytes, scrubber: Scrubber) -> bytes:
    """`content` scrubbed. A document, or a line, that was JSON still is."""
    scrubbed = scrubber.data(content)
    if scrubbed == content or not content.lstrip().startswith((b"{", b"[")):
        return scrubbed
    if _parsed(content) is not None:
        return _mended(content, scrubbed, scrubber)
    lines = zip(content.split(b"\n"), scrubbed.split(b"\n"), strict=True)
    return b"\n".join(_mended(before, after, scrubber) for before, after in lines)


def refuse_typed_keys(members: Sequence[bytes], scrubber: Scrubber) -> None:
    """A value typed a key at a time is in a trace's actions, and grows in its snapshots and requests."""
    typed = ["".join(_keys(member)) for member in members if _ACTION.search(member)]
    if not typed:
        return
    everything = b"\0".join(members)
    if any(map(scrubber.holds, typed)) or any(_grows(value, everything) for value in scrubber.sought.values):
        raise Unscrubbable("a secret was typed into it key by key. Enter it with `fill()` to keep the trace")


def _keys(member: bytes) -> Iterator[str]:
    for line in _ACTION.findall(member):
        action = _parsed(line) or {}
        given = action.get("params")
        if isinstance(given, dict) and not str(action.get("method")).endswith("Up"):
            key = str(given.get("key") or given.get("text") or given.get("value") or "")
            yield "" if key in _MODIFIERS else " " if key == "Space" else _KEY_NAME.sub("", key)


def _grows(value: str, data: bytes) -> bool:
    """Whether each of several beginnings of the value occurs without the character that follows it."""
    counts = (data.count(to_bytes(value[:length])) for length in _GROWING)
    return all(shorter > longer for shorter, longer in pairwise(counts))


def _mended(before: bytes, after: bytes, scrubber: Scrubber) -> bytes:
    if before == after or _parsed(after) is not None or (document := _parsed(before)) is None:
        return after
    return json.dumps(_each_string(document, scrubber), separators=(",", ":")).encode()


def _each_string(value: Any, scrubber: Scrubber) -> Any:
    if isinstance(value, str):
        return scrubber.text(value)
    if isinstance(value, list):
        items = [_each_string(item, scrubber) for item in value]
        return MASK.decode() if scrubber.spans(json.dumps(items).encode(), words=False) else items
    if isinstance(value, dict):
        fields = {scrubber.text(key): _each_string(item, scrubber) for key, item in value.items()}
        return MASK.decode() if scrubber.spans(json.dumps(fields).encode(), words=False) else fields
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return 0 if is_number and scrubber.holds(str(value)) else value


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None
