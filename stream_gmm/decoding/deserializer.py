"""The one interface to a record format, and what its implementations share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from ..columns.texts import Texts
from ..events.paths import KEY, TIMESTAMP
from .fields import Fields
from .records import Cells, Records, Table

Result = TypeVar("Result")


class Deserializer(Protocol):
    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        """Find the fields in each record. A record that cannot be read is a fault, not an error."""

    def paths(self, values: Sequence[bytes]) -> list[str]:
        """The fields that these records have, for a person to choose from."""


def tabulate(records: Records, fields: Fields, deserializer: Deserializer, **origins: Any) -> Table:
    """The fields of Kafka records. A log passes its own `row` and `places` as `origins`."""
    cells = deserializer.deserialize([value or b"" for value in records.values], fields)
    table = Table.of(
        cells,
        partition=records.partition,
        offset=records.offset,
        raws=lambda at: [records.values[i] for i in at.tolist()],
        keys=lambda at: [records.keys[i] for i in at.tolist()],
        timestamps=records.timestamps,
        **{"row": records.offset} | origins,
    )
    if KEY in table.columns:
        keys = Texts.of_bytes([key or b"" for key in records.keys])
        table.columns[KEY] = keys if cells.parents is None else keys.take(cells.parents)
    if TIMESTAMP in table.columns and (stamps := table.timestamps) is not None:
        unknown = np.datetime64("NaT", "ms")
        table.columns[TIMESTAMP] = np.where(stamps < 0, unknown, stamps.astype("M8[ms]"))
    return table


def collect(results: Iterator[Result], recover: Callable[[int, Exception], Result]) -> list[Result]:
    """Make a list of a `map`'s results. Where one raises an error, `recover` gives a substitute.

    >>> collect(map(int, ["1", "x", "3"]), lambda index, error: -index)
    [1, -1, 3]
    """
    found: list[Result] = []
    while True:
        try:
            found.extend(results)
            return found
        except (ValueError, OverflowError, RecursionError) as error:
            found.append(recover(len(found), error))
