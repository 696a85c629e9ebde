"""Array types, and a NumPy array that can be appended to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class GrowingArray:
    """Appending costs constant time on average, and leaves earlier `values` as they were."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer: NDArray[Any] = np.empty((0,) if width is None else (0, width), dtype)
        self.values: NDArray[Any] = self._buffer

    def extend(self, rows: ArrayLike) -> None:
        row_shape = self._buffer.shape[1:]
        block = np.asarray(rows, self._buffer.dtype).reshape(-1, *row_shape)
        start, end = len(self.values), len(self.values) + len(block)
        if end > len(self._buffer):
            self._buffer = np.empty((end + end // 2, *row_shape), self._buffer.dtype)
            self._buffer[:start] = self.values
        self._buffer[start:end] = block
        self.values = self._buffer[:end]
