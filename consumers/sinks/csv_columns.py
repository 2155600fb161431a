"""Writes columns as CSV without making a Python object for each cell."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_array

Column: TypeAlias = NDArray[Any] | Texts

# Some spreadsheets split unquoted cells at semicolons or tabs, and a piece could start a formula.
_SPECIAL = b'",\r\n;\t'


def csv_lines(columns: Sequence[Column]) -> bytes:
    """A line for each row. NaN is an empty cell, and text is quoted only if some of it must be.

    >>> import numpy as np
    >>> csv_lines([Texts.of(["a", "b"]), np.array([0.5, np.nan])])
    b'a,0.5\\nb,\\n'
    """
    packed = [each.packed() if isinstance(each, Texts) else each for each in columns]
    texts = [each.buffer for each in packed if isinstance(each, Texts)]
    quoted = any(special in text for text in texts for special in _SPECIAL)
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    sink = pa.BufferOutputStream()
    arrays = [to_array(each, nan_is_null=True) for each in packed]
    csv.write_csv(pa.table(arrays, names=[""] * len(packed)), sink, options)
    return bytes(sink.getvalue())
