"""Removes a member from every table, and keeps them from coming back."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap

from peerwell.store.database import DAY, LISTED, Database, as_list
from peerwell.store.erasure import examples, namesakes, traces
from peerwell.store.erasure.block_list import block, digest, erased_among, list_keys
from peerwell.store.erasure.member_data import named_members, places
from peerwell.store.merging import derived, journal, orphans
from peerwell.store.merging.staging import Staged, staging
from peerwell.store.revisions import mark_reshaped, reserve_keys, retire
from peerwell.text.pseudonyms import scrub

FILES, MODELS, COPIED = "files", "models", "copied"  # what an erasure has yet to clean up

_RESET_NOTICE_SECONDS = 30 * DAY
_WRITING = "created_at, iif(text != '', text, title)"
_OWN_WORDS = 8  # below this, two people may well write the same thing
_ZONE_STEP = 15 * 60


def is_erased(database: Database, member: str) -> bool:
    return bool(erased_among(database, [member]))


def member_digests(database: Database, members: Iterable[str]) -> frozenset[str]:
    """How the block list would name them."""
    key = list_keys(database)[0]
    return frozenset(digest(key, "member", member) for member in members)


def any_erased(database: Database, digests: Iterable[str]) -> bool:
    sql = f"SELECT 1 FROM erasures WHERE digest {LISTED}"
    return bool(database.value(sql, [as_list(digests)]))


def last_erasure(database: Database) -> int:
    """Changes whenever an erasure removes posts."""
    revision: int = database.value("SELECT erased FROM revision")
    return revision


def erase_rows(database: Database, member: str) -> int:
    """One transaction, which also notes the clean-ups that remain. Returns how many posts went."""
    with staging(database, ()) as staged, database.writing():
        theirs = "FROM posts WHERE author = ?1 OR (recipient = ?1 AND recipient != '')"
        posts = dict(database.execute(f"SELECT key, id {theirs}", [member]).fetchall())
        block(database, "member", [member])
        block(database, "post", posts.values())
        written = database.execute(f"SELECT {_WRITING} FROM posts WHERE author = ?", [member])
        block(database, "writing", filter(None, starmap(_writing, written)))
        sql = f"DELETE FROM row_aliases WHERE stored_id {LISTED}"
        database.execute(sql, [as_list(posts.values())])
        owe_clean_ups(database, [FILES, *_lessons(database, member)])
        traces.block_traces(database, member)
        journal.drop_wordings(database)
        examples.drop_copies(database, member)
        if posts:
            _remove_posts(database, list(posts))
        traces.blank_stored(database)
        traces.blank_examples(database)
        derived.refresh(database, staged)
        for place in places(database):
            database.execute(f"DELETE {place.rows}", [member])
        database.execute("UPDATE audit SET target = '' WHERE target = ?", [member])
        mark_lists_stale(database)
        reserve_keys(database, 1)  # so that cached figures are made again
        mark_reshaped(database)
    return len(posts)


def drop_erased(database: Database, staged: Staged) -> None:
    """Take erased members out of what is staged, and their posts under whatever author."""
    if not database.value("SELECT 1 FROM erasures"):
        return
    named = {*named_members(database, "temp"), *staged.members, *staged.author_names}
    named.update(*(access.readers or () for access in staged.access.values()))
    shown = {member: name for member, (_, name) in staged.author_names.items()}
    shown |= {member: it.name for member, it in staged.members.items() if it.name}
    members = erased_among(database, named) | namesakes.erased_by_name(database, shown)
    posts = erased_among(database, database.column("SELECT id FROM incoming"), "post")
    rewritten, other_names = _under_other_names(database)
    posts, members = posts | rewritten, members | other_names
    theirs = database.column(
        f"SELECT serial FROM incoming WHERE id {LISTED} OR author {LISTED} OR recipient {LISTED}",
        [as_list(posts), as_list(members), as_list(members)],
    )
    orphans.note_erased_incoming(database, theirs)
    database.execute(f"DELETE FROM incoming WHERE serial {LISTED}", [as_list(theirs)])
    staged.skipped["of an erased member"] += len(theirs)
    orphans.clear_titles(database, "incoming")
    for table, column, _ in places(database, "temp"):
        database.execute(f"DELETE FROM {table} WHERE {column} {LISTED}", [as_list(members)])
    for member in members:
        profile, named_at = staged.members.pop(member, None), staged.author_names.pop(member, None)
        names = [member, profile.name if profile else "", named_at[1] if named_at else ""]
        traces.block_names(database, names)  # unknown until now, if they were erased in advance
    traces.blank_incoming(database)
    for group, access in staged.access.items():
        if access.readers:
            readers = tuple(reader for reader in access.readers if reader not in members)
            staged.access[group] = replace(access, readers=readers)


def _writing(at: float, words: str) -> str:
    """What is left to know a post by once its id and author, and perhaps its zone, are others."""
    distinctive = len(words.split(maxsplit=_OWN_WORDS)) >= _OWN_WORDS
    return words and f"{int(at) % _ZONE_STEP if distinctive else int(at)} {words}"


def _under_other_names(database: Database) -> tuple[set[str], set[str]]:
    """Erased posts whose author is new here, and the authors of whose posts they are the most."""
    rows = database.execute(
        f"""SELECT id, author, {_WRITING} FROM incoming new
            WHERE author = '' OR NOT EXISTS (SELECT 1 FROM posts WHERE author = new.author)"""
    )
    posts: set[str] = set()
    lead: Counter[str] = Counter()
    while batch := [(id_, by, _writing(at, words)) for id_, by, at, words in rows.fetchmany(2000)]:
        erased = erased_among(database, (writing for _, _, writing in batch), "writing")
        posts.update(id_ for id_, _, writing in batch if writing in erased)
        for _, author, writing in batch:
            lead[author] += 1 if writing in erased else -1
    return posts, {author for author, count in lead.items() if author and count > 0}


def mark_lists_stale(database: Database) -> None:
    sql = "INSERT INTO stale_lists (path) SELECT '' UNION SELECT path FROM backup_folders"
    database.execute(sql)


def owe_clean_ups(database: Database, names: Iterable[str]) -> None:
    database.execute_many("INSERT INTO erasure_clean_ups (step) VALUES (?)", zip(names))


def owed_clean_ups(database: Database) -> dict[int, str]:
    return dict(database.execute("SELECT serial, step FROM erasure_clean_ups").fetchall())


def finish_clean_ups(database: Database, serials: Iterable[int]) -> None:
    database.write(f"DELETE FROM erasure_clean_ups WHERE serial {LISTED}", [as_list(serials)])


def note_reset(database: Database, kind: str, fingerprint: str) -> None:
    """The screen's flags pass to its successor, which would otherwise lift those that it misses."""
    with database.writing():
        database.execute(
            """UPDATE flags SET fingerprint = ?2, provisional = 0 WHERE kind = ?1
               AND fingerprint = (SELECT fingerprint FROM screen_passes WHERE kind = ?1)""",
            [kind, fingerprint],
        )
        sql = "INSERT OR REPLACE INTO screen_resets VALUES (?, ?, ?)"
        database.execute(sql, [kind, fingerprint, time.time()])


