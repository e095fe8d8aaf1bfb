"""`seal outcomes run --watch`."""

import sys
from collections.abc import Callable
from typing import NoReturn

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.edits.waiting import Edits
from seal.engine.project import Project
from seal.headless import output


def run_after_each_edit(project: Project, run_once: Callable[[], int]) -> NoReturn:
    edits = Edits(project)
    while True:
        try:
            run_once()
        except SealError as error:
            if error.kind == "usage":
                raise
            # A failed build is what the next edit is for.
            output.fail(error, as_json=False)
        sys.stdout.flush()
        output.note(("Watching for edits. Ctrl-C ends this.", "dim"))
        output.note((f"\nChanged: {some(edits.wait())}", "bold"))
