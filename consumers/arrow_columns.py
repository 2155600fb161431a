"""Columns as Arrow arrays. `pyarrow.array` would do, but it spends long importing pandas."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_arrow

Column: TypeAlias = NDArray[Any] | Texts


def to_array(column: Column, nan_is_null: bool = False) -> pa.Array:
    """Booleans become 0 and 1."""
    if isinstance(column, Texts):
        return to_arrow(column).view(pa.large_string())
    values = np.ascontiguousarray(column, np.uint8 if column.dtype == np.bool_ else None)
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")) if nan_is_null else None
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])
