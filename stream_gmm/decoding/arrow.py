"""Moves columns to and from Arrow through their buffers: its own converters import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..columns.arrays import Floats
from ..columns.texts import Texts

_NARROW_TEXTS, _WIDE_TEXTS = (pa.string(), pa.binary()), (pa.large_binary(), pa.large_string())


def to_arrow(cells: Texts) -> pa.Array:
    cells = cells.packed()
    buffers = [None, pa.py_buffer(np.append(0, cells.ends)), pa.py_buffer(cells.buffer)]
    return pa.Array.from_buffers(pa.large_binary(), len(cells), buffers)


def to_array(column: NDArray[Any] | Texts, nan_is_null: bool = False) -> pa.Array:
    """Texts become strings, where `to_arrow` gives bytes. Booleans become 0 and 1."""
    if isinstance(column, Texts):
        return to_arrow(column).view(pa.large_string())
    values = np.ascontiguousarray(column, np.uint8 if column.dtype == np.bool_ else None)
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")) if nan_is_null else None
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])


def to_texts(array: pa.Array) -> Texts:
    """Nulls are absent, and values that are not text are written out."""
    is_narrow = array.type in _NARROW_TEXTS
    array = (
        array
        if is_narrow or array.type in _WIDE_TEXTS
        else array.cast(pa.large_string(), safe=False)
    )
    offsets = np.frombuffer(array.buffers()[1], np.int32 if is_narrow else np.int64)
    offsets = offsets[array.offset :][: len(array) + 1].astype(np.int64)
    data = bytes((array.buffers()[2] or b"")[offsets[0] : offsets[-1]])
    starts, ends = offsets[:-1] - offsets[0], offsets[1:] - offsets[0]
    return Texts(data, starts, _unless_null(array, ends, starts))


def to_numpy(array: pa.Array, dtype: str, null: Any) -> NDArray[Any]:
    values = np.frombuffer(array.buffers()[1] or b"", dtype, len(array) + array.offset)
    return _unless_null(array, values[array.offset :], null)


def cast_to_floats(cells: Texts) -> Floats:
    return to_numpy(to_arrow(cells).cast(pa.float64()), "f8", np.nan)


def _unless_null(array: pa.Array, values: NDArray[Any], null: Any) -> NDArray[Any]:
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return np.where(valid[array.offset :][: len(array)], values, null)
