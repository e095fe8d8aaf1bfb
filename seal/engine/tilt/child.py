"""The `tilt ci` that `seal ci` starts as its child."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence

from seal.engine import process
from seal.engine.project import Project
from seal.engine.signals import Signalled

_SHUTDOWN_SECONDS = 20


@contextlib.contextmanager
def running_tilt(
    project: Project, arguments: Sequence[str], environment: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    tilt = process.start(["tilt", "ci", *arguments], cwd=project.root, env={**os.environ, **environment})
    with process.ended_with_seal(tilt):
        try:
            yield tilt
        except Signalled as signalled:
            # Ctrl-C has reached Tilt too, and a second one would cut its shutdown short.
            if not (signalled.number == signal.SIGINT and _in_foreground()):
                tilt.send_signal(signalled.number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                tilt.wait(1)
            raise
        finally:
            stop_tilt(tilt)


def stop_tilt(tilt: subprocess.Popen[bytes]) -> None:
    tilt.terminate()
    try:
        tilt.wait(_SHUTDOWN_SECONDS)
    except subprocess.TimeoutExpired:
        tilt.kill()
        tilt.wait()


def _in_foreground() -> bool:
    return os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp()
