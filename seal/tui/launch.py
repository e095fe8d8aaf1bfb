"""Opening the dashboard on this terminal."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from seal.common.signals import Signalled
from seal.engine.project import Project
from seal.tui.feed import Feed

if TYPE_CHECKING:
    from seal.tui.app import SealApp
    from seal.tui.shell import ScreenName


def open_dashboard(
    project: Project,
    screen: "ScreenName" = "dashboard",
    slug: str | None = None,
    touched: bool = False,
    since: str | None = None,
    director: "Callable[[SealApp], Awaitable[None]] | None" = None,
) -> int:
    """Show `screen` until the user quits. A `director` acts in the dashboard while it is open."""
    with contextlib.closing(Feed(project)) as feed:
        # The feed is already reading while Textual loads.
        from seal.tui.app import SealApp
        from seal.tui.shell import Opening

        # Drawing an empty board first would only put off the real one.
        feed.has_board.wait(0.5)
        app = SealApp(feed, Opening(screen, slug, touched, since), director)
        with contextlib.closing(app.operations):
            app.run()
    if app.signalled:
        raise Signalled(app.signalled)
    return app.return_code or 0
