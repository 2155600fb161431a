"""Columns kept compressed in memory, so that saved state is a fraction of the size of the live."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import zstandard
from numpy.typing import NDArray

from .arrays import Bools, Rows

BLOCK_ROWS = 16_000
"""Not a power of two, at which transposing a block is six times slower. Snapshots depend on it."""


@dataclass(frozen=True)
class Packed:
    """A copy of an array, compressed a block of rows at a time. `np.asarray` gives it back.

    >>> np.asarray(Packed.of(np.array([0.25, 0.75])))
    array([0.25, 0.75])
    """

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    blocks: tuple[bytes, ...] = field(repr=False)

    @classmethod
    def of(cls, array: Rows) -> Self:
        if array.dtype.hasobject and not is_text(array.dtype):
            raise ValueError("an array of objects would need pickle")
        blocks = map(_compressed, in_blocks(np.atleast_1d(array)))
        return cls(array.dtype, array.shape, tuple(blocks))

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Rows:
        array = np.zeros(self.shape, self.dtype)
        for block, rows in enumerate(in_blocks(self)):
            np.atleast_1d(array)[block * BLOCK_ROWS :][:BLOCK_ROWS] = rows
        return array

    def rows(self, span: slice) -> Rows:
        """Those of one block."""
        data = zstandard.decompress(self.blocks[span.start // BLOCK_ROWS])
        if is_text(self.dtype):
            return np.array(json.loads(data), self.dtype)
        octets = np.frombuffer(data, np.uint8).reshape(-1, span.stop - span.start).T.copy()
        return octets.view(self.dtype).reshape(len(octets), *self.shape[1:])


def in_blocks(column: Packed | Rows, chosen: Bools | None = None) -> Iterator[Rows]:
    """The rows a block at a time: all of them, or the chosen ones of each block that has any."""
    length = (*column.shape, 1)[0] if all(column.shape) else 0
    for start in range(0, length, BLOCK_ROWS):
        span = slice(start, min(start + BLOCK_ROWS, length))
        if chosen is None or chosen[span].any():
            rows = column.rows(span) if isinstance(column, Packed) else column[span]
            yield rows if chosen is None or chosen[span].all() else rows[chosen[span]]


def is_text(dtype: np.dtype[Any]) -> bool:
    return isinstance(dtype, np.dtypes.StringDType)


def _compressed(rows: Rows) -> bytes:
    planes = _planes(rows)
    stream = zstandard.ZstdCompressor(level=1).compressobj(planes.size)
    pieces: list[bytes] = []
    # A long plane is compressed on its own, so that it gets a code for its own bytes.
    for part in planes if len(rows) == BLOCK_ROWS else [planes]:
        pieces += stream.compress(part.data), stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    return b"".join([*pieces, stream.flush()])


def _planes(rows: Rows) -> NDArray[np.uint8]:
    """The first bytes of all rows, then the second: like bytes together compress well."""
    if is_text(rows.dtype):
        return np.frombuffer(json.dumps(rows.tolist()).encode(), np.uint8)[None]
    planes = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8).T.copy()
    if rows.dtype.names:
        # The padding between fields may hold whatever was in memory before.
        padding = np.ones(len(planes), np.uint8)
        _clear_fields(padding.view(rows.dtype))
        planes[padding != 0] = 0
    return planes


def _clear_fields(records: Rows) -> None:
    for name in records.dtype.names or ():
        _clear_fields(records[name])
    if not records.dtype.names:
        records[...] = 0
