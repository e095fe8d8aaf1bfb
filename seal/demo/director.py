"""Playing the story in the dashboard, at a pace that can be read."""

import asyncio

from seal.common.errors import SealError
from seal.demo.story import ROUND, STEPS
from seal.tui.app import SealApp

BEAT_SECONDS = 2.0


async def direct(app: SealApp) -> None:
    def tell(words: str) -> None:
        app.narration = words
        app.redraw()

    async def until_idle() -> None:
        while app.operations.busy:
            await asyncio.sleep(0.05)

    for step in STEPS:
        tell(step.words)
        try:
            step.apply(app.feed.project)
        except (SealError, OSError) as error:
            return tell(f"The demo stops here. {error}")
        await asyncio.sleep(BEAT_SECONDS)
        await until_idle()
        run = app.operations.start(*ROUND)
        await until_idle()
        if run.interrupted:
            return tell("The demo was cancelled. Press `a` to run the promises, or `q` to quit.")
        await asyncio.sleep(2.5 * BEAT_SECONDS if step is not STEPS[-1] else 0)
    return tell("That was the loop. Press `2` to see its rounds, or `?` for every key.")
