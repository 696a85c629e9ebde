"""Features as columns of a fixed width, so that a model's weights hold no readable text."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from peerwell.arrays import Ints

BUCKETS = 2**18
_LONGEST_RUN, _MULTIPLIER = 5, np.uint32(2654435761)


def ngrams(tokens: Sequence[str], longest: int = 2) -> set[str]:
    found = set(tokens)
    for size in range(2, longest + 1):
        found.update(map(" ".join, zip(*(tokens[i:] for i in range(size)), strict=False)))
    return found


def hashes_of(names: Iterable[str]) -> NDArray[np.uint32]:
    encoded = map(str.encode, names, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(zlib.crc32, encoded), np.uint32)


def buckets_of(names: Iterable[str]) -> Ints:
    return (hashes_of(names) % BUCKETS).astype(np.int32)


def hash_features(rows: Iterable[Iterable[str]]) -> csr_array:
    """A row of unit length for each set of feature names."""
    columns = list(map(buckets_of, rows))
    ends = np.cumsum([0, *map(len, columns)])
    hashed = _unit_rows(np.concatenate([np.zeros(0, np.int32), *columns]), ends)
    hashed.sort_indices()  # sets change their order from process to process
    return hashed


def hash_letters(texts: Sequence[str]) -> csr_array:
    """A row of unit length for each text, of its runs of one to five bytes in lower case."""
    encoded = [f" {' '.join(text.lower().split())} ".encode(errors="replace") for text in texts]
    letters = np.frombuffer(b"".join(encoded), np.uint8)
    rows = np.repeat(np.arange(len(texts)) * BUCKETS, np.array(list(map(len, encoded)), int))
    hashes, runs = np.ones(len(letters) + 1, np.uint32), []
    for last in range(_LONGEST_RUN):
        hashes = (hashes[:-1] ^ letters[last:]) * _MULTIPLIER
        keys = rows[last:] + hashes // (2**32 // BUCKETS)
        runs.append(keys[rows[last:] == rows[: len(keys)]])
    keys = np.sort(np.concatenate(runs))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    ends = np.searchsorted(keys, np.arange(len(texts) + 1) * BUCKETS)
    return _unit_rows(keys % BUCKETS, ends)


def _unit_rows(columns: Ints, ends: Ints) -> csr_array:
    counts = np.diff(ends)
    values = np.repeat((counts.clip(min=1) ** -0.5).astype(np.float32), counts)
    return csr_array((values, columns, ends), shape=(len(counts), BUCKETS))
