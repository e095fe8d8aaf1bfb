"""Working something out on another core, while this process starts up."""

import dataclasses
import os
import pickle
import tempfile
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Generic, TypeVar

from seal.engine.tree.model import Outcome
from seal.engine.verdicts import Result

T = TypeVar("T")


class Ahead(Generic[T]):
    """Forks, so make one only before any thread has started. Raises `OSError` if it cannot start."""

    def __init__(self, work: Callable[[], T]) -> None:
        # A pipe would be read in small pieces, and each would wait for the interpreter's lock.
        self._answer = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = os.fork()
        if self._child:
            return
        try:
            pickler = pickle.Pickler(self._answer)
            pickler.dispatch_table = {kind: _by_constructor(kind) for kind in (Outcome, Result)}
            pickler.dump(work())
            self._answer.flush()
        finally:
            os._exit(0)

    def result(self) -> T | None:
        """None if the work failed. Doing it again here then shows why."""
        os.waitpid(self._child, 0)
        with self._answer:
            self._answer.seek(0)
            try:
                value: T = pickle.loads(self._answer.read())
            except (EOFError, pickle.UnpicklingError):
                return None
        return value


def _by_constructor(kind: type) -> Callable[[Any], Any]:
    """There are thousands of these, and a frozen dataclass's own pickling is several times slower."""
    values = attrgetter(*(field.name for field in dataclasses.fields(kind)))
    return lambda instance: (kind, values(instance))
