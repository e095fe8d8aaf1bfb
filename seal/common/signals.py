"""A signal as an exception, so that the stack unwinds and runners are ended before Seal is."""

import os
import signal
from typing import NoReturn

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Signalled(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def die_by(number: int) -> NoReturn:
    """End the way a program that did not catch this signal would."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)
