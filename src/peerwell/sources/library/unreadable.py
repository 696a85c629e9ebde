"""The error of a file that gives no document."""

from peerwell.errors import InputError


class UnreadableError(InputError):
    """`reason` is the heading under which a report counts the file."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
