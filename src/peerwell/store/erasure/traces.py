"""Blanks what others' posts hold of an erased member, now and whenever those posts come again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

from peerwell.store.database import LISTED, Database, as_list
from peerwell.store.erasure.block_list import block, erased_among
from peerwell.store.erasure.namesakes import id_by_name
from peerwell.store.flags import IS_URGENT
from peerwell.store.merging import derived
from peerwell.store.revisions import reserve_keys, retire
from peerwell.text import traces
from peerwell.text.traces import NAME, PASSAGE, SLUG, Trace

_COPIER = "copier"  # a post that holds a listed passage
_MAY_BE_MARKED = "(instr(title, '@') OR instr(text, '@') OR instr(title, '/') OR instr(text, '/'))"
# Below these numbers of words, two people may well write the same thing.
_QUOTED_WORDS, _TITLE_WORDS, _COPIED_WORDS = 2, 3, 8
_BATCH = 2000


def block_names(database: Database, names: Iterable[str]) -> None:
    block(database, NAME, {traces.name_key(it) for it in names if it and not it.isdecimal()})


def block_traces(database: Database, member: str) -> None:
    """While the member's own rows are still there to go by."""
    rows = database.execute(
        """SELECT name, url FROM members WHERE id = ?1
           UNION SELECT name, '' FROM doubted_members WHERE member = ?1
           UNION SELECT username, '' FROM member_sessions WHERE member = ?1""",
        [member],
    ).fetchall()
    profiles = (unquote(url.rstrip("/").rpartition("/")[2]).lstrip("@") for _, url in rows)
    block_names(database, [member, *(name for name, _ in rows), *profiles])
    block_names(database, (id_by_name(name) for name, _ in rows if name.isdecimal()))
    opened = database.execute(
        """SELECT o.title, o.url, t.id, t.created_at FROM threads t
           CROSS JOIN posts o ON o.key = t.opening_key WHERE t.author = ? AND o.title != ''""",
        [member],
    ).fetchall()
    block(database, SLUG, (key for row in opened for key in traces.slug_keys(*row[:3])))
    titles = {traces.bare(title): at for title, _, _, at in opened}
    copies = {*_quotations(database, member), *_repeated_titles(database, member, titles)}
    block(database, _COPIER, (post for post, _ in copies))
    block(database, PASSAGE, (f"{post}:{words}" for post, words in copies))


def blank_incoming(database: Database) -> None:
    sql = "UPDATE incoming SET title = ?2, text = ?3 WHERE serial = ?1"
    database.execute_many(sql, _blanked_rows(database, "incoming"))


def blank_stored(database: Database) -> None:
    """Under new keys, so that the index and the vectors lose the words too."""
    if not (changed := _blanked_rows(database, "posts")):
        return
    keys = [key for key, _, _ in changed]
    stored = database.execute(f"SELECT * FROM posts WHERE key {LISTED}", [as_list(keys)])
    rows = {row["key"]: dict(row) for row in stored}
    derived.touch_stored(database, keys)
    retire(database, "posts", keys)
    columns = list(rows[keys[0]])
    database.execute_many(
        f"INSERT INTO posts ({', '.join(columns)}) VALUES (:{', :'.join(columns)})",
        [
            rows[old] | {"key": new, "title": title, "text": text}
            for new, (old, title, text) in enumerate(changed, reserve_keys(database, len(keys)) + 1)
        ],
    )
    database.execute("UPDATE revision SET erased = latest")


def blank_examples(database: Database) -> None:
    """Names and links in the posts that admins pasted for a screen."""
    for serial, text in database.execute("SELECT serial, text FROM screen_examples").fetchall():
        listed = _listed(database, found := list(traces.marked_traces(text)))
        if listed:
            kept = traces.blanked(text, (it for it in found if it[2:] in listed))
            database.execute("UPDATE screen_examples SET text = ? WHERE serial = ?", [kept, serial])


def _blanked_rows(database: Database, table: str) -> list[tuple[int, str, str]]:
    copiers = erased_among(database, database.column(f"SELECT id FROM {table}"), _COPIER)
    rows = database.execute(
        f"SELECT rowid, id, title, text FROM {table} WHERE {_MAY_BE_MARKED} OR id {LISTED}",
        [as_list(copiers)],
    )
    changed = []
    while batch := list(islice(rows, _BATCH)):
        found = {
            (row, words): list(_traces_in(words, post if post in copiers else ""))
            for row, post, *texts in batch
            for words in texts
        }
        listed = _listed(database, (trace for each in found.values() for trace in each))
        for row, _, *texts in batch:
            title, text = (
                traces.blanked(words, (it for it in found[row, words] if it[2:] in listed))
                for words in texts
            )
            if [title, text] != texts:
                changed.append((row, title, text))
    return changed


def _traces_in(text: str, copier: str) -> Iterator[Trace]:
    yield from traces.marked_traces(text)
    for start, end in traces.passages(text) if copier else ():
        yield Trace(start, end, PASSAGE, f"{copier}:{text[start:end]}")


def _listed(database: Database, found: Iterable[Trace]) -> set[tuple[str, str]]:
    keys = defaultdict(set)
    for trace in found:
        keys[trace.kind].add(trace.key)
    return {(kind, key) for kind in keys for key in erased_among(database, keys[kind], kind)}


def _quotations(database: Database, member: str) -> Iterator[tuple[str, str]]:
    """Lines of later posts in a thread that repeat what the member wrote there."""
    for thread in database.column(
        "SELECT DISTINCT thread_id FROM posts WHERE author = ?", [member]
    ):
        said = ""
        for post, author, title, text in database.execute(
            """SELECT id, author, title, text FROM posts WHERE thread_id = ? AND recipient = ''
               ORDER BY created_at, position""",
            [thread],
        ):
            if author == member:
                said += f" {_spaced(title)} {_spaced(text)} "
                continue
            for start, end, marked in traces.lines(text) if said else ():
                words = _spaced(text[start:end])
                enough = words.count(" ") + 1 >= (_QUOTED_WORDS if marked else _COPIED_WORDS)
                if enough and f" {words} " in said:
                    yield post, text[start:end]


def _repeated_titles(
    database: Database, member: str, titles: dict[str, float]
) -> Iterator[tuple[str, str]]:
    """A forum shows a pasted link as its thread's title, which is then all that a post holds.

    A title is only a phrase if somebody used it earlier, or gave it to a thread of their own.
    The words for which a post got an urgent flag are its own.
    """
    from ahocorasick_rs import AhoCorasick

    wanted = [title for title in titles if len(title.split()) >= _TITLE_WORDS]
    if not wanted:
        return
    finder, copies, phrases = AhoCorasick(wanted), [], set()
    for post, at, own_title, text in database.execute(
        f"""SELECT id, created_at, iif(author = ?1 OR thread_id IN (SELECT id FROM threads
               WHERE author = ?1), '', title), text FROM posts WHERE author != ?1
           AND id NOT IN (SELECT post_id FROM flags WHERE {IS_URGENT})""",
        [member],
    ):
        phrases.update(finder.find_matches_as_strings(own_title, overlapping=True))
        for title in finder.find_matches_as_strings(text, overlapping=True):
            copies.append((post, title))
            if at < titles[title]:
                phrases.add(title)
    yield from (copy for copy in copies if copy[1] not in phrases)


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
