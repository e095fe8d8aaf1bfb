"""Reading what people write, and showing it safely."""

import os
import re

from seal.engine.errors import SealError

MAX_TEXT_BYTES = 4 * 1024 * 1024

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
# Control codes other than tab and newline, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_text(path: str | os.PathLike[str], shown_as: str | None = None) -> str:
    """The text of a file that a person wrote: UTF-8, without its byte order mark, lines ending in LF."""
    name = shown_as or os.fspath(path)
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
                raise SealError("config", f"{name} is larger than 4 MiB.", f"Shorten {name}.")
            text = file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SealError("config", f"{name} is not UTF-8 text.", f"Save {name} as UTF-8.") from None
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}."
        raise SealError("config", message, f"Make {name} a readable file.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """`text` with nothing left in it that a terminal would act on."""
    return _UNPRINTABLE.sub("", _ESCAPE_SEQUENCE.sub("", text))


def some(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    """The first few of `names`, and how many were left out."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
