"""Make the pictures of the dashboard from real runs.

python docs/pictures/make.py        plays the first two rounds of `seal demo`
python docs/pictures/make.py DIR    shows that project as its last runs left it, with its session if it has one
"""

import asyncio
import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from seal.common.process import SEAL
from seal.demo.story import ROUND, STEPS, isolate, write_shop
from seal.engine.project import Project, find_project
from seal.tui.app import SealApp
from seal.tui.feed import Feed

HERE = Path(__file__).parent
SIZE = (140, 34)
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, DejaVu Sans Mono, Liberation Mono"


def play(directory: Path) -> Project:
    isolate()
    project = write_shop(directory)
    for step in STEPS[:2]:
        step.apply(project)
        subprocess.run([*SEAL, "outcomes", *ROUND], cwd=project.root, capture_output=True)
    return project


async def take_pictures(project: Project) -> None:
    with contextlib.closing(Feed(project)) as feed:
        app = SealApp(feed)
        async with app.run_test(size=SIZE) as pilot:
            while not feed.board.edition or (project.uses_tilt and feed.session is None):
                await pilot.pause(0.1)
            if not feed.board.loop.rounds:
                raise SystemExit(f"{project.root} has no round to show. Run `seal outcomes run --all` there.")
            for key, name in (("1", "dashboard"), ("2", "loop")):
                await pilot.press(key)
                await pilot.pause(1.5)
                # A picture on GitHub can load no font, so it names those that readers have.
                svg = re.sub(
                    r"@font-face \{.*?\}", "", app.export_screenshot(title="seal tui"), flags=re.DOTALL
                )
                svg = svg.replace("Fira Code", FONTS).replace("<svg ", '<svg xml:space="preserve" ', 1)
                (HERE / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subject = find_project(start=Path(sys.argv[1])) if sys.argv[1:] else play(Path(scratch, "shop"))
        asyncio.run(take_pictures(subject))
