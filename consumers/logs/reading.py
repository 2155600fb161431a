"""Reads logs, in bounded memory, as batches of events."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, starmap
from pathlib import Path

import numpy as np

from stream_gmm.columns.arrays import Floats
from stream_gmm.columns.columnar import take
from stream_gmm.decoding import Decoder
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.numbers import numbers
from stream_gmm.decoding.words import among
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded
from stream_gmm.settings import Settings

from .conventions import decimal_mark, settled
from .formats import open_log
from .missing import MissingFields
from .order import in_time_order

NO_NUMBER = {"", "na", "?", "-"}
"""What tables write in a column of numbers where one is missing."""


def read_logs(
    paths: Sequence[str | Path],
    settings: Settings,
    label: str | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> Iterator[Decoded]:
    """Give the events in time order. `on_progress` is told how many more bytes have been read."""
    fields, row = Decoder(settings, label).fields, 0
    missing = MissingFields(settings.events, label)

    def read(number: int, path: str | Path) -> Iterator[Decoded]:
        nonlocal row
        with open_log(path, fields.paths, row, settings.schemas) as (log, position):
            missing.check_header(log)
            decoder, reported = None, 0
            for table in log.tables(fields):
                missing.observe(table, log)
                if not decoder:
                    events = settled(settings.events, table)
                    decoder = Decoder(settings.model_copy(update={"events": events}), label)
                row = int(table.row.max(initial=row - 1)) + 1
                if on_progress:
                    on_progress(position() - reported)
                    reported = position()
                yield decoder.decode_table(table)
            if number == len(paths):
                missing.finish(log)

    yield from in_time_order(starmap(read, enumerate(paths, 1)), paths, settings.events)


def read_numbers(path: str | Path) -> tuple[list[str], Floats]:
    """The fields that mostly hold numbers, and a row for each record. NaN is what is missing."""
    with open_log(path) as (log, _):
        names, mark = log.names(), None
        blocks, words = [np.empty((0, len(names)))], np.zeros(len(names))
        for table in log.tables(Fields(names)):
            mark = mark or decimal_mark(table, names)
            blocks.append(block := np.empty((len(table), len(names))))
            for at, name in enumerate(names):
                block[:, at] = numbers(table.columns[name], mark, bool(table.delimiter)).values
                others = take(table.columns[name], np.flatnonzero(np.isnan(block[:, at])))
                words[at] += np.count_nonzero(~among(others, NO_NUMBER))
        values = np.concatenate(blocks)
        numeric = np.isfinite(values).sum(axis=0) > words
        if not numeric.any():
            raise StreamGMMError("no field holds numbers.")
        return list(compress(names, numeric)), values[:, numeric]
