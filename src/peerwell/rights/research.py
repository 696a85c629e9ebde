"""A table of public posts for research, with pseudonyms in place of every id."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl

from peerwell.errors import InputError
from peerwell.rights.files import private_file
from peerwell.store.database import Database, as_time
from peerwell.store.erasure import member_data
from peerwell.store.gate import Gate
from peerwell.text.pseudonyms import Pseudonyms, scrub
from peerwell.text.spreadsheets import write_csv

_WORD = re.compile(r"[^\W_]+")
_IDS = dict.fromkeys(("post_id", "thread_id", "parent_id", "author", "group"), pl.String)


def export_table(
    database: Database, path: Path, text: bool, exact_times: bool, key_file: Path | None
) -> int:
    """Without a key file, the pseudonyms are those of no other export. Returns how many rows."""
    if (kind := path.suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"The table's name must end in .csv or .parquet, unlike {path.name!r}.")
    with private_file(path) as draft, database.reading():
        pseudonyms = (
            Pseudonyms.from_file(key_file, create=True)
            if key_file
            else Pseudonyms(secrets.token_bytes(32))
        )
        schema = {
            **_IDS,
            "place": pl.Int64,
            "created_at": pl.Datetime("us", "UTC") if exact_times else pl.Date,
            **(dict.fromkeys(("title", "text"), pl.String) if text else {}),
        }
        rows = list(_rows(database, pseudonyms, text, exact_times))
        # The store's own order would give away that of the real ids.
        table = pl.DataFrame(rows, pl.Schema(schema), orient="row").sort("thread_id", "place")
        if kind == ".parquet":
            table.write_parquet(draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, table.columns, table.iter_rows())
    return table.height


def _rows(
    database: Database, pseudonyms: Pseudonyms, text: bool, exact_times: bool
) -> Iterator[tuple[object, ...]]:
    def hidden(kind: str, id_: str) -> str:
        return id_ and pseudonyms.of(kind, id_)

    gate, names = Gate(database), _names_by_first_word(database) if text else {}
    for keys in member_data.thread_keys(database):
        shown = gate.posts(keys)
        for place, post in enumerate((shown[key] for key in keys if key in shown), 1):
            groups = member_data.groups_of_post(database, post["key"])
            at = as_time(post["created_at"])
            # A reply's title may repeat that of an opening post that is withheld.
            words = (post["title"] if post["thread_title"] else "", post["text"]) if text else ()
            yield (
                *(hidden("post", post[column]) for column in ("id", "thread_id", "parent_id")),
                hidden("author", post["author"]),
                "|".join(sorted(hidden("group", group) for group in groups)),
                place,
                at if exact_times else at.date() - timedelta(days=at.weekday()),
                *(_scrubbed(each, names) for each in words),
            )


def _names_by_first_word(database: Database) -> dict[str, list[str]]:
    """So that each text is searched for a few names, not for thousands."""
    names = defaultdict(list)
    for name in member_data.names_to_scrub(database):
        if first := _WORD.search(name.casefold()):
            names[first[0]].append(name)
    return names


def _scrubbed(text: str, names: dict[str, list[str]]) -> str:
    words = set(_WORD.findall(text.casefold()))
    return scrub(text, [name for word in words for name in names.get(word, ())])
