"""Reading what people write, and showing it safely."""

import errno
import os
import re
import stat
from collections.abc import Callable

from seal.common.errors import SealError

MAX_TEXT_BYTES = 4 * 1024 * 1024

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
# Control codes other than tab and newline, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class TooLarge(ValueError):
    """A file past the limit for its kind."""


def read_bounded(path: str | os.PathLike[str], most: int) -> bytes:
    """All of a plain file of up to `most` bytes. A pipe or a device, which may never end, is an `OSError`."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            reason = "Is a directory" if stat.S_ISDIR(facts.st_mode) else "Is a pipe or a device"
            raise OSError(errno.EINVAL, reason, path)
        if facts.st_size > most:
            raise TooLarge(path)
        return os.read(descriptor, facts.st_size)
    finally:
        os.close(descriptor)


def read_text(path: str | os.PathLike[str], shown_as: str | None = None) -> str:
    """The text of a file that a person wrote: UTF-8, without its byte order mark, lines ending in LF."""
    name = shown_as or os.fspath(path)
    try:
        text = read_bounded(path, MAX_TEXT_BYTES).decode("utf-8-sig")
    except TooLarge:
        raise SealError("config", f"{name} is larger than 4 MiB.", f"Shorten {name}.") from None
    except UnicodeDecodeError:
        raise SealError("config", f"{name} is not UTF-8 text.", f"Save {name} as UTF-8.") from None
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}."
        raise SealError("config", message, f"Make {name} a readable file.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """`text` with nothing left in it that a terminal would act on."""
    return _UNPRINTABLE.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    """`text` made printable, with each run of white space as one space."""
    return " ".join(printable(text).split())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def map_strings(data: object, change: Callable[[str, str], str], key: str = "") -> object:
    """JSON `data` with each string replaced by `change(string, the key that it is under)`."""
    if isinstance(data, dict):
        return {name: map_strings(value, change, name) for name, value in data.items()}
    if isinstance(data, list):
        return [map_strings(item, change, key) for item in data]
    return change(data, key) if isinstance(data, str) else data


def some(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    """The first few of `names`, and how many were left out."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
