"""The source lines that an explanation quotes. Only a run knows the secrets, so it saves them scrubbed."""

import contextlib
import json
from dataclasses import replace

from seal.common.scrub import Scrubber
from seal.common.text import printable
from seal.engine.credentials.env_file import declares_providers
from seal.engine.explain.evidence import QUOTES_FILE, EvidenceFiles
from seal.engine.explain.failure import Failure
from seal.engine.explain.packet import Place
from seal.engine.explain.sources import Sources
from seal.engine.project import Project
from seal.engine.tree.model import Outcome
from seal.engine.verdicts import Result


class Quoter:
    def __init__(self, project: Project, scrubber: Scrubber) -> None:
        self._sources = Sources(project, scrubber.line)

    def quotes(self, outcome: Outcome, result: Result) -> bytes:
        """What to save as the failure's `QUOTES_FILE`."""
        places = Failure(outcome, EvidenceFiles(result), self._sources).places
        return json.dumps({str(place): place.code for place in places}).encode() + b"\n"


def safely_quoted(project: Project, files: EvidenceFiles, places: list[Place]) -> list[Place]:
    """Where a line may hold a secret and its run saved nothing for it, a place has no code."""
    saved = files.own_text(QUOTES_FILE)
    if not (saved or declares_providers(project)):
        return places
    quotes: dict[str, object] = {}
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        quotes = dict(json.loads(saved))
    return [replace(place, code=printable(str(quotes.get(str(place), "")))) for place in places]
