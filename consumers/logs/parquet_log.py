"""A log in Parquet, flat or nested."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from . import blocks
from .arrow_log import ArrowLog
from .chunks import MOST_RECORDS
from .header import find_column

_STEP_ROWS = 256


class ParquetLog(ArrowLog):
    def __init__(self, name: str, file: BinaryIO, row: int) -> None:
        super().__init__(name, row)
        self._file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def _batches(self, paths: Sequence[str] | None) -> Iterator[pa.StructArray]:
        names = self._file.schema_arrow.names
        starts = (start for path in paths or () for start in (path, path.partition(".")[0]))
        wanted = {names[k] for start in starts if (k := find_column(names, start)) is not None}
        columns = None if paths is None else wanted
        steps, rows, size = [], 0, 0
        for step in self._steps(columns):
            steps.append(step)
            rows, size = rows + len(step), size + step.get_total_buffer_size()
            if size >= blocks.BLOCK_BYTES or rows >= MOST_RECORDS:
                yield pa.concat_batches(steps).to_struct_array()
                steps, rows, size = [], 0, 0
        if steps:
            yield pa.concat_batches(steps).to_struct_array()

    def _steps(self, columns: set[str] | None) -> Iterator[pa.RecordBatch]:
        """A few rows at a time, since a value that many rows repeat is stored only once."""
        plain = None
        for step in self._file.iter_batches(1, columns=columns, use_threads=False):
            if plain is None:
                plain = pa.schema(_without_dictionaries(pa.struct(step.schema)))
            spelled_out = step if step.schema.equals(plain) else step.cast(plain)
            fitting = blocks.BLOCK_BYTES * len(step) // (spelled_out.get_total_buffer_size() + 1)
            self._file.reader.set_batch_size(min(fitting + 1, _STEP_ROWS))
            yield spelled_out


def _without_dictionaries(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_without_dictionaries(field.type)) for field in kind)
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_without_dictionaries(kind.value_type)))
    return kind.value_type if pa.types.is_dictionary(kind) else kind
