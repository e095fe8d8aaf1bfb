"""The report as one HTML file, with no script and nothing to fetch."""

import base64
from functools import partial
from itertools import groupby
from pathlib import Path

import jinja2

from seal.common.errors import SealError
from seal.common.text import printable
from seal.engine.credentials.sightings import Sightings
from seal.engine.results.directory import read_start
from seal.headless.reports.contents import HEADINGS, Contents, Entry
from seal.wording.loop import reasons_to_stop

MAX_SCREENSHOT_BYTES = 4 * 1024 * 1024
MAX_SCREENSHOTS_BYTES = 20 * 1024 * 1024
_MAX_PROMPT_CHARACTERS = 4000
_IMAGE_TYPES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg"}


def render(contents: Contents) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=lambda value: printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = groupby(contents.entries, key=lambda entry: entry.standing)
    return templates.get_template("page.html.j2").render(
        contents=contents,
        project=contents.tree.project.root.name,
        parts=[(standing, HEADINGS[standing], list(entries)) for standing, entries in parts],
        screenshots=_screenshots(contents.entries),
        stop=reasons_to_stop(contents.loop) if contents.loop else [],
        promise_of=partial(_promise_of, Sightings(contents.tree.project)),
    )


def _promise_of(sightings: Sightings, entry: Entry) -> str:
    """The prompt below its headline."""
    try:
        prompt = sightings.text(entry.outcome.prompt()).strip() if entry.outcome else ""
    except SealError as error:
        return error.message
    words = (prompt.partition("\n")[2] if entry.headline else prompt).strip()
    return words[:_MAX_PROMPT_CHARACTERS] + (" [...]" if words[_MAX_PROMPT_CHARACTERS:] else "")


def _screenshots(entries: list[Entry]) -> dict[str, str]:
    """Data URLs by slug. A file goes in for what it holds, never for its name."""
    urls, room = {}, MAX_SCREENSHOTS_BYTES
    for entry in entries:
        if entry.explanation and entry.explanation.screenshot:
            most = min(room, MAX_SCREENSHOT_BYTES)
            data = read_start(str(entry.explanation.screenshot), most + 1) or b""
            kind = next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), None)
            if kind and len(data) <= most:
                urls[entry.result.slug] = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
                room -= len(data)
    return urls
