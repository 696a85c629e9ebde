"""What forum programs and networks mean by their ids, guests and bots, put into our columns."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from peerwell.sources.table import cells
from peerwell.sources.table.columns import Row, changed, converted
from peerwell.sources.table.network_columns import NETWORK_CLUES, network_reason
from peerwell.sources.table.privacy_columns import LEFT_OUT
from peerwell.sources.withholding import (
    BOT,
    DELETED,
    is_reddit_bot,
    is_removal_notice,
    is_removed_title,
)

CLUES = {
    "on_reddit": "subreddit link_id subreddit_id is_submitter created_utc",
    "on_discourse": "post_number cooked reply_to_post_number action_code",
    "on_phpbb": "post_time post_subject post_visibility post_username bbcode_uid",
    "user_number": "poster_id user_id member_id author_id uid id_member post_author",
    "poster_id": "poster_id",
    "commented_post": "post_id",
    "comment_id": "comment_id",
    "row_id": "id reply_id message_id",
    "submission_id": "submission_id",
    "selftext": "selftext",
    "uncut_text": "extended_tweet.full_text note_tweet.text note_post.text full_text",
    "edited": "edited",
    "warning": "spoiler_text",
    "post_number": "post_number",
    "parent_number": "reply_to_post_number",
    "post_parent": "post_parent",
    "comment_type": "comment_type",
    **NETWORK_CLUES,
}
NO_PARENT = ("0", "-1", "-")

_SAMPLED_ROWS = 1000
# Each of these stands for many people.
_NOBODY = frozenset(("[deleted]", "[removed]", "guest", "anonymous", "unregistered")) | {
    f"{kind} {person}"
    for kind in ("anonymous", "deleted", "former", "guest", "unknown")
    for person in ("user", "member", "account", "participant")
}
_NO_USER, _PHPBB_GUEST = ("0", "-1"), "1"
_DISCOURSE_BOTS = ("system", "discobot")
_DISCOURSE_NOTE = "3"
_CHAT_MESSAGES = ("message", "Default", "Reply")  # the rest are joins, pins and calls
_SYSTEM_NOTE = "system note"
_WORDPRESS_EXTRAS = ("revision", "attachment", "nav_menu_item", "forum")
_REDDIT_PREFIXES = ("t1_", "t3_")


def in_our_terms(
    rows: Iterable[Row], chosen: Container[str], id_column: str = "post_id"
) -> Iterator[Row]:
    """Rows read with `CLUES`, as if they were written for us. `chosen` columns stay as they are."""
    rest = iter(rows)
    top = list(islice(rest, _SAMPLED_ROWS))
    comment_column = "row_id" if _shares_posts([row for _, row in top]) else "comment_id"

    def mend(row: dict[str, Any]) -> None:
        if "on_reddit" in row or str(row.get("parent_id"))[:3] in _REDDIT_PREFIXES:
            _mend_reddit(row, id_column)
        if "commented_post" in row and comment_column in row and id_column not in chosen:
            _place_comment(row, comment_column, id_column)
        if "post_parent" in row:
            _mend_bbpress(row, id_column)
        if row.get("uncut_text") and "text" not in chosen:
            row["text"] = row["uncut_text"]
        if reason := _reason(row, id_column):
            row[LEFT_OUT] = reason
        if "warning" in row and (warning := cells.long_text(row["warning"])):
            row["text"] = f"{warning}\n{cells.long_text(row.get('text'))}"
        if _is_nobody(row):
            row["author"] = row["author_name"] = ""

    return _with_numbered_parents(changed(chain(top, rest), mend), id_column)


def _shares_posts(sample: list[dict[str, Any]]) -> bool:
    """Whether rows with their own ids and authors share a post_id, so must be its comments."""
    rows = [row for row in sample if row.get("commented_post") and "comment_id" not in row]
    seen: dict[str, tuple[str, str]] = {}
    for row in rows:
        own, author = str(row.get("row_id") or ""), str(row.get("author"))
        other, other_author = seen.setdefault(str(row["commented_post"]), (own, author))
        if own != other and author != other_author:
            return True
    return False


def _place_comment(row: dict[str, Any], comment_column: str, id_column: str) -> None:
    post = cells.identifier(row.get("commented_post"))
    if not (comment := cells.identifier(row.get(comment_column))):
        row[id_column] = post
        return
    parent = cells.identifier(row.get("parent_id"))
    row[id_column] = _comment_id(comment)
    row["parent_id"] = post if parent in ("", post, *NO_PARENT) else _comment_id(parent)
    row["thread_id"] = cells.identifier(row.get("thread_id")) or post


def _comment_id(written: str) -> str:
    """Posts and comments are numbered apart."""
    return f"c{written}" if written.isdigit() else written


def _mend_reddit(row: dict[str, Any], id_column: str) -> None:
    own = cells.identifier(row.get("comment_id") or row.get(id_column))
    if (submission := cells.identifier(row.get("submission_id"))) and not row.get("thread_id"):
        row["thread_id"] = submission
    if not own.startswith(_REDDIT_PREFIXES):  # Reddit leaves the prefix off an item's own id only
        for column in "thread_id", "parent_id":
            if (other := cells.identifier(row.get(column))).startswith(_REDDIT_PREFIXES):
                row[column] = other[3:]
    if "selftext" in row and not row.get("text"):
        row["text"] = row["selftext"]
    if "edited_at" not in row and len(cells.name(row.get("edited"))) > len("False"):
        row["edited_at"] = row["edited"]
    if row.get("author") == "None":  # PRAW's deleted account
        row["author"] = ""


def _mend_bbpress(row: dict[str, Any], id_column: str) -> None:
    """A topic's parent is its forum, and a reply's is its topic."""
    if row.get("post_type") == "reply":
        row.setdefault("thread_id", row["post_parent"])
    elif row.get("post_type") == "topic":
        row.setdefault("thread_id", row.get(id_column))
        row.setdefault("group", row["post_parent"])


def _reason(row: dict[str, Any], id_column: str) -> str:
    text, title = row.get("text"), row.get("title")
    if text and isinstance(text, str) and is_removal_notice(text):
        return DELETED
    if title and isinstance(title, str) and is_removed_title(title):
        return DELETED
    if reason := network_reason(row, id_column):
        return reason
    if _is_bot(row):
        return BOT
    if "chat_type" in row and row.get("type", "message") not in _CHAT_MESSAGES:
        return _SYSTEM_NOTE
    if "post_type" not in row:
        return ""
    kind = cells.identifier(row["post_type"])
    if kind == _DISCOURSE_NOTE and "on_discourse" in row:
        return _SYSTEM_NOTE
    return "not a post" if kind in _WORDPRESS_EXTRAS else ""


def _is_bot(row: dict[str, Any]) -> bool:
    author, name = row.get("author"), row.get("author_name")
    if "on_reddit" in row:
        return is_reddit_bot(str(author)) or is_reddit_bot(str(name))
    if "on_discourse" in row:
        return author in _DISCOURSE_BOTS or str(author).startswith("-")
    return "AutoModerator" in (author, name) or row.get("comment_type") in ("pingback", "trackback")


def _is_nobody(row: dict[str, Any]) -> bool:
    author = row.get("author")
    if not (isinstance(author, str) and author.isalnum()):  # the commonest needs no mending
        author = cells.identifier(author)
    if author in _NO_USER:  # a data set may well number its people from 0
        return "user_number" in row or "author_name" in row
    if author == _PHPBB_GUEST:
        return "on_phpbb" in row and cells.identifier(row.get("poster_id")) == author
    return author.casefold() in _NOBODY


def _with_numbered_parents(rows: Iterable[Row], id_column: str) -> Iterator[Row]:
    """Discourse names a parent by its number in the thread. A reply waits until that is met."""
    ids: dict[tuple[str, str], str] = {}
    waiting: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        values = row[1]
        if "post_number" not in values or "thread_id" not in values or values.get("parent_id"):
            yield row
            continue
        [(thread, own, parent, post_id)] = converted([row], lambda it: _numbers(it, id_column))
        if thread and own and (post_id or "parent_number" in values):
            ids[thread, own] = values[id_column] = post_id or f"{thread}/{own}"
        if parent and (thread, parent) not in ids:
            waiting[thread, parent].append(row)
        else:
            values["parent_id"] = ids.get((thread, parent), "")
            yield row
        for reply in waiting.pop((thread, own), ()):
            reply[1]["parent_id"] = ids.get((thread, own), "")
            yield reply
    yield from chain.from_iterable(waiting.values())


def _numbers(row: dict[str, Any], id_column: str) -> list[str]:
    columns = "thread_id", "post_number", "parent_number", id_column
    return [cells.identifier(row.get(column)) for column in columns]
