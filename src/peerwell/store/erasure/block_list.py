"""Keyed hashes of what was erased, by which it is known again without being kept."""

import hmac
from collections.abc import Iterable

from peerwell.store.database import LISTED, Database, as_list


def block(database: Database, kind: str, ids: Iterable[str]) -> None:
    key = list_keys(database)[0]
    digests = [digest(key, kind, id_) for id_ in ids]
    database.execute_many("INSERT OR IGNORE INTO erasures VALUES (?)", zip(digests))


def erased_among(database: Database, ids: Iterable[str], kind: str = "member") -> set[str]:
    keys = list_keys(database)
    by_digest = {digest(key, kind, id_): id_ for id_ in ids for key in keys}
    sql = f"SELECT digest FROM erasures WHERE digest {LISTED}"
    return {by_digest[found] for found in database.column(sql, [as_list(by_digest)])}


def list_keys(database: Database) -> list[str]:
    """The workspace's own comes first."""
    return database.column("SELECT key FROM erasure_keys ORDER BY serial")


def id_key(database: Database) -> str:
    """For ids made from addresses. Backups hold it, or a restore would undo erasures."""
    return digest(list_keys(database)[0], "key", "ids")


def digest(key: str, kind: str, id_: str) -> str:
    message = f"{kind}:{id_}".encode(errors="surrogatepass")
    return hmac.digest(key.encode(), message, "sha256").hex()[:32]