def reset_screens(database: Database) -> list[str]:
    """Those that lately lost their training, and have not been changed since."""
    return database.column(
        "SELECT kind FROM screen_resets JOIN screen_passes USING (kind, fingerprint) WHERE at > ?",
        [time.time() - _RESET_NOTICE_SECONDS],
    )


def _lessons(database: Database, member: str) -> list[str]:
    """The clean-ups for what models may have learnt from the member."""
    public = "FROM posts WHERE author = ?1 AND recipient = ''"
    if not database.value(f"SELECT 1 {public}", [member]):
        return []
    return [MODELS, *([COPIED] if _drop_copies(database, member) else [])]


def _drop_copies(database: Database, member: str) -> int:
    """Items that were copied from a scan or a table name no author, so their words must match."""
    if not database.value("SELECT 1 FROM label_items WHERE post_key IS NULL"):
        return 0
    names = [member, *database.column("SELECT name FROM members WHERE id = ?", [member])]
    posts = database.execute("SELECT title, text FROM posts WHERE author = ?", [member])
    texts = {each for title, text in posts for each in (text, f"{title}\n{text}".strip())}
    copies = {each for text in texts for each in (text, scrub(text), scrub(text, names))}
    sql = f"DELETE FROM label_items WHERE post_key IS NULL AND text {LISTED}"
    return database.execute(sql, [as_list(copies)]).rowcount


def _remove_posts(database: Database, keys: list[int]) -> None:
    derived.touch_stored(database, keys)
    orphans.note_erased(database, keys)
    retire(database, "posts", keys)
    orphans.clear_stored_titles(database)
    database.execute("UPDATE revision SET erased = latest")
