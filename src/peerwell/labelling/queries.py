"""Labelling projects, their items, and the answers to them."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from peerwell.errors import InputError, NotFoundError
from peerwell.store.database import HAS_WORDS, Database, as_list
from peerwell.store.gate import Gate
from peerwell.text.pseudonyms import scrub

_OF_PROJECT = "label_answers a JOIN label_items i ON i.serial = a.item WHERE i.project = ?"
_ANSWER = "item = (SELECT serial FROM label_items WHERE project = ? AND id = ?) AND labeller = ?"


class Candidate(NamedTuple):
    """Something to label. With a `post_key`, `source` is a post's id and `text` is not stored."""

    source: str
    text: str
    issue: str = ""
    probability: float | None = None
    post_key: int | None = None


class Item(NamedTuple):
    id: str
    source: str
    text: str  # without handles, links or addresses
    issue: str
    probability: float | None
    drawn: str


def project_names(database: Database) -> list[str]:
    return database.column("SELECT name FROM label_projects ORDER BY name")


def add_project(database: Database, name: str, scheme: str) -> None:
    with database.writing():
        if name in project_names(database):
            raise InputError(
                f"There is already a project {name!r}. Choose another name (--extend adds to it)."
            )
        database.execute("INSERT INTO label_projects (name, scheme) VALUES (?, ?)", [name, scheme])


def post_candidates(database: Database) -> Iterator[Candidate]:
    """Every public post with words, oldest first."""
    rows = database.execute(
        f"""SELECT id, title, text, key FROM posts
           WHERE recipient = '' AND {HAS_WORDS} ORDER BY created_at, id"""
    )
    for id_, title, text, key in rows:
        yield Candidate(id_, _words(title, text), post_key=key)


