"""The saved sites, and how a refresh's findings enter the library."""

import sqlite3
import time
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec

from peerwell.background import backoff
from peerwell.library import merge_documents
from peerwell.records import DeletedDocument, ImportReport
from peerwell.store.database import Database, as_optional_time
from peerwell.websites.crawl import Findings, PageState

_FIRST_RETRY_SECONDS = 3600
_HELD = """SELECT p.url FROM website_pages p JOIN websites w ON w.id = p.website
           JOIN documents d ON d.collection = w.collection AND d.id = p.url WHERE p.stored"""


@dataclass(frozen=True, slots=True)
class Failure:
    url: str
    cause: str


@dataclass(frozen=True, slots=True)
class Website:
    """`problem` and `failures` are those of the last refresh."""

    id: int
    address: str
    collection: str
    documents: int
    refreshed_at: datetime | None
    waiting: bool  # for a refresh that somebody asked for
    resting_until: datetime | None  # the site asked to be left alone until then
    problem: str
    failures: list[Failure]


def websites(database: Database) -> list[Website]:
    return [
        Website(
            row["id"],
            row["address"],
            row["collection"],
            len(_held(database, row["id"])),
            as_optional_time(row["refreshed_at"]),
            row["requested_at"] is not None,
            as_optional_time(row["resting_until"] if row["resting_until"] > time.time() else None),
            row["problem"],
            msgspec.json.decode(row["failures"], type=list[Failure]),
        )
        for row in database.execute("SELECT * FROM websites ORDER BY address").fetchall()
    ]


def save(database: Database, address: str, collection: str, technicality: float | None) -> None:
    database.write(
        """INSERT INTO websites (address, collection, technicality, requested_at)
           VALUES (?, ?, ?, ?) ON CONFLICT (address) DO UPDATE
           SET technicality = excluded.technicality, requested_at = excluded.requested_at""",
        [address, collection, technicality, time.time()],
    )


def request(database: Database, site: Website) -> None:
    database.write("UPDATE websites SET requested_at = ? WHERE id = ?", [time.time(), site.id])


def next_due(database: Database, hours: float) -> str | None:
    """The address that has waited longest. A refresh that could not finish is retried sooner."""

    def is_due(row: sqlite3.Row) -> bool:
        if row["requested_at"] is not None:
            return True
        wait = 3600 * hours
        wait = backoff(row["halts"], _FIRST_RETRY_SECONDS, wait) if row["halts"] else wait
        return 0 < wait <= time.time() - row["refreshed_at"]

    rows = database.execute(
        """SELECT address, requested_at, refreshed_at, halts FROM websites
           WHERE resting_until <= ? ORDER BY requested_at NULLS LAST, refreshed_at""",
        [time.time()],
    ).fetchall()
    return next((row["address"] for row in rows if is_due(row)), None)


def is_saved(database: Database, site: Website) -> bool:
    return bool(database.value("SELECT 1 FROM websites WHERE id = ?", [site.id]))


def known_pages(database: Database, site: Website) -> dict[str, PageState]:
    rows = database.execute("SELECT url, state FROM website_pages WHERE website = ?", [site.id])
    return {url: msgspec.json.decode(state, type=PageState) for url, state in rows}


def store_findings(database: Database, site: Website, found: Findings) -> ImportReport:
    """All of a refresh is kept, or none. A document that an admin removed stays out."""
    with database.writing():
        if not is_saved(database, site):
            return ImportReport()
        held = _held(database, site.id)
        stored = "SELECT url FROM website_pages WHERE website = ? AND stored"
        unwanted = set(database.column(stored, [site.id])) - held
        documents = [
            replace(document, collection=site.collection)
            for url, document in found.documents.items()
            if url not in unwanted
        ]
        label = database.value("SELECT technicality FROM websites WHERE id = ?", [site.id])
        report = merge_documents(database, documents, label)
        current = {url for url, page in found.pages.items() if page.digest}
        report.removed = _remove(database, site, held - current)
        report.unchanged += len(found.unchanged & held)
        report.skipped = found.skipped
        database.execute("DELETE FROM website_pages WHERE website = ?", [site.id])
        database.execute_many(
            "INSERT INTO website_pages VALUES (?, ?, ?, ?)",
            (
                (site.id, url, url in current or url in unwanted, _json(page))
                for url, page in (dict.fromkeys(unwanted, PageState()) | found.pages).items()
            ),
        )
        _note_outcome(database, site, found, None if documents else label)
    return report


def remove(database: Database, site: Website) -> int:
    with database.writing():
        removed = _remove(database, site, _held(database, site.id))
        database.execute("DELETE FROM websites WHERE id = ?", [site.id])
    return removed


def _note_outcome(database: Database, site: Website, found: Findings, label: float | None) -> None:
    now, failures = time.time(), [Failure(*failure) for failure in found.failures.items()]
    rest = found.halt.rest if found.halt else 0
    database.execute(
        """UPDATE websites SET requested_at = NULL, refreshed_at = ?, resting_until = ?,
           halts = (halts + 1) * ?, problem = ?, failures = ?, technicality = ? WHERE id = ?""",
        [now, now + rest, bool(found.halt), found.problem, _json(failures), label, site.id],
    )


def _held(database: Database, website: int) -> set[str]:
    return set(database.column(f"{_HELD} AND w.id = ?", [website]))


def _remove(database: Database, site: Website, urls: set[str]) -> int:
    """A page stays while another address of the same collection covers it."""
    shared = database.column(
        f"{_HELD} AND w.id != ? AND w.collection = ?", [site.id, site.collection]
    )
    gone = [DeletedDocument(url, site.collection) for url in urls.difference(shared)]
    return merge_documents(database, gone).removed


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
