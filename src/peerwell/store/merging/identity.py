"""Finds the stored post that a row stands for, where ids cannot say.

A row with no id gets one made from its content, so an edit or a better column map makes another.
Such a row is paired with a stored post that the file does not otherwise hold, by what the two
still share. It then takes that post's id, and flags, labels and requests stay with it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, time, tzinfo
from typing import NamedTuple

from peerwell.records import hash_words
from peerwell.store.database import DAY, LISTED, Database, as_list
from peerwell.store.merging import derived
from peerwell.store.merging.dating import CREDIBLE, credible_times
from peerwell.store.revisions import mark_reshaped, retire

UNNAMED = "length(id) = 20 AND id NOT GLOB '*[^0-9a-f]*'"  # as in the index `unnamed_posts`
_BY_SUBJECT = "GLOB 's" + "[0-9a-f]" * 20 + "'"
_FIELDS = f"""id, {UNNAMED}, author, created_at, iif(text != '', text, title),
    recipient || group_ids, iif(thread_id = id, '', thread_id)"""
_SAME_FILE_SHARE = 0.8
_POST_IDS = ("incoming.id", "withdrawals.post_id", "left_out.id", "unnamed_rows.id")
_THREAD_IDS = ("incoming.thread_id", "withdrawals.thread_id", "left_out.thread_id")


class _Row(NamedTuple):
    id: str
    unnamed: bool
    author: str
    at: float
    words: int
    place: str
    thread: str


_Key = Callable[[_Row], Hashable]
"""What two rows must share. A row for which it is false stays unpaired."""
_Pair = tuple[_Row, _Row]


class _Pairing:
    """The rows and the stored posts that have not found each other yet, both in arrival order."""

    def __init__(self, rows: list[_Row], stored: list[_Row], any_ids: bool) -> None:
        self._rows, self._stored, self._any_ids = rows, stored, any_ids

    def take(self, *keys: _Key, evenly: bool = False) -> list[_Pair]:
        """By each key in turn. `evenly`: only where as many rows as posts share its value."""
        pairs: list[_Pair] = []
        for key in keys:
            stored = _grouped(self._stored, key)
            pairs += [
                (row, post)
                for value, rows in _grouped(self._rows, key).items()
                if not evenly or len(rows) == len(stored[value])
                for row, post in zip(rows, stored[value], strict=False)
                if self._any_ids or row.unnamed or post.unnamed
            ]
            rows_taken, posts_taken = ({pair[side].id for pair in pairs} for side in (0, 1))
            self._rows = [row for row in self._rows if row.id not in rows_taken]
            self._stored = [post for post in self._stored if post.id not in posts_taken]
        return pairs


def _grouped(rows: Iterable[_Row], key: _Key) -> defaultdict[Hashable, list[_Row]]:
    groups = defaultdict(list)
    for row in rows:
        if value := key(row):
            groups[value].append(row)
    return groups


def recognise(database: Database, zone: tzinfo, reread: bool) -> dict[str, str]:
    """Give unnamed rows their stored posts' ids. Returns the stored ids that get a real one.

    `reread` says that the file is read with other columns, zone or date order than last time.
    """
    pairs = _pairs(database, zone, reread) if database.value("SELECT 1 FROM posts") else []
    aliases = {row.id: post.id for row, post in pairs if row.unnamed}
    database.execute_many("INSERT OR REPLACE INTO row_aliases VALUES (?, ?)", aliases.items())
    _rename_staged(database, _removed_posts(database) | aliases)
    _keep_retitled_threads(database)
    return {post.id: row.id for row, post in pairs if not row.unnamed}


def hand_over(database: Database, real_ids: dict[str, str]) -> None:
    """Once the posts are stored under their real ids, remove them under their old ones."""
    if not real_ids:
        return
    columns = database.execute(
        """SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
           WHERE t.type = 'table' AND c.name = 'post_id'"""
    ).fetchall()
    for table, column in [*columns, ("label_items", "source"), ("help_requests", "thread_id")]:
        sql = f"UPDATE OR IGNORE {table} SET {column} = ?2 WHERE {column} = ?1"
        database.execute_many(sql, real_ids.items())
    keys = database.column(f"SELECT key FROM posts WHERE id {LISTED}", [as_list(real_ids)])
    derived.touch_stored(database, keys)
    retire(database, "posts", keys)
    mark_reshaped(database)


def _removed_posts(database: Database) -> dict[str, str]:
    """A removed post is remembered by its stored id, which its row may not make any more."""
    if not database.value("SELECT 1 FROM row_aliases"):
        return {}
    rows = database.execute(
        """SELECT alias, stored_id FROM row_aliases WHERE alias IN (SELECT id FROM incoming)
           AND alias NOT IN (SELECT id FROM posts) AND stored_id NOT IN (SELECT id FROM posts)
           AND stored_id NOT IN (SELECT id FROM incoming)"""
    )
    return dict(rows.fetchall())


def _pairs(database: Database, zone: tzinfo, reread: bool) -> list[_Pair]:
    def timed(row: _Row) -> bool:
        return datetime.fromtimestamp(row.at, zone).time() != time()

    _free_outgrown_ids(database)
    if not (stored := _unclaimed_posts(database, reread)):
        return []
    rows = _unknown_rows(database)
    total = database.value("SELECT count(*) + (SELECT count(*) FROM unnamed_rows) FROM incoming")
    known = total - len(rows)
    pairing = _Pairing(rows, stored, any_ids=reread)
    pairs = pairing.take(
        lambda row: (row.author, row.at, row.words, row.place, row.thread),
        lambda row: row.words and (row.author, row.at, row.words),
    )
    likely = pairing.take(lambda row: row.words and (row.at, row.words))
    # Words go before times: in another zone, a row may fall on some other post's time.
    moved = _moved(pairing, {post.id for post in stored}) if reread else []
    pairs += pairing.take(
        lambda row: row.author and timed(row) and (row.author, row.at, row.place, row.thread)
    )
    # One member may post twice in a day, and two in a minute. So these count only in a file
    # that repeats at least as many posts for certain, and would hold both if there were two.
    likely += pairing.take(
        lambda row: row.author and (row.author, row.at, row.place),
        lambda row: timed(row) and (row.at, row.place),
    )
    if known + len(pairs) >= len(likely):
        pairs, likely = pairs + likely, []
    if reread:  # any one column may have changed, so these count only if nearly all posts pair
        likely += moved + pairing.take(
            lambda row: (row.author, row.at),
            lambda row: row.at,
            lambda row: not row.words and (row.author, row.place, row.thread),
            evenly=True,
        )
        if known + len(pairs) + len(likely) >= _SAME_FILE_SHARE * min(total, known + len(stored)):
            pairs += likely
    return pairs


def _moved(pairing: _Pairing, stored: set[str]) -> list[_Pair]:
    """By words alone, and then by times that moved as those did, in summer or in winter."""

    def shifted(key: _Key, shift: float) -> _Key:
        return lambda row: (key(row), row.at + shift * (row.id in stored))

    pairs = pairing.take(
        lambda row: row.words and (row.author, row.words), lambda row: row.words, evenly=True
    )
    shifts = [it for it, _ in Counter(row.at - post.at for row, post in pairs).most_common(2)]
    keys: list[_Key] = [lambda row: row.words, lambda row: (row.place, row.thread)]
    pairs += pairing.take(*(shifted(key, shift) for key in keys for shift in shifts))
    by_place = (shifted(lambda row: row.place, shift) for shift in shifts if shift)
    return pairs + pairing.take(*by_place, evenly=True)  # a deleted row names no thread


def _free_outgrown_ids(database: Database) -> None:
    """A post keeps its id when its date is put right, and another may really have that date."""
    outgrown = database.column(
        f"""SELECT id FROM incoming new WHERE {UNNAMED} AND {CREDIBLE} AND {2 * DAY} <
            (SELECT abs(created_at - new.created_at) FROM posts WHERE id = new.id)""",
        credible_times(),
    )
    _rename_staged(database, {id_: id_[1:] + id_[0] for id_ in outgrown})


def _keep_retitled_threads(database: Database) -> None:
    """An opening post's subject may be edited, while its replies keep the old one."""
    moved = database.execute(
        f"""WITH starts AS MATERIALIZED (SELECT thread_id, min(created_at) AS at FROM incoming
                                         WHERE thread_id {_BY_SUBJECT} GROUP BY 1)
            SELECT new.thread_id, t.id FROM incoming new CROSS JOIN posts old USING (id)
            CROSS JOIN threads t ON t.id = old.thread_id AND t.opening_key = old.key
            CROSS JOIN starts own ON own.thread_id = new.thread_id AND own.at = new.created_at
            CROSS JOIN starts rest ON rest.thread_id = t.id AND rest.at >= new.created_at
            WHERE new.thread_id {_BY_SUBJECT} AND new.thread_id != t.id
              AND new.group_ids = old.group_ids"""
    ).fetchall()
    _rename_staged(database, dict(moved))


