"""A log in Parquet, flat or nested."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stream_gmm.columns.arrays import Ints
from stream_gmm.decoding.arrow_records import ArrowRecords
from stream_gmm.decoding.fields import Fields, paths_in
from stream_gmm.decoding.records import Column, Table, as_texts, take
from stream_gmm.events.paths import is_path

from ..arrow_columns import to_array
from . import blocks
from .frames import MOST_RECORDS, Pick
from .header import find_column

_STEP_ROWS = 256
"""Parquet can hold a large value once for many rows, so their size shows only as they are read."""


class ParquetLog:
    has_header = is_dump = False

    def __init__(self, name: str, file: BinaryIO, row: int) -> None:
        self._name, self._row = name, row
        self._file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def names(self) -> list[str]:
        """The keys of lists and maps are those that the first rows have."""
        return [name for rows in islice(self._batches(None), 1) for name in _names("", rows[:1000])]

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]:
        names = self._file.schema_arrow.names
        starts = (start for path in fields.outer for start in (path, path.partition(".")[0]))
        read = {names[k] for start in starts if (k := find_column(names, start)) is not None}
        done = 0
        for batch in self._batches(read):
            at, before, done = np.arange(len(batch))[pick(len(batch))], done, done + len(batch)
            picked = batch if len(at) == len(batch) else batch.take(to_array(at))
            cells, row = fields.read(ArrowRecords(picked, find_column)), self._row + before + at
            raws, places = partial(_as_json, cells.columns), partial(self._places, before)
            yield Table.of(cells, row, np.zeros_like(row), row, raws, places=places)

    def _batches(self, columns: set[str] | None) -> Iterator[pa.StructArray]:
        steps, size = [], 0
        for step in self._file.iter_batches(_STEP_ROWS, columns=columns, use_threads=False):
            steps.append(step)
            size += step.get_total_buffer_size()
            if size >= blocks.BLOCK_BYTES or len(steps) * _STEP_ROWS >= MOST_RECORDS:
                yield pa.concat_batches(steps).to_struct_array()
                steps, size = [], 0
        if steps:
            yield pa.concat_batches(steps).to_struct_array()

    def _places(self, before: int, at: Ints) -> list[str]:
        return [f"{self._name} row {row}" for row in (before + at + 1).tolist()]


def _names(path: str, array: pa.Array) -> Iterator[str]:
    if pa.types.is_struct(array.type):
        for field, values in zip(array.type, array.flatten(), strict=True):
            yield from _names(f"{path}.{field.name}" if path else field.name, values)
    elif pa.types.is_nested(array.type):
        yield from paths_in({path: value} for value in array.to_pylist(maps_as_pydicts="lossy"))
    elif is_path(path):
        yield path


def _as_json(columns: dict[str, Column], at: Ints) -> list[bytes]:
    """A row has no bytes of its own, so a reject shows the fields that were read."""
    cells = (as_texts(take(column, at)).raw() for column in columns.values())
    texts = ([cell.decode(errors="replace") for cell in column] for column in cells)
    return [
        msgspec.json.encode(dict(zip(columns, row, strict=True)))
        for row in zip(*texts, strict=True)
    ]
