"""The signs of vectors: a sixteenth of their size, and enough to shortlist the nearest.

The store keeps them in packs, so that a start need not read every vector. A pack holds a range
of serial numbers. A trigger drops it when any of its vectors goes, so none outlives a post.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, Ints
from peerwell.search.texts import stored_vectors
from peerwell.store.database import Database

Words = NDArray[np.uint64]

PACK_SERIALS = 4096  # as in the trigger
_SCAN_ROWS = 32_768  # so that a scan's working arrays stay in the processor's cache
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


class Pack(NamedTuple):
    keys: Ints  # of each passage's text
    signs: Words
    vectors: Floats | None = None


def sign_bits(vectors: Floats | Ints) -> Words:
    """A column of 64-bit words for each vector."""
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8").T


def differing_signs(words: Sequence[Words], query: Floats) -> Ints:
    distances = np.zeros(len(words[0]), np.uint16)
    wanted = sign_bits(query[None])[:, 0]
    for start in range(0, len(distances), _SCAN_ROWS):
        rows = slice(start, start + _SCAN_ROWS)
        for word, bits in zip(words, wanted, strict=True):
            distances[rows] += np.bitwise_count(word[rows] ^ bits)
    return distances


def agreement(words: Sequence[Words], query: Floats) -> Floats:
    """The sum of the query where each vector is positive: slower than counting signs, and truer."""
    by_byte = np.pad(query, (0, 64 * len(words) - len(query))).reshape(-1, 8) @ _BITS.T
    found = np.stack(words, axis=1).view(np.uint8)
    total: Floats = by_byte.take(found + 256 * np.arange(len(by_byte))).sum(axis=1)
    return total


def last_serial(database: Database) -> int:
    return int(database.value("SELECT coalesce(max(serial), 0) FROM vectors"))


def packs_between(
    database: Database, model: str, after: int, last: int, whole: bool
) -> Iterator[Pack]:
    """The signs for some serial numbers. With the vectors too, if they are wanted `whole`."""
    while after < last:
        number, offset = divmod(after + 1, PACK_SERIALS)
        end = min(last, (number + 1) * PACK_SERIALS - 1)
        saved = None if whole or offset else _saved(database, model, number)
        if pack := saved or _read(database, model, after + 1, end):
            yield pack
        after = end


def save_packs(database: Database, model: str, first: int = 0) -> None:
    """Make those that are missing, from a serial number on. The last waits until it is full."""
    numbers = set(range(first // PACK_SERIALS, last_serial(database) // PACK_SERIALS))
    if numbers:
        numbers -= set(database.column("SELECT number FROM sign_packs WHERE model = ?", [model]))
    for number in sorted(numbers):
        serials = number * PACK_SERIALS, (number + 1) * PACK_SERIALS - 1
        if pack := _read(database, model, *serials):
            keys = pack.keys.astype("<i8").tobytes()
            database.write(  # unless a vector has gone meanwhile
                """REPLACE INTO sign_packs SELECT ?1, ?2, ?3, ?4 WHERE ?5 = (SELECT sum(passages)
                   FROM vectors WHERE serial BETWEEN ?6 AND ?7 AND +model = ?2)""",
                [number, model, keys, pack.signs.tobytes(), len(pack.keys), *serials],
            )


def _saved(database: Database, model: str, number: int) -> Pack | None:
    sql = "SELECT keys, signs FROM sign_packs WHERE number = ? AND model = ?"
    if (row := database.execute(sql, [number, model]).fetchone()) is None:
        return None
    keys = np.frombuffer(row["keys"], "<i8")
    return Pack(keys, np.frombuffer(row["signs"], "<u8").reshape(-1, len(keys)))


def _read(database: Database, model: str, first: int, last: int) -> Pack | None:
    sql = "SELECT key, passages, data FROM vectors WHERE serial BETWEEN ? AND ? AND +model = ?"
    keys, numbers = stored_vectors(database, sql, [first, last, model])
    if not len(keys):
        return None
    vectors = numbers.reshape(len(keys), -1)
    return Pack(keys, sign_bits(vectors.view("<i2")), vectors)  # whole numbers compare faster
