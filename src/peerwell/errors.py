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