class StoredProject:
    """One project, as it is now. Open it again for each request."""

    def __init__(self, database: Database, name: str) -> None:
        sql = "SELECT id, scheme, samples FROM label_projects WHERE name = ?"
        if not (row := database.execute(sql, [name]).fetchone()):
            raise NotFoundError(f"There is no labelling project {name!r}.")
        self._database = database
        self._id: int = row["id"]
        self.scheme: str = row["scheme"]
        self.samples: str = row["samples"]
        self._follow_edits()

    def remove(self) -> None:
        self._database.write("DELETE FROM label_projects WHERE id = ?", [self._id])
        self._database.flush_log()

    def held(self, drawn: str | None = None) -> dict[tuple[str, str], str]:
        """The items' ids, by their `identity`: all, or those that were drawn in one way."""
        rows = self._database.execute(
            """SELECT source || iif(post_key IS NULL, digest, ''), issue, id FROM label_items
               WHERE project = ? AND drawn = coalesce(?, drawn)""",
            [self._id, drawn],
        )
        return {(what, issue): id_ for what, issue, id_ in rows}

    def add(self, candidates: Iterable[Candidate], drawn: str, sample: str) -> int:
        """Returns how many were new. A random draw that hits an old item makes it a random one."""
        with self._database.writing():
            held = self.held()
            before = len(held)
            for candidate in candidates:
                if (known := identity(candidate)) not in held:
                    held[known] = self._insert(candidate, drawn)
                elif drawn == "stratified":
                    sql = "UPDATE label_items SET drawn = ? WHERE id = ?"
                    self._database.execute(sql, [drawn, held[known]])
            self._database.execute(
                """UPDATE label_projects SET samples = json_insert(samples, '$[#]', json(?))
                   WHERE id = ?""",
                [sample, self._id],
            )
        return len(held) - before

    def items(self, ids: Iterable[str]) -> list[Item]:
        """Those that may still be shown, in the project's order."""
        with self._database.reading():
            rows = self._database.execute(
                """SELECT * FROM label_items NOT INDEXED
                   WHERE serial IN (SELECT i.serial FROM json_each(?) j
                                    CROSS JOIN label_items i ON i.id = j.value)
                     AND project = ? ORDER BY serial""",
                [as_list(ids), self._id],
            ).fetchall()
            gate = Gate(self._database, staff=True)
            posts = gate.posts(row["post_key"] for row in rows if row["post_key"])
        items = []
        for row in rows:
            text = row["text"]
            if post := posts.get(row["post_key"]):
                names = post["author"], post["author_name"]
                text = scrub(_words(post["title"], post["text"]), names)
            if text:
                details = row["issue"], row["probability"], row["drawn"]
                items.append(Item(row["id"], row["source"], text, *details))
        return items

    def answers(self) -> dict[str, dict[str, str | None]]:
        """For every item in order, each labeller's option in order. None is a skip."""
        rows = self._database.execute(
            """SELECT i.id, a.labeller, a.option FROM label_items i
               LEFT JOIN label_answers a ON a.item = i.serial
               WHERE i.project = ? ORDER BY i.serial, a.serial""",
            [self._id],
        )
        found: dict[str, dict[str, str | None]] = defaultdict(dict)
        for item, labeller, option in rows:
            found[item] |= {} if labeller is None else {labeller: option}
        return dict(found)

    def given_by(self, labeller: str, undone: bool = False) -> dict[str, str | None]:
        """A labeller's option for each item, the newest first. None is a skip."""
        sql = f"""SELECT i.id, a.option FROM {_OF_PROJECT} AND a.labeller = ? AND a.undone = ?
                  ORDER BY a.serial DESC"""
        return dict(self._database.execute(sql, [self._id, labeller, undone]).fetchall())

    def record(self, answers: Mapping[tuple[str, str], str | None]) -> None:
        """Options by item and labeller. An answer takes the place of that labeller's earlier one,
        but not that of a skip, which others may have passed since. A skip replaces no answer.
        """
        with self._database.writing():
            self._database.execute_many(
                f"DELETE FROM label_answers WHERE {_ANSWER} AND option IS NULL",
                ((self._id, item, labeller) for item, labeller in answers),
            )
            self._database.execute_many(
                """INSERT INTO label_answers (item, labeller, option)
                   SELECT serial, ?, ? FROM label_items WHERE project = ? AND id = ?
                   ON CONFLICT DO UPDATE SET option = coalesce(excluded.option, option),
                                             undone = 0""",
                ((who, option, self._id, item) for (item, who), option in answers.items()),
            )

    def undo(self, item: str, labeller: str) -> None:
        """An answer that others have followed stands until it is given again. Without it, a
        tie-break would move up and pass for an agreement.
        """
        self._database.write(
            f"""UPDATE label_answers AS a SET undone = 1, option = (
                    SELECT a.option FROM label_answers later WHERE later.item = a.item
                       AND later.serial > a.serial AND later.option IS NOT NULL)
                WHERE {_ANSWER}""",
            [self._id, item, labeller],
        )

    def withdraw(self, answers: Iterable[tuple[str, str]]) -> None:
        """Forget answers, given by item and labeller."""
        with self._database.writing():
            self._database.execute_many(
                f"DELETE FROM label_answers WHERE {_ANSWER}",
                ((self._id, item, labeller) for item, labeller in answers),
            )

    def _insert(self, candidate: Candidate, drawn: str) -> str:
        source, text, issue, probability, key = candidate
        item = f"i{secrets.token_hex(8)}"  # the letter keeps a spreadsheet from seeing a number
        kept = "" if key else scrub(text)
        self._database.execute(
            "INSERT INTO label_items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [item, self._id, source, key, _digest(text), kept, issue, probability, drawn],
        )
        return item

    def _follow_edits(self) -> None:
        """A post that was stored anew keeps its answers, unless its words changed."""
        moved = """SELECT i.serial, i.digest, p.key, p.title, p.text
                   FROM label_items i CROSS JOIN posts p ON p.id = i.source
                   WHERE i.project = ? AND i.post_key IS NOT NULL AND i.post_key != p.key"""
        execute = self._database.execute
        if self._database.value(moved, [self._id]) is None:
            return
        with self._database.writing():
            for serial, digest, key, title, text in execute(moved, [self._id]).fetchall():
                words = _words(title, text)
                if not words:
                    execute("DELETE FROM label_items WHERE serial = ?", [serial])
                elif _digest(words) != digest:
                    execute("DELETE FROM label_answers WHERE item = ?", [serial])
                    execute("UPDATE label_items SET probability = NULL WHERE serial = ?", [serial])
                sql = "UPDATE label_items SET post_key = ?, digest = ? WHERE serial = ?"
                execute(sql, [key, _digest(words), serial])


def identity(candidate: Candidate) -> tuple[str, str]:
    """A project holds a post, or a text from elsewhere, once for each issue."""
    words = "" if candidate.post_key else _digest(candidate.text)
    return candidate.source + words, candidate.issue


def _words(title: str, text: str) -> str:
    return f"{title}\n{text}".strip("\n")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
