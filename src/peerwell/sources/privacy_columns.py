"""The columns by which a table says that a post is not public. When in doubt, it is not."""

from collections.abc import Mapping

from peerwell.sources import cells

DELETED, HIDDEN, PRIVATE = "deleted", "hidden", "private"

# Each spelling is a column of its own, since one table may have several of them.
_UNLESS_NO = {
    **dict.fromkeys(("private", "is_private", "pm", "is_pm", "private_message"), PRIVATE),
    **dict.fromkeys(("restricted", "is_restricted", "read_restricted", "staff_only"), PRIVATE),
    **dict.fromkeys(("whisper", "is_whisper", "members_only", "confidential"), PRIVATE),
    **dict.fromkeys(("deleted", "is_deleted", "deleted_at", "user_deleted"), DELETED),
    **dict.fromkeys(("removed", "is_removed", "removed_at", "deletion_date"), DELETED),
    **dict.fromkeys(("hidden", "is_hidden", "hidden_at", "spam", "is_spam"), HIDDEN),
    **dict.fromkeys(("draft", "is_draft", "unlisted"), HIDDEN),
}
_UNLESS_YES = {
    **dict.fromkeys(("public", "is_public"), PRIVATE),
    **dict.fromkeys(("visible", "is_visible", "approved", "is_approved", "is_published"), HIDDEN),
}
_AUDIENCES = ("visibility", "privacy")
_PUBLIC_AUDIENCES = {"", "public", "visible", "everyone", "all", "open"}
# These columns have harmless values too, such as "solved", so only known words count.
_STATES = ("status", "state", "post_status", "message_state", "archetype", "post_type", "type")
_STATE_WORDS = {
    **dict.fromkeys(("private", "private_message", "private message", "pm", "dm"), PRIVATE),
    **dict.fromkeys(("direct_message", "direct message", "whisper", "restricted"), PRIVATE),
    **dict.fromkeys(("deleted", "removed", "trash", "trashed"), DELETED),
    **dict.fromkeys(("hidden", "unlisted", "draft", "spam", "pending", "moderated"), HIDDEN),
    **dict.fromkeys(("unapproved", "rejected"), HIDDEN),
}
_DISCOURSE_WHISPER = "4"

PRIVACY_COLUMNS = (*_UNLESS_NO, *_UNLESS_YES, *_AUDIENCES, *_STATES)
_ANY = frozenset(PRIVACY_COLUMNS)


def reason_to_withhold(row: Mapping[str, object]) -> str:
    """Why a row's post must not be stored, or '' if it is public. Deletion outranks the rest."""
    if _ANY.isdisjoint(row):
        return ""
    reasons = {_reason(column, row[column]) for column in _ANY.intersection(row)}
    return next((reason for reason in (DELETED, PRIVATE, HIDDEN) if reason in reasons), "")


def is_private_channel(channel: str) -> bool:
    return _STATE_WORDS.get(channel.casefold()) == PRIVATE


def _reason(column: str, cell: object) -> str:
    if column in _UNLESS_NO:
        return "" if cells.is_no(cell) else _UNLESS_NO[column]
    if column in _UNLESS_YES:
        return "" if cells.is_yes(cell) else _UNLESS_YES[column]
    word = cells.name(cell).casefold()
    if column in _AUDIENCES and word not in _PUBLIC_AUDIENCES:
        return _STATE_WORDS.get(word, PRIVATE)
    if column == "post_type" and word == _DISCOURSE_WHISPER:
        return PRIVATE
    return _STATE_WORDS.get(word, "")
