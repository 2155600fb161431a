"""A log in Parquet, flat or nested."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from . import blocks
from .arrow_log import ArrowLog
from .frames import MOST_RECORDS
from .header import find_column

_STEP_ROWS = 256
"""Parquet can hold a large value once for many rows, so their size shows only as they are read."""


class ParquetLog(ArrowLog):
    def __init__(self, name: str, file: BinaryIO, row: int) -> None:
        super().__init__(name, row)
        self._file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def _batches(self, paths: Sequence[str] | None) -> Iterator[pa.StructArray]:
        names = self._file.schema_arrow.names
        starts = (start for path in paths or () for start in (path, path.partition(".")[0]))
        wanted = {names[k] for start in starts if (k := find_column(names, start)) is not None}
        columns = None if paths is None else wanted
        steps, size = [], 0
        for step in self._file.iter_batches(_STEP_ROWS, columns=columns, use_threads=False):
            steps.append(step)
            size += step.get_total_buffer_size()
            if size >= blocks.BLOCK_BYTES or len(steps) * _STEP_ROWS >= MOST_RECORDS:
                yield pa.concat_batches(steps).to_struct_array()
                steps, size = [], 0
        if steps:
            yield pa.concat_batches(steps).to_struct_array()
