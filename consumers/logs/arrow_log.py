"""What logs have in common whose records come as Arrow structs: Parquet's and Avro's."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import msgspec
import numpy as np
import pyarrow as pa

from stream_gmm.columns.arrays import Ints
from stream_gmm.columns.columnar import take
from stream_gmm.decoding.arrow import to_array
from stream_gmm.decoding.arrow_records import ArrowRecords
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.records import Cells, Table, as_texts

from .chunks import Pick
from .header import find_column


class ArrowLog(ABC):
    has_header = is_dump = False

    def __init__(self, name: str, row: int) -> None:
        self._name, self._row = name, row

    def names(self) -> list[str]:
        """The keys of lists and maps are those that the first rows have."""
        first = islice(self._batches(None), 1)
        return [name for rows in first for name in ArrowRecords(rows[:1000]).paths()]

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]:
        done = 0
        for batch in self._batches(fields.outer):
            at, before, done = np.arange(len(batch))[pick(len(batch))], done, done + len(batch)
            picked = batch if len(at) == len(batch) else batch.take(to_array(at))
            cells, row = fields.read(ArrowRecords(picked, find_column)), self._row + before + at
            raws, places = partial(_as_json, cells), partial(self._places, before)
            yield Table.of(cells, row, np.zeros_like(row), row, raws, places=places)

    @abstractmethod
    def _batches(self, paths: Sequence[str] | None) -> Iterator[pa.StructArray]:
        """The records, with at least the fields at these paths, or with all."""

    def _places(self, before: int, at: Ints) -> list[str]:
        return [f"{self._name} row {row}" for row in (before + at + 1).tolist()]


def _as_json(cells: Cells, at: Ints) -> list[bytes]:
    """A row has no bytes of its own, so a reject shows the fields that were read."""
    rows = at if cells.parents is None else cells.parents.searchsorted(at)
    raws = (as_texts(take(column, rows)).raw() for column in cells.columns.values())
    texts = ([cell.decode(errors="replace") for cell in column] for column in raws)
    return [
        msgspec.json.encode(dict(zip(cells.columns, row, strict=True)))
        for row in zip(*texts, strict=True)
    ]
