"""A signal as an exception, so that the stack unwinds and runners are ended before Seal is."""


class Signalled(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number
