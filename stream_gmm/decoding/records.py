"""Records before they are decoded: as Kafka gives them, and as a table of their fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from .reasons import MAX_RECORD_BYTES, RejectReason

Column: TypeAlias = Texts | Floats | NDArray[np.datetime64]
"""One field of each record, as it was written. Only Parquet and Kafka's clock give arrays."""

Fault: TypeAlias = tuple[RejectReason, str]

TOO_LARGE = RejectReason.TOO_LARGE, f"the record is larger than {MAX_RECORD_BYTES >> 20} MiB"
EMPTY = RejectReason.EMPTY, "the record is empty"

OBJECT, LIST = b"\0{", b"\0["
NESTED = {OBJECT: "an object", LIST: "a list"}
"""A field that holds more than a plain value has a zero byte in its cell, and then its JSON."""


@dataclass(frozen=True, eq=False)
class Records:
    """Kafka records, as columns."""

    values: Sequence[bytes | None]
    keys: Sequence[bytes | None]
    timestamps: Ints
    """In milliseconds since the epoch; negative where a record has none."""
    partition: Ints
    offset: Ints

    def __len__(self) -> int:
        return len(self.values)


class Cells(NamedTuple):
    """What a format makes of some records."""

    columns: dict[str, Column]
    faults: dict[int, Fault]
    parents: Ints | None = None
    """Where a record may hold several events, the record that each row is from."""


@dataclass(eq=False)
class Table:
    """What every source makes of some records. Each function takes the records' indices."""

    columns: dict[str, Column]
    """By path."""
    faults: dict[int, Fault]
    """The records whose fields could not be made out."""
    row: Ints
    partition: Ints
    offset: Ints
    raws: Callable[[Ints], Sequence[bytes | None]]
    keys: Callable[[Ints], Sequence[bytes | None]] = field(default=lambda at: [None] * len(at))
    places: Callable[[Ints], Sequence[str]] = field(default=lambda at: [""] * len(at))
    delimiter: str = ""
    """Of a CSV file, where numbers are written for people and 1.234 can be over a thousand."""

    @classmethod
    def of(cls, cells: Cells, *origins: Any, **named: Any) -> Self:
        """From some records' cells, and the other fields of a table with a row for each record."""
        return cls(cells.columns, cells.faults, *origins, **named)

    def __len__(self) -> int:
        return len(self.row)


def take(column: Column, rows: Ints) -> Column:
    return column.take(rows) if isinstance(column, Texts) else column[rows]


def as_texts(column: Column) -> Texts:
    if isinstance(column, Texts):
        return column
    return Texts.of(np.where(np.isnan(column), "", column.astype(str)).tolist())


def first_present(first: Texts, second: Texts) -> Texts:
    if not (first.buffer and second.buffer):
        return first if first.buffer else second
    (rows,) = (first.lengths == 0).nonzero()
    return first.put(rows, second.take(rows).packed())
