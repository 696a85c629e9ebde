"""Array types, the format of a saved model, and a NumPy array that can be appended to."""

import io
import json
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class SavedModel(NamedTuple):
    """Arrays and a JSON manifest in one file, with no pickles."""

    manifest: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def write(self, file: IO[bytes], compressed: bool = False) -> None:
        manifest = np.frombuffer(json.dumps(self.manifest).encode(), np.uint8)
        save = np.savez_compressed if compressed else np.savez
        save(file, allow_pickle=False, manifest=manifest, **self.arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "SavedModel":
        return cls.read(io.BytesIO(content))

    @classmethod
    def read(cls, file: IO[bytes]) -> "SavedModel":
        arrays = dict(np.lib.npyio.NpzFile(file))
        return cls(dict(json.loads(arrays.pop("manifest").tobytes())), arrays)


class GrowingArray:
    """Appending costs constant time on average, and leaves earlier `values` as they were."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer: NDArray[Any] = np.empty((0,) if width is None else (0, width), dtype)
        self.values: NDArray[Any] = self._buffer

    @classmethod
    def of(cls, values: NDArray[Any]) -> "GrowingArray":
        """It starts with these values, which it neither copies nor changes."""
        array = cls(values.dtype)
        array._buffer = array.values = values
        return array

    def extend(self, rows: ArrayLike) -> None:
        row_shape = self._buffer.shape[1:]
        block = np.asarray(rows, self._buffer.dtype).reshape(-1, *row_shape)
        start, end = len(self.values), len(self.values) + len(block)
        if end > len(self._buffer):
            self._buffer = np.empty((end + end // 2, *row_shape), self._buffer.dtype)
            self._buffer[:start] = self.values
        self._buffer[start:end] = block
        self.values = self._buffer[:end]


def places_in_runs(values: Ints) -> Ints:
    """For each value, how many equal ones come just before it."""
    places = np.arange(len(values))
    starts = places.copy()
    starts[1:][values[1:] == values[:-1]] = 0
    return places - np.maximum.accumulate(starts)
