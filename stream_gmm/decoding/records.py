"""Records before they are decoded: as Kafka gives them, and as a table of their fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from ..events.paths import OR, alternatives
from .reasons import MAX_RECORD_BYTES, RejectReason

Column: TypeAlias = Texts | Floats | NDArray[np.datetime64]
"""One field of each record, as it was written. Only typed formats and Kafka's clock give arrays."""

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
    """By path."""
    faults: dict[int, Fault]
    """The rows whose fields could not be made out."""
    parents: Ints | None = None
    """Where a record may hold several events, the record that each row is from."""


@dataclass(eq=False)
class Table:
    """What every source makes of some records: their cells, and where each row is from."""

    columns: dict[str, Column]
    faults: dict[int, Fault]
    row: Ints
    partition: Ints
    offset: Ints
    raws: Callable[[Ints], Sequence[bytes | None]]
    """Gives the bytes of the records at some rows. `keys` and `places` are called the same way."""
    keys: Callable[[Ints], Sequence[bytes | None]] = field(default=lambda at: [None] * len(at))
    places: Callable[[Ints], Sequence[str]] = field(default=lambda at: [""] * len(at))
    delimiter: str = ""
    """Empty unless the table is from a CSV file, in which 1.234 may mean over a thousand."""
    timestamps: Ints | None = None
    """The Kafka records' own, in milliseconds since the epoch."""

    @classmethod
    def of(cls, cells: Cells, *origins: Any, **named: Any) -> Self:
        """From some records' cells, and the other fields of a table with a row for each record."""
        it, parents = cls(cells.columns, cells.faults, *origins, **named), cells.parents
        if parents is None:
            return it

        def raws(at: Ints) -> list[bytes | None]:
            """Give a record once, however many of its events are rejected."""
            again = np.diff(parents[at], prepend=-1) == 0
            return [
                b"" if seen else raw for raw, seen in zip(it.raws(parents[at]), again, strict=True)
            ]

        return replace(
            it,
            row=it.row[parents],
            partition=it.partition[parents],
            offset=it.offset[parents],
            raws=raws,
            keys=lambda at: it.keys(parents[at]),
            places=lambda at: it.places(parents[at]),
            timestamps=None if it.timestamps is None else it.timestamps[parents],
        )

    def __len__(self) -> int:
        return len(self.row)

    def column(self, path: str | tuple[str, ...]) -> Column:
        """The column that a setting names: by a path, by alternatives, or by paths to join."""
        if isinstance(path, tuple):
            return _joined([as_texts(self.column(part)) for part in path])
        if OR in path:
            return reduce(first_present, (as_texts(self.columns[it]) for it in alternatives(path)))
        return self.columns[path]


def as_texts(column: Column) -> Texts:
    if isinstance(column, Texts):
        return column
    return Texts.of(np.where(np.isnan(column), "", column.astype(str)).tolist())


def first_present(first: Texts, second: Texts) -> Texts:
    if not (first.buffer and second.buffer):
        return first if first.buffer else second
    # Neither is packed, since many rows may share one long cell.
    (rows,) = (first.lengths == 0).nonzero()
    return first.put(rows, second.take(rows))


def _joined(parts: list[Texts]) -> Texts:
    """Each row's cells, with a space between them."""
    size = len(parts[0])
    spaces = Texts(b" ", np.zeros(size, np.int64), np.ones(size, np.int64))
    pieces = [piece for part in parts for piece in (part, spaces)][:-1]
    count = len(pieces)
    by_row = (
        Texts.join(pieces).take(np.arange(count * size).reshape(count, size).T.ravel()).packed()
    )
    return Texts(
        by_row.buffer, by_row.starts[::count].copy(), by_row.ends[count - 1 :: count].copy()
    )
