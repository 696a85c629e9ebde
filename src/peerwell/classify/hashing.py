"""Features as columns of a fixed width, so that a model's weights hold no readable text."""

import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import count, repeat
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BUCKETS = 2**18
_LONGEST_RUN, _MULTIPLIER = 5, np.uint32(2654435761)
_STEM_LETTERS = 5
_BUCKET_BITS = BUCKETS.bit_length() - 1

Hashes = NDArray[np.uint32]


def ngrams(tokens: Sequence[str], longest: int = 2) -> set[str]:
    found = set(tokens)
    for size in range(2, longest + 1):
        found.update(map(" ".join, zip(*(tokens[i:] for i in range(size)), strict=False)))
    return found


def hashes_of(names: Iterable[str]) -> Hashes:
    encoded = map(str.encode, names, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(zlib.crc32, encoded), np.uint32)


def buckets_of(names: Iterable[str]) -> Ints:
    return (hashes_of(names) % BUCKETS).astype(np.int32)


def hash_words(texts: Sequence[str], common: Container[str] = ()) -> "csr_array":
    """A row of unit length for each text, of its words, their pairs and their starts.

    The columns are `buckets_of` "word", "word other" and "start~". A `common` word counts only in
    the last two.
    """
    return _unit_rows(*_word_columns(texts, common))


def weigh_words(texts: Sequence[str], common: Container[str], weights: Floats) -> Floats:
    """`hash_words` times a matrix, without SciPy, whose import takes longer than a search."""
    columns, ends = _word_columns(texts, common)
    counts, sums = np.diff(ends), np.zeros((len(texts), weights.shape[1]), weights.dtype)
    sums[counts > 0] = np.add.reduceat(weights.take(columns, axis=0), ends[:-1][counts > 0])
    return sums * _shares(counts)[:, None]


def _word_columns(texts: Sequence[str], common: Container[str]) -> tuple[Ints, Ints]:
    """Each different word is hashed once, and no pair is ever written out."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    found: list[int] = []
    ends = [0]
    for text in texts:
        found += map(numbers.__getitem__, text.split())
        ends.append(len(found))
    words = np.fromiter(found, np.intp, len(found))
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64) << 32, np.diff(ends))

    alone = hashes_of(numbers)
    starts = hashes_of([word[:_STEM_LETTERS] + "~" for word in numbers])
    telling = np.array([word not in common for word in numbers], bool)
    long = np.fromiter(map(len, numbers), np.intp) >= _STEM_LETTERS
    features = (
        (rows | _bucket_first(alone)[words]).compress(telling[words]),
        (rows | _bucket_first(starts)[words]).compress(long[words]),
        (rows[1:] | _bucket_first(_pairs(list(numbers), alone, words)))[rows[1:] == rows[:-1]],
    )
    keys = _distinct(np.concatenate(features).view(np.int64))
    columns = (keys.astype(np.uint32) >> (32 - _BUCKET_BITS)).view(np.int32)
    return columns, np.searchsorted(keys, np.arange(len(texts) + 1) << 32)


def _bucket_first(hashes: Hashes) -> Hashes:
    """Turned so that hashes sort by their buckets, and two in one bucket stay two."""
    return np.asarray((hashes << (32 - _BUCKET_BITS)) | (hashes >> _BUCKET_BITS), np.uint32)


def _pairs(vocabulary: list[str], hashes: Hashes, words: Ints) -> Hashes:
    """The hash of each word with the next. CRC is linear: crc(a + b) = carried(crc(a)) ^ crc(b)."""
    seconds = [f" {word}".encode(errors="replace") for word in vocabulary]
    sizes, size_of = np.unique(np.fromiter(map(len, seconds), np.intp), return_inverse=True)
    tables = np.array(list(map(_carried, sizes.tolist())), np.uint32).ravel()
    pairs = np.fromiter(map(zlib.crc32, seconds), np.uint32)[words[1:]]
    firsts, table = hashes[words[:-1]], (size_of * 1024)[words[1:]]
    for byte in range(4):
        pairs ^= tables[256 * byte :].take(table + (firsts >> 8 * byte).astype(np.uint8))
    return pairs


@lru_cache(maxsize=256)
def _carried(size: int) -> Hashes:
    """For each of a CRC's four bytes, what each value adds to the CRC `size` bytes later."""
    zeros = bytes(size)
    bits = np.array([zlib.crc32(zeros, 1 << bit) for bit in range(32)]) ^ zlib.crc32(zeros)
    is_set = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.asarray(np.bitwise_xor.reduce(bits.reshape(4, 1, 8) * is_set, axis=2), np.uint32)


def _distinct(keys: Ints) -> Ints:
    """Sorts in place, which is far quicker than `np.unique`."""
    keys.sort()
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def hash_letters(texts: Sequence[str]) -> "csr_array":
    """A row of unit length for each text, of its runs of one to five bytes in lower case."""
    encoded = [f" {' '.join(text.lower().split())} ".encode(errors="replace") for text in texts]
    letters = np.frombuffer(b"".join(encoded), np.uint8)
    rows = np.repeat(np.arange(len(texts)) * BUCKETS, np.array(list(map(len, encoded)), int))
    hashes, runs = np.ones(len(letters) + 1, np.uint32), []
    for last in range(_LONGEST_RUN):
        hashes = (hashes[:-1] ^ letters[last:]) * _MULTIPLIER
        keys = rows[last:] + hashes // (2**32 // BUCKETS)
        runs.append(keys[rows[last:] == rows[: len(keys)]])
    found = _distinct(np.concatenate(runs))
    ends = np.searchsorted(found, np.arange(len(texts) + 1) * BUCKETS)
    return _unit_rows(found % BUCKETS, ends)


def _unit_rows(columns: Ints, ends: Ints) -> "csr_array":
    from scipy.sparse import csr_array

    counts = np.diff(ends)
    values = np.repeat(_shares(counts), counts)
    return csr_array((values, columns, ends.astype(columns.dtype)), shape=(len(counts), BUCKETS))


def _shares(counts: Ints) -> Floats:
    """The value that gives a row of so many features unit length."""
    return np.asarray(counts.clip(min=1) ** -0.5, np.float32)
