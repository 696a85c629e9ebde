"""Records from the posts table, in a file or as rows in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC
from itertools import chain, islice
from typing import Any

from peerwell.errors import InputError
from peerwell.frames import Frame, frame_rows, is_frame
from peerwell.records import (
    AccountWithdrawn,
    Notice,
    Place,
    Post,
    Record,
    Skipped,
    UnnamedRow,
    Unthreaded,
    hash_words,
)
from peerwell.sources.exclusions import EXCLUDED, Exclusions
from peerwell.sources.files.archives import Export
from peerwell.sources.options import DEFAULT_OPTIONS, ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Row, Schema, changed, converted
from peerwell.sources.table.conventions import CLUES, NO_PARENT, in_our_terms
from peerwell.sources.table.network_columns import account_reason
from peerwell.sources.table.privacy_columns import (
    PRIVACY_COLUMNS,
    is_private_channel,
    reason_to_withhold,
)
from peerwell.sources.table.reader import read_table
from peerwell.sources.table.subjects import THREAD_TITLE_CLUE, lacks_threads, threads_by_subject
from peerwell.sources.table.times import at_time_of_day, with_times
from peerwell.sources.table.unknown_columns import with_columns_settled
from peerwell.sources.withholding import DELETED, PRIVATE, is_removal_notice
from peerwell.text.markup import plain_text, plain_title

POSTS = Schema(
    columns={
        "post_id": "id message_id comment_id id_str tweet_id status_id id_msg pid",
        "thread_id": "topic_id discussion_id conversation_id thread link_id comment_post_id "
        "id_topic tid",
        "parent_id": "parent parent_post_id reply_to reply_to_id in_reply_to in_reply_to_id "
        "comment_parent parent_comment_id referenced_tweets.replied_to.id "
        "referenced_posts.replied_to.id in_reply_to_status_id_str in_reply_to_status_id "
        "in_reply_to_tweet_id reference.message_id reply_to_message_id",
        "author": "author_id user_id member_id poster_id sender_id user username member poster "
        "posted_by sender from screen_name nickname author_name id_member uid comment_author "
        "post_author user.id_str user.screen_name author.username account.acct account.id "
        "written_by",
        "created_at": "created_utc created created_on creation_date date_created posted_at posted "
        "posted_on date_posted post_date published_at sent_at timestamp datetime date_time date "
        "post_time time dateline poster_time comment_date_gmt comment_date when",
        "group": "groups category categories category_name forum forum_name board subreddit "
        "group_name group_id category_id forum_id node_id id_board fid",
        "channel": "",
        "title": "subject topic_title thread_title post_title post_subject thread_subject "
        "discussion_title",
        "text": "body content message post_text post_content selftext cooked raw comment_text "
        "comment_body comment_content post_body message_text message_body full_text tweet_text "
        "pagetext raw_content content.rendered comment post tweet what_they_wrote",
        "author_name": "display_name username screen_name nickname author.username "
        "user.screen_name poster_name post_username",
        "url": "permalink link post_url",
        "tags": "tag",
        "views": "view_count",
        "likes": "like_count upvotes",
        "accepted": "is_accepted accepted_answer is_accepted_answer is_solution best_answer",
        "recipient": "recipient_id recipients receiver receiver_id to to_user to_user_id sent_to",
        "edited_at": "updated_at modified_at last_edited last_edit_date post_edit_time",
        "time_of_day": "time post_time",
        **dict.fromkeys(PRIVACY_COLUMNS, ""),
    },
    required=("author", "created_at"),
    clues=CLUES | THREAD_TITLE_CLUE,
)
_OPENING_CHANNELS = ("thread", "submission")

# For each column, the field of a Post that it fills. A private tie has only the first few.
_TIE_FIELDS: dict[str, tuple[str, Callable[[object], object]]] = {
    "post_id": ("id", cells.identifier),
    "author": ("author", cells.identifier),
    "author_name": ("author_name", cells.name),
    "channel": ("channel", cells.name),
}
_POST_FIELDS = _TIE_FIELDS | {
    "thread_id": ("thread_id", cells.identifier),
    "parent_id": ("parent_id", cells.identifier),
    "group": ("groups", cells.identifiers),
    "tags": ("tags", cells.identifiers),
    "url": ("url", cells.name),
    "views": ("views", lambda cell: cells.count(cell, "views")),
    "likes": ("likes", lambda cell: cells.count(cell, "likes")),
    "accepted": ("accepted", cells.is_yes),
    "title": ("title", lambda cell: plain_title(cells.long_text(cell))),
    "text": ("text", lambda cell: plain_text(cells.long_text(cell))),
}
_SUBJECT_THREAD = "thread by subject"
_STATED_BY = {column: field for column, (field, _) in _POST_FIELDS.items()}


def read_posts_table(export: Export, options: ReadOptions) -> Iterator[Record]:
    def read(columns: Columns) -> Iterator[Row]:
        rows = in_our_terms(read_table(export, columns, options), options.columns)
        return _timed(with_columns_settled(rows), options)

    columns = Columns(POSTS, options.columns, options.ignore_columns)
    exclusions = Exclusions(options.exclude_groups)
    rows = read(columns)
    top = list(islice(rows, 1))
    threads = {}
    if top and lacks_threads(top[0][1]):  # a reply may be listed before what it answers
        threads = threads_by_subject(read(Columns(POSTS, options.columns, options.ignore_columns)))
    rows = chain(top, rows)
    if threads:
        rows = ((n, row | {_SUBJECT_THREAD: threads.get(n, "")}) for n, row in rows)
    yield from _records(rows, exclusions)
    if options.exclude_groups and not columns.found("group"):
        raise InputError(
            f"it has no column for the group, so {options.exclude_groups[0]!r} cannot be left "
            "out; say which it is (--column group=HEADER)"
        )
    yield from exclusions.missing()
    if not (threads or _has_threads(columns, top)):
        yield Unthreaded()
    if columns.unused and not any(map(columns.found, ("text", "recipient"))):
        yield Notice("No column was found for the text, so the posts have none.")
    yield from columns.notices()


def _has_threads(columns: Columns, top: list[Row]) -> bool:
    names = {"thread_id", "parent_id"}
    placed = any(not names.isdisjoint(row) for _, row in top)  # by what other columns imply
    return placed or any(map(columns.found, names))


def read_rows(
    rows: Iterable[Mapping[str, Any]] | Frame, options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[Record]:
    """Records from mappings with the posts table's columns, under the same rules as a file.

    A mapping may be an update, so its post says which fields it left unstated.
    """
    exclusions = Exclusions(options.exclude_groups)
    # That a file's "hidden" or "title" meant something else says nothing of these rows.
    ignored = [it for it in options.ignore_columns if not Columns(POSTS, {}).fit([it])[1]]
    columns = Columns(POSTS, options.columns, ignored)
    objects: Any = frame_rows(rows) if is_frame(rows) else rows
    named = (_checked(row, columns) for row in columns.from_objects(enumerate(objects, 1)))
    settled = with_columns_settled(in_our_terms(named, options.columns))
    return _records(_timed(settled, options), exclusions)


def _checked(row: Row, columns: Columns) -> Row:
    """With no text and a name that means nothing here, the text is likely under that name."""
    number, values = row
    if columns.unused and not ({"text", "recipient"} & values.keys() or reason_to_withhold(values)):
        raise InputError(
            f"row {number} has no text, and these names are not known: "
            f"{', '.join(columns.unused)}; put its words under the name text"
        )
    values["unstated"] = tuple(it for name, it in _STATED_BY.items() if name not in values)
    return row


def with_real_parents(rows: Iterable[Row], id_column: str = "post_id") -> Iterator[Row]:
    """Empties a parent_id that stands for none: the post's own id, or a 0 that is no post's id."""
    stand_ins, emptied = set(NO_PARENT), set()

    def mend(row: dict[str, Any]) -> None:
        if "parent_id" not in row:
            return
        own, parent = cells.identifier(row.get(id_column)), cells.identifier(row["parent_id"])
        if own in stand_ins and parent != own:
            if own in emptied:
                raise InputError(
                    f"its id is {own}, which earlier rows give as their parent_id and may mean "
                    "none; move it above them, or empty those cells"
                )
            stand_ins.remove(own)
        if parent in stand_ins:
            emptied.add(parent)
        if parent in stand_ins or parent == own:
            row["parent_id"] = ""

    return changed(rows, mend)


def _timed(rows: Iterable[Row], options: ReadOptions) -> Iterator[Row]:
    written = map(with_time_of_day, with_real_parents(rows))
    return with_times(written, ("created_at", "edited_at"), options)


def _records(rows: Iterable[Row], exclusions: Exclusions) -> Iterator[Record]:
    closed = _ClosedThreads(exclusions)
    return chain.from_iterable(converted(rows, lambda row: _row_records(row, closed)))


def with_time_of_day(row: Row) -> Row:
    values = row[1]
    if "time_of_day" in values and values.get("created_at"):
        values["created_at"] = at_time_of_day(values["created_at"], values["time_of_day"])
    return row


def _row_records(row: dict[str, Any], closed: "_ClosedThreads") -> list[Record]:
    reason = reason_to_withhold(row)
    if row.get("created_at") is None:
        if reason:  # what is left of a deleted post may have no date
            place = _place(row, cells.identifier(row.get("post_id")))
            return [closed.take(place, reason) or Skipped(reason, place.id, place=place)]
        if "created_at" not in row:
            raise InputError(
                "it has no created_at; say which key holds its date (--column created_at=KEY)"
            )
        raise InputError("its created_at is empty; give it a date, or remove it if it is no post")
    post = _post(row)
    if unnamed := not post.id:
        # The time as written, so that naming another zone for it makes no other post.
        post.id = _content_id(post, post.created_at.replace(tzinfo=UTC).isoformat())
    post.created_at = post.created_at.astimezone(UTC)
    if _SUBJECT_THREAD in row:  # only now, since other rows decide it and an id must not change
        post.thread_id = row["thread_id"] = row[_SUBJECT_THREAD]
    record = _unless_withheld(post, row, reason, closed)
    if reason and (of_account := account_reason(row)):
        return [record, AccountWithdrawn(of_account, count=0, author=post.author)]
    if unnamed and record is not post:
        words = hash_words("" if is_removal_notice(post.text) else post.text or post.title)
        return [record, UnnamedRow(post.id, post.author, post.created_at, words, post.groups)]
    return [record]


def _unless_withheld(
    post: Post, row: dict[str, Any], reason: str, closed: "_ClosedThreads"
) -> Post | Skipped:
    if post.recipient:  # a tie is private by nature, and none of its words are kept
        return post if reason in ("", PRIVATE) else Skipped(reason, post.id)
    if post.text and is_removal_notice(post.text):
        reason = DELETED
    elif post.channel and is_private_channel(post.channel):
        reason = PRIVATE
    if skipped := closed.take(post, reason):
        # Without a thread, only its place leads to the replies that were listed before it.
        return skipped if skipped.thread_id else replace(skipped, place=_place(row, post.id))
    if reason == PRIVATE and not post.parent_id:  # it may be the post that opened its thread
        return Skipped(reason, post.id, post.thread_id, 1, post.edited_at, post.created_at)
    if reason:
        return Skipped(reason, post.id, edited_at=post.edited_at, place=_place(row, post.id))
    return post


def _place(row: dict[str, Any], post_id: str) -> Place:
    thread, parent = (cells.identifier(row.get(name)) for name in ("thread_id", "parent_id"))
    groups, titled = cells.identifiers(row.get("group")), bool(row.get("title"))
    return Place(post_id, thread, parent, groups, row.get("created_at"), titled)


def _post(row: dict[str, Any]) -> Post:
    post = Post("", "", row["created_at"], edited_at=row.get("edited_at"))
    post.unstated = row.get("unstated", ())
    if "recipient" in row:
        post.recipient = "|".join(cells.identifiers(row["recipient"]))
    fields = _TIE_FIELDS if post.recipient else _POST_FIELDS
    for column, cell in row.items():
        if cell != "" and column in fields:
            field, convert = fields[column]
            setattr(post, field, convert(cell))
    if ">" in str(row.get("text")) and not post.recipient and _surely_opens(post):
        post.text = plain_text(cells.long_text(row["text"]), opens=True)
    return post


def _surely_opens(post: Post) -> bool:
    titled = bool(post.title) and not post.title.casefold().startswith("re:")
    is_first = post.thread_id == post.id != "" or post.channel in _OPENING_CHANNELS
    return not post.parent_id and (is_first or (titled and not post.thread_id))


def _content_id(post: Post, clock: str) -> str:
    """The same however the row was saved. Counters are left out, since they grow."""
    place = (post.thread_id, post.parent_id, post.channel, post.recipient, *post.groups)
    parts = (post.author, clock, post.title, post.text, *place)
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()


class _ClosedThreads:
    """Threads that are left out whole: replies seldom repeat their thread's group or privacy."""

    def __init__(self, exclusions: Exclusions) -> None:
        self._exclusions = exclusions
        self._threads: dict[str, str] = {}
        self._posts: dict[str, str] = {}
        self._homes: dict[str, tuple[str, ...]] = {}  # of the threads in groups that are left out

    def take(self, post: Post | Place, own_reason: str) -> Skipped | None:
        thread = post.thread_id or ("" if post.parent_id else post.id)
        reason: str | None
        if self._exclusions.cover(post.groups):
            reason = EXCLUDED
            self._homes[thread] = tuple(it for it in post.groups if self._exclusions.cover([it]))
        elif own_reason == PRIVATE and thread == post.id and not post.parent_id:
            reason = PRIVATE
        else:
            reason = self._threads.get(thread) or self._posts.get(post.parent_id)
        if not reason:
            return None
        if post.id:
            self._posts[post.id] = reason
        if thread:
            self._threads[thread] = reason
        return Skipped(reason, post.id, thread, groups=self._homes.get(thread, ()))