def _unknown_rows(database: Database) -> list[_Row]:
    unknown = "WHERE id NOT IN (SELECT id FROM posts)"
    left_out = f"SELECT id, 1, author, created_at, words, group_ids, '' FROM unnamed_rows {unknown}"
    kept = _rows(database, f"incoming {unknown} ORDER BY serial")
    return kept + [_Row(*row) for row in database.execute(left_out)]


def _unclaimed_posts(database: Database, reread: bool) -> list[_Row]:
    """Without `reread` a post keeps its time, which spares a look at all the others."""
    staged = (
        "(SELECT id, created_at FROM incoming UNION ALL SELECT id, created_at FROM unnamed_rows)"
    )
    wanted = f"""id NOT IN (SELECT id FROM {staged})
        AND id NOT IN (SELECT post_id FROM withdrawals WHERE post_id IS NOT NULL)"""
    if not reread:
        wanted += f" AND created_at IN (SELECT created_at FROM {staged})"
        if not database.value(f"SELECT 1 FROM {staged} WHERE {UNNAMED}"):
            wanted += f" AND {UNNAMED}"
    return _rows(database, f"posts WHERE {wanted} ORDER BY position")


def _rows(database: Database, source: str) -> list[_Row]:
    return [
        _Row(id_, unnamed, author, at, hash_words(text), place, thread)
        for id_, unnamed, author, at, text, place, thread in database.execute(
            f"SELECT {_FIELDS} FROM {source}"
        )
    ]


def _rename_staged(database: Database, ids: dict[str, str]) -> None:
    if not ids:
        return
    database.execute_many("INSERT OR REPLACE INTO renamed VALUES (?, ?)", ids.items())
    for table, column in (name.split(".") for name in _POST_IDS + _THREAD_IDS):
        database.execute(
            f"UPDATE OR REPLACE {table} SET {column} = new FROM renamed WHERE {column} = old"
        )
    database.execute("DELETE FROM renamed")
