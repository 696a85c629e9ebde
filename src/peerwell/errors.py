"""Errors that a user can act on. Each message is one line: the cause, then what to try."""


class PeerwellError(Exception):
    """The base of every error that Peerwell raises on purpose."""


class InputError(PeerwellError, ValueError):
    """A file, row, option or query that cannot be used as given."""


class NotFoundError(PeerwellError, LookupError):
    """No such member, thread, group or collection can be shown."""


class FlagChangedError(NotFoundError):
    """The flag that a moderator saw is no more: its post was edited, or a colleague decided."""


class WorkspaceError(PeerwellError):
    """The workspace cannot be opened or written."""


class ModelUnavailableError(PeerwellError):
    """A model is neither on this machine nor within reach."""


class MissingExtraError(PeerwellError, ImportError):
    """A call needs a library that comes with one of Peerwell's extras."""


LONGEST_LIST = 1000


def list_length(k: int) -> int:
    """How many results a caller asked for, if that is a number that may be asked for."""
    if not 1 <= k <= LONGEST_LIST:
        raise InputError(f"k must be from 1 to {LONGEST_LIST:,}, not {k}.")
    return k
