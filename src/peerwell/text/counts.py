"""Texts as rows of counts."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array


def count_columns(texts: Iterable[Iterable[int | None]], width: int) -> csr_array:
    """Each text gives its words' columns, with None for a word that is not counted."""
    found = [[column for column in text if column is not None] for text in texts]
    cells = np.array([column for text in found for column in text], np.int32)
    starts = np.cumsum([0, *map(len, found)], dtype=np.int32)
    counts = csr_array((np.ones(len(cells)), cells, starts), (len(found), width))
    counts.sum_duplicates()
    return counts
