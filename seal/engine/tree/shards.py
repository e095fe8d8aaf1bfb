"""Splitting the suite across machines."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.tree.model import Outcome


@dataclass(frozen=True, slots=True)
class Shard:
    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """Every `count`th translated outcome, so that slow groups are spread over all the shards."""
        return [outcome for outcome in outcomes if outcome.translated][self.index - 1 :: self.count]


def parse_shard(text: str, source: str) -> Shard:
    match = re.fullmatch(r"\s*([0-9]{1,4})/([0-9]{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        message = f"{source} is `{text}`, which names no shard."
        raise SealError("usage", message, "Write it as I/N, with I from 1 to N: `2/3`.")
    return Shard(int(match[1]), int(match[2]))


def asked_shard(flag: str | None = None) -> Shard | None:
    if flag is not None:
        return parse_shard(flag, "--shard")
    variable = os.environ.get("SEAL_SHARD")
    return parse_shard(variable, "SEAL_SHARD") if variable else None
