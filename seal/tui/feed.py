"""The latest state of the suite and the session, updated by two threads."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from seal.engine.dashboard.board import Board
from seal.engine.dashboard.following import Follower
from seal.engine.project import Project, find_project
from seal.engine.tree.model import Tree

if TYPE_CHECKING:
    from seal.engine.dashboard.services import SessionStatus

_LAST_READ_SECONDS = 3


class Feed:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.artifact = project.results_dir != _usual(project).results_dir
        """Whether the results were named with a flag: they are then only looked at."""
        self.board = Board(Tree(project, {}))
        self.session: SessionStatus | None = None
        """None until Tilt has been looked for, and in a project without a Tiltfile."""
        self.bug: Exception | None = None
        self.on_news: Callable[[], object] = lambda: None
        """Called from the feed's threads."""
        self.has_board = threading.Event()
        self._stop = threading.Event()
        self._follower = Follower(project, self._take_board, artifact=self.artifact)
        self._sessions: threading.Thread | None = None
        self._reader = self._start(self._follower.follow)

    def read_again(self) -> None:
        self._follower.read_again()

    def fail(self, bug: Exception) -> None:
        """A thread that died quietly would leave an old verdict on the screen for good."""
        self.bug = bug
        self.on_news()

    def close(self) -> None:
        self.on_news = lambda: None
        self._stop.set()
        self._follower.stop()
        self._reader.join(_LAST_READ_SECONDS)

    def _take_board(self, board: Board) -> None:
        self.board = board
        self.has_board.set()
        self.on_news()
        if self._sessions is None and not self.artifact and self.project.uses_tilt:
            self._sessions = self._start(self._follow_session)

    def _follow_session(self) -> None:
        from seal.engine.dashboard.services import follow_session

        follow_session(self.project, self._take_session, self._stop)

    def _take_session(self, session: "SessionStatus") -> None:
        if session != self.session:
            self.session = session
            self.on_news()

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as bug:
                self.fail(bug)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


def _usual(project: Project) -> Project:
    tree = str(project.outcomes_dir) if project.outcomes_dir.is_dir() else None
    return find_project(start=project.root, outcomes_dir=tree)
