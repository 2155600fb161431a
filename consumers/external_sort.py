"""Sorts more rows than fit in memory. DuckDB does it, in a temporary folder."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from stream_gmm.columns.columnar import Columnar, take
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_array, to_numpy, to_texts
from stream_gmm.errors import StreamGMMError

_LIMITS: dict[str, Any] = {"memory_limit": "256MB", "threads": 1}
_BATCH_BYTES = 4 << 20


class ExternalSort:
    """Rows come and go as a tuple of columns, of any kind that a `Columnar` can hold.

    >>> sort = ExternalSort(keys=1)
    >>> sort.add(np.array([3, 1]), Texts.of(["c", "a"]))
    >>> sort.add(np.array([2]), Texts.of(["b"]))
    >>> [list(names) for _, names in sort.sorted()]
    [['a', 'b', 'c']]
    >>> sort.close()
    """

    def __init__(self, keys: int) -> None:
        """The first `keys` columns give the order."""
        self._keys = keys
        self._folder = TemporaryDirectory(prefix="stream-gmm-")
        self._unsorted = str(Path(self._folder.name, "unsorted"))
        self._writer: Any = None
        self._widest_row, self._used = 1, set(range(keys))
        """The columns that are not blank throughout. Only they go through DuckDB."""

    def add(self, *columns: Any) -> None:
        flat = list(_flattened(columns))
        self._used.update(at for at, column in enumerate(flat) if not _is_blank(column))
        batch = pa.record_batch(list(map(to_array, flat)), names=list(map(_name, range(len(flat)))))
        if not self._writer:
            self._writer = pa.ipc.new_stream(self._unsorted, batch.schema)
            self._template = take(columns, slice(0))
        if len(batch):
            self._writer.write(batch)
            self._widest_row = max(self._widest_row, batch.nbytes // len(batch))

    def sorted(self) -> Iterator[tuple[Any, ...]]:
        """Give all the rows, in batches."""
        import duckdb

        if not self._writer:
            return
        self._writer.close()
        folder, names = self._folder.name, list(map(_name, sorted(self._used)))
        try:
            with duckdb.connect(config=_LIMITS | {"temp_directory": folder}) as database:
                # Given a path, Arrow would map the whole file into memory.
                unsorted = pa.ipc.open_stream(pa.OSFile(self._unsorted))
                rows = database.from_arrow(unsorted.__arrow_c_stream__()).project(", ".join(names))
                ordered = rows.order(", ".join(names[: self._keys]))
                for batch in ordered.to_arrow_reader(1 + _BATCH_BYTES // self._widest_row):
                    arrays = dict(zip(names, batch.columns, strict=True))
                    yield _rebuilt(self._template, map(arrays.get, map(_name, count())), len(batch))
        except duckdb.Error as error:
            raise StreamGMMError(f"cannot sort in {folder} (see TMPDIR): {error}") from None

    def close(self) -> None:
        self._folder.cleanup()


def _name(place: int) -> str:
    return f"c{place}"


def _flattened(column: Any) -> Iterator[Any]:
    if isinstance(column, Texts) or (isinstance(column, np.ndarray) and column.ndim == 1):
        yield column
    else:
        for part in _parts(column):
            yield from _flattened(part)


def _is_blank(column: Any) -> bool:
    """Whether it has only empty texts, only NaN, or only whole zeros."""
    if isinstance(column, Texts):
        return not column.buffer
    return bool(np.isnan(column).all() if column.dtype.kind == "f" else not column.any())


def _rebuilt(template: Any, arrays: Iterator[Any], size: int) -> Any:
    """An array is None for a blank column."""
    if isinstance(template, Texts):
        return Texts.absent(size) if (array := next(arrays)) is None else to_texts(array)
    if isinstance(template, np.ndarray) and template.ndim == 1:
        if (array := next(arrays)) is None:
            return np.full(size, np.nan if template.dtype.kind == "f" else 0, template.dtype)
        return to_numpy(array, template.dtype.str, 0).copy()
    parts = tuple(_rebuilt(part, arrays, size) for part in _parts(template))
    if isinstance(template, np.ndarray):
        return np.array(parts, template.dtype).reshape(len(parts), size).T.copy()
    return type(template)(*parts) if isinstance(template, Columnar) else parts


def _parts(column: Any) -> Any:
    if isinstance(column, Columnar):
        return vars(column).values()
    return column.T if isinstance(column, np.ndarray) else column
