"""Writes columns as CSV without making a Python object for each cell."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_arrow

Column: TypeAlias = NDArray[Any] | Texts

# Some spreadsheets split cells at semicolons or tabs, which could set a formula free.
_SPECIAL = b'",\r\n;\t'


def csv_lines(columns: Sequence[Column]) -> bytes:
    """A line for each row. NaN is an empty cell, and text is quoted only if some of it must be.

    >>> csv_lines([Texts.of(["a", "b"]), np.array([0.5, np.nan])])
    b'a,0.5\\nb,\\n'
    """
    packed = [each.packed() if isinstance(each, Texts) else each for each in columns]
    texts = [each.buffer for each in packed if isinstance(each, Texts)]
    quoted = any(special in text for text in texts for special in _SPECIAL)
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(list(map(_arrow, packed)), names=[""] * len(packed)), sink, options)
    return bytes(sink.getvalue())


def _arrow(column: Column) -> pa.Array:
    """`pyarrow.array` would do, but it spends longer importing pandas than the writing takes."""
    if isinstance(column, Texts):
        return to_arrow(column).view(pa.large_string())
    present = np.packbits(~np.isnan(column), bitorder="little")
    buffers = [pa.py_buffer(present), pa.py_buffer(np.ascontiguousarray(column))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)
