"""The columns by which a table says that a post is not public. When in doubt, it is not."""

import re
from collections.abc import Mapping

from peerwell.sources.table import cells
from peerwell.sources.withholding import DELETED, HIDDEN, PRIVATE

LEFT_OUT = "left out"
"""Where a row keeps a reason that no single column gives."""

# Each spelling is a column of its own, since one table may have several of them.
_UNLESS_NO = {
    **dict.fromkeys(("private", "is_private", "pm", "is_pm", "private_message"), PRIVATE),
    **dict.fromkeys(("restricted", "is_restricted", "read_restricted", "staff_only"), PRIVATE),
    **dict.fromkeys(("whisper", "is_whisper", "members_only", "confidential"), PRIVATE),
    **dict.fromkeys(("deleted", "is_deleted", "deleted_at", "user_deleted"), DELETED),
    **dict.fromkeys(("removed", "is_removed", "removed_at", "deletion_date"), DELETED),
    **dict.fromkeys(("hidden", "is_hidden", "hidden_at", "spam", "is_spam"), HIDDEN),
    **dict.fromkeys(("draft", "is_draft", "unlisted", "queued"), HIDDEN),
    **dict.fromkeys(("protected", "is_protected", "post_password"), PRIVATE),
    **dict.fromkeys(("deleted_on", "date_deleted", "delete_date", "post_delete_time"), DELETED),
}
# phpBB, WordPress and vBulletin write 1 for a post that is shown, and other codes for the rest.
_MODERATION = (
    *("post_visibility", "topic_visibility", "post_approved", "topic_approved"),
    *("comment_approved", "topic_visible", "thread_visible", "show_published"),
)
_SHOWN_WORDS = ("approved", "approve", "visible", "public")
_DELETED_CODES = ("2", "trash", "post-trashed")
_UNLESS_YES = {
    **dict.fromkeys(("public", "is_public"), PRIVATE),
    **dict.fromkeys(("visible", "is_visible", "approved", "is_approved", "is_published"), HIDDEN),
    **dict.fromkeys(_MODERATION, HIDDEN),
}
PUBLIC_WORDS = frozenset(("public", "publique", "öffentlich", "público", "pubblico", "openbaar"))
_AUDIENCES = ("visibility", "privacy")
_PUBLIC_AUDIENCES = {"", "public", "visible", "everyone", "all", "open", *PUBLIC_WORDS} | {
    "published",
    "publié",
    "normal",
    "approved",
}
# These columns have harmless values too, such as "solved", so only known words count.
_STATES = (
    *("status", "state", "post_status", "message_state", "archetype", "post_type", "type"),
    *("discussion_state", "topic_archetype", "comment_status", "chat_type"),
)
STATE_WORDS = {
    **dict.fromkeys(("private", "private_message", "private message", "pm", "dm"), PRIVATE),
    **dict.fromkeys(("direct_message", "direct message", "whisper", "restricted"), PRIVATE),
    **dict.fromkeys(("deleted", "removed", "trash", "trashed"), DELETED),
    **dict.fromkeys(("hidden", "unlisted", "draft", "spam", "pending", "moderated"), HIDDEN),
    **dict.fromkeys(("unapproved", "rejected", "auto-draft", "future", "hold"), HIDDEN),
    **dict.fromkeys(("confidential", "internal", "staff only", "members only"), PRIVATE),
    **dict.fromkeys(("privé", "privée", "privat", "privado", "privato", "confidentiel"), PRIVATE),
    **dict.fromkeys(("supprimé", "gelöscht", "eliminado", "borrado", "verwijderd"), DELETED),
}
_DISCOURSE_WHISPER = "4"
_PRIVATE_CHAT = re.compile("direct|private|personal|saved|bot_chat")  # Discord's and Telegram's

PRIVACY_COLUMNS = (*_UNLESS_NO, *_UNLESS_YES, *_AUDIENCES, *_STATES)
SPELLINGS = {
    "private": ("private", "is_private", "restricted", "is_restricted", "confidential"),
    "public": ("public", "is_public", "visible", "is_visible"),
    "visibility": _AUDIENCES,
}
"""Columns that mean the same, for a table that has several of a kind under other headings."""
_ANY = frozenset(PRIVACY_COLUMNS)


def reason_to_withhold(row: Mapping[str, object]) -> str:
    """Why a row's post must not be stored, or '' if it is public. Deletion outranks the rest."""
    other = str(row.get(LEFT_OUT, ""))
    if _ANY.isdisjoint(row):
        return other
    columns = set(_ANY.intersection(row))
    if "post_visibility" in columns:  # phpBB stamps the time when it approves or restores, too
        columns.discard("post_delete_time")
    reasons = {other, *(_reason(column, row[column]) for column in columns)}
    return next((reason for reason in (DELETED, PRIVATE, HIDDEN) if reason in reasons), other)


def is_private_channel(channel: str) -> bool:
    return STATE_WORDS.get(channel.casefold()) == PRIVATE


def _reason(column: str, cell: object) -> str:
    if column in _UNLESS_NO:
        return "" if cells.is_no(cell) else _UNLESS_NO[column]
    word = cells.identifier(cell).casefold()
    if column in _UNLESS_YES:
        if cells.is_yes(cell) or word in _SHOWN_WORDS:
            return ""
        return DELETED if word in _DELETED_CODES else _UNLESS_YES[column]
    if column == "chat_type" and _PRIVATE_CHAT.search(word):
        return PRIVATE
    if column in _AUDIENCES and word not in _PUBLIC_AUDIENCES:
        return STATE_WORDS.get(word, PRIVATE)
    if column == "post_type" and word == _DISCOURSE_WHISPER:
        return PRIVATE
    return STATE_WORDS.get(word, "")
