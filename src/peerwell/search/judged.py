"""Reads a judged collection: corpus.jsonl, queries.jsonl and qrels.tsv in one folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from peerwell.errors import InputError
from peerwell.sources.files.archives import Export, reading
from peerwell.sources.options import ReadOptions
from peerwell.sources.table import cells
from peerwell.sources.table.columns import Columns, Schema
from peerwell.sources.table.reader import read_table

_FILES = ("corpus.jsonl", "queries.jsonl", "qrels.tsv")
_QUERIES = Schema(columns={"id": "query_id", "text": "query"}, required=("id", "text"))
_JUDGEMENTS = Schema(
    columns={"query_id": "qid", "corpus_id": "doc_id", "score": "relevance gain"},
    required=("query_id", "corpus_id", "score"),
)


@dataclass(frozen=True)
class Judged:
    corpus: Path  # for `Community.add_documents`
    queries: dict[str, str]  # texts by id; only those that have a relevant document
    gains: dict[str, dict[str, float]]  # by query, then by document; all above 0


def read_judged(folder: str | os.PathLike[str], **options: Any) -> Judged:
    """`options` are those of `ReadOptions`. A named column goes to its own table.

    The encoding is that of the qrels, since JSON Lines is always UTF-8.
    """
    given = ReadOptions.named(options)
    of_queries = {
        ours: theirs for ours, theirs in given.columns.items() if ours in _QUERIES.columns
    }
    of_qrels = {ours: theirs for ours, theirs in given.columns.items() if ours not in of_queries}
    corpus, queries, qrels = paths = [Path(folder).expanduser() / name for name in _FILES]
    if missing := [path.name for path in paths if not path.is_file()]:
        raise InputError(
            f"{folder} has no {' or '.join(missing)}. Give a folder with {', '.join(_FILES)}."
        )
    with reading(qrels.name):
        gains = _gains(qrels, replace(given, columns=of_qrels))
    with reading(queries.name):
        texts = {
            cells.identifier(row.get("id")): cells.long_text(row.get("text"))
            for _, row in _rows(queries, _QUERIES, ReadOptions(of_queries))
        }
    if not (judged := {id_: text for id_, text in texts.items() if id_ in gains}):
        raise InputError(
            f"No query in {queries.name} has a relevant document in {qrels.name}. "
            "Check that both use the same ids."
        )
    return Judged(corpus, judged, {id_: gains[id_] for id_ in judged})


def _gains(path: Path, options: ReadOptions) -> dict[str, dict[str, float]]:
    gains: dict[str, dict[str, float]] = {}
    for number, row in _rows(path, _JUDGEMENTS, options):
        query, document = (cells.identifier(row.get(name)) for name in ("query_id", "corpus_id"))
        gain = cells.number(row.get("score"), f"the score in row {number}")
        if not query or not document or gain is None:
            raise InputError(f"row {number} needs a query-id, a corpus-id and a score")
        if gain > 0:
            gains.setdefault(query, {})[document] = gain
    return gains


def _rows(path: Path, schema: Schema, options: ReadOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    return read_table(Export(path), Columns(schema, options.columns), options)
