"""A log in Parquet, flat or nested."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stream_gmm.columns.arrays import Ints
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_arrow, to_numpy, to_texts
from stream_gmm.decoding.fields import Fields, paths_in
from stream_gmm.decoding.records import Column, Table, as_texts, take
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.paths import is_path

from . import blocks
from .frames import MOST_RECORDS
from .header import find_column

_STEP_ROWS = 256
"""Parquet can hold a large value once for many rows, so their size shows only as they are read."""


class ParquetLog:
    has_header = False

    def __init__(self, name: str, file: BinaryIO, row: int) -> None:
        self._name, self._row = name, row
        self._file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def names(self) -> list[str]:
        """The keys of lists and maps are those that the first rows have."""
        return [name for rows in islice(self._batches(None), 1) for name in _names("", rows[:1000])]

    def tables(self, fields: Fields) -> Iterator[Table]:
        names = self._file.schema_arrow.names
        starts = (start for path in fields.outer for start in (path, path.partition(".")[0]))
        read = {names[at] for start in starts if (at := find_column(names, start)) is not None}
        done = 0
        for batch in self._batches(read):
            row = self._row + done + np.arange(len(batch))
            columns = fields.read(_Structs(batch))
            raws, places = partial(_as_json, columns), partial(self._places, done)
            yield Table(columns, {}, row, np.zeros_like(row), row, raws, places=places)
            done += len(batch)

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


class _Structs:
    def __init__(self, structs: pa.Array) -> None:
        self._structs = structs

    def __len__(self) -> int:
        return len(self._structs)

    def column(self, path: str) -> Column:
        array = _follow(self._structs, path)
        if array is None or array.null_count == len(array):
            return Texts.absent(len(self))
        if pa.types.is_nested(array.type):
            raise StreamGMMError(f"{path} holds {array.type}, not plain values.")
        if pa.types.is_timestamp(array.type):
            return to_numpy(array, f"M8[{array.type.unit}]", np.datetime64("NaT", array.type.unit))
        if pa.types.is_float64(array.type):
            return to_numpy(array, "f8", np.nan)
        if array.type == pa.uuid():
            return Texts.of([str(uuid or "") for uuid in array.to_pylist()])
        return to_texts(array.cast(pa.large_string(), safe=False))

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["_Structs", Ints]:
        lists = _follow(self._structs, path)
        if lists is None or not hasattr(lists, "value_parent_indices"):
            return _Structs(self._structs[:0]), np.zeros(0, np.int64)
        return _Structs(lists.flatten()), to_numpy(lists.value_parent_indices(), "i8", 0)


def _names(path: str, array: pa.Array) -> Iterator[str]:
    if pa.types.is_struct(array.type):
        for field, values in zip(array.type, array.flatten(), strict=True):
            yield from _names(f"{path}.{field.name}" if path else field.name, values)
    elif pa.types.is_nested(array.type):
        yield from paths_in({path: value} for value in array.to_pylist(maps_as_pydicts="lossy"))
    elif is_path(path):
        yield path


def _follow(array: pa.Array, path: str) -> pa.Array | None:
    if pa.types.is_map(array.type):
        return pc.map_lookup(array, to_arrow(Texts.of([path])).cast(array.type.key_type)[0], "last")
    if not pa.types.is_struct(array.type):
        return None
    names = [field.name for field in array.type]
    first, _, rest = path.partition(".")
    if (at := find_column(names, path)) is not None:
        return array.flatten()[at]
    at = find_column(names, first)
    return None if at is None else _follow(array.flatten()[at], rest)


def _as_json(columns: dict[str, Column], at: Ints) -> list[bytes]:
    """A row has no bytes of its own, so a reject shows the fields that were read."""
    cells = (as_texts(take(column, at)).raw() for column in columns.values())
    texts = ([cell.decode(errors="replace") for cell in column] for column in cells)
    return [
        msgspec.json.encode(dict(zip(columns, row, strict=True)))
        for row in zip(*texts, strict=True)
    ]
