"""Reading one of Seal's JSON config files into its model, with every fault as a finding."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

from seal.common.errors import Finding, FindingsError, Rule, SealError
from seal.common.text import read_text

MOST_FINDINGS = 50


Model = TypeVar("Model")


def load_config(model: type[Model], path: Path, shown_as: str, rule: Rule) -> Model:
    """The file as `model`, or the model's defaults if there is no file. Raises `FindingsError`."""
    if not path.exists():
        return model()
    from pydantic import TypeAdapter, ValidationError

    def fault(code: str, message: str, line: int | None, fix: str) -> Finding:
        return Finding(rule, code, message, shown_as, line, fix)

    try:
        text = read_text(path, shown_as)
        data = json.loads(text, object_pairs_hook=_refuse_repeats)
    except SealError as error:
        raise FindingsError([fault("config-unreadable", error.message, None, error.fix)]) from None
    except (ValueError, RecursionError) as error:
        message = f"This is not valid JSON: {getattr(error, 'msg', error)}."
        fix = "Correct it. JSON takes double quotes, and has no comments or trailing commas."
        raise FindingsError([fault("config-syntax", message, getattr(error, "lineno", None), fix)]) from None
    if isinstance(data, dict):
        data.pop("$schema", None)
    try:
        return TypeAdapter(model).validate_json(json.dumps(data))
    except ValidationError as error:
        findings = []
        for problem in error.errors()[:MOST_FINDINGS]:
            key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"]).lstrip(".")
            unknown = problem["type"] in ("extra_forbidden", "unexpected_keyword_argument")
            reason = "Seal knows no such field" if unknown else problem["msg"].removeprefix("Value error, ")
            fix = f"{'Remove or rename' if unknown else 'Set'} `{key or 'the top level'}`"
            message = f"`{key}`: {reason}." if key else f"{reason}."
            line = line_of(text, problem["loc"])
            findings.append(fault("config-field", message, line, f"{fix}; `seal schema` lists the fields."))
        raise FindingsError(findings) from None


_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"\s*:?|[{}\[\],]')


def line_of(text: str, location: tuple[int | str, ...]) -> int:
    """The line in valid JSON `text` of the value at `location`, or of the nearest thing that holds it."""
    here: list[int | str | None] = []
    best, best_depth = 0, 0
    for token in _TOKEN.finditer(text):
        word = token.group()
        if word.endswith(":"):
            here[-1] = json.loads(word[:-1])
        depth = len(here)
        if word not in "]}," and depth > best_depth and tuple(here) == location[:depth]:
            best, best_depth = token.start(), depth
        if word in "[{":
            here.append(0 if word == "[" else None)
        elif word in "]}":
            here.pop()
        elif word == "," and isinstance(here[-1], int):
            here[-1] += 1
    return text.count("\n", 0, best) + 1


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key `{key}` appears twice in one object")
    return dict(pairs)
