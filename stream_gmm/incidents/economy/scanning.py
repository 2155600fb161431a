"""The monitor's one compiled call for a batch: it reads each event, and has it checked."""

from typing import TypeAlias

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Record, Rows
from ...columns.compiled import compiled
from ...columns.index import NOWHERE, Index, probe
from ...columns.keys import mix
from ...segments.watermarks import checked_time
from ..parameters import FIRST_DAYS
from . import watermark
from .crowds import check_crowds
from .outliers import check_prices, check_repeats
from .tables import PARTITIONS, READING, Tables

What: TypeAlias = tuple[Keys, Keys, Keys, Keys, Floats, Floats, Floats]
"""The columns of type, currency, item, counterparty, amount, dollars and quantity."""
Who: TypeAlias = tuple[Keys, Floats, Floats, Ints, Bools, Bools, Bools]
"""Those of player, time, record time and partition, and which events are flagged, muted and
unlearned. The last two may be empty."""

_RUN = 512
"""The readings of so many events stay in the processor's first cache through all the checks."""


@compiled
def scan(
    state: tuple[Tables, Index, Rows],
    what: What,
    who: Who,
    start: int,
    stop: int,
    found: tuple[Rows, Rows],
) -> tuple[int, int]:
    """Write the readings that incidents may need, and the notes, to `found`. Count both."""
    (tables, index, stream), (kept, notes) = state, found
    room = min(stop - start, _RUN)
    readings, series = np.empty(room, READING), np.empty(2 * room, np.uint64)
    rows, count, noted = np.empty(2 * room, np.int64), 0, 0
    for first in range(start, stop, _RUN):
        run, noted_before = readings[: min(stop - first, _RUN)], noted
        _read_what(run, first, what, series)
        _read_who(run, first, who, stream[0])
        _find_rows(run, index, series[: 2 * len(run)], rows)
        noted = check_repeats(tables, run, notes, noted)
        noted = check_prices(tables, run, notes, noted)
        noted = check_crowds(tables, run, notes, noted)
        for note in notes[noted_before:noted]:
            run[note.event - first].is_needed = True
        for event in run:
            if event.is_needed | event.is_gift:
                kept[count] = event
                count += 1
    return count, noted


@compiled
def _read_what(run: Rows, first: int, what: What, series: Keys) -> None:
    """`series` gets the keys of each event's flow and item in turn.

    All currencies that have a rate are one kind of money, measured in dollars, so that a pack is
    one item wherever it is sold.
    """
    types, currencies, items, partners, amounts, dollars, quantities = what
    for j, event in enumerate(run):
        i = event.place = np.uint64(first + j)
        has_rate, item = not np.isnan(dollars[i]), items[i]
        money = np.uint64(0) if has_rate else currencies[i]
        series[2 * j] = event.flow = mix(mix(types[i], money), np.uint64(1 + (amounts[i] < 0)))
        series[2 * j + 1] = event.item = mix(event.flow, item) if item else event.flow
        units = quantities[i] if quantities[i] > 0 else 1
        event.price = abs(dollars[i] if has_rate else amounts[i]) / units
        event.is_gift = (partners[i] != 0) & (item == 0)


@compiled
def _read_who(run: Rows, first: int, who: Who, stream: Record) -> None:
    """In a stream with no times each event takes a second, and with no players each is one."""
    players, times, record_times, partitions, flagged, muted, unlearned = who
    for j, event in enumerate(run):
        i, before = np.uint64(first + j), stream.now
        event.player = players[i] if stream.has_players else np.uint64(stream.events << 24)
        stream.events += 1
        if stream.has_times:
            watermark.follow(stream, checked_time(times[i], record_times[i]), event.player)
        else:
            stream.now += 1
        event.time, event.now, event.flagged = times[i], stream.now, flagged[i]
        event.is_needed = flagged[i] | (stream.now < before)
        event.is_early = stream.now - stream.began < FIRST_DAYS
        partition = partitions[i] & (PARTITIONS - 1)
        if not stream.partitions[partition]:
            stream.partitions[partition] = 1
            stream.held += 1
        event.held = stream.held
        event.muted = len(muted) > 0 and muted[i]
        event.unlearned = len(unlearned) > 0 and unlearned[i]


@compiled
def _find_rows(run: Rows, index: Index, series: Keys, rows: Ints) -> None:
    """An item that finds no room counts towards its flow alone."""
    added = probe(index, series, True, rows)
    if added < len(series):
        probe(index, series[added:], False, rows[added:])
    for j, event in enumerate(run):
        flow, item = rows[2 * j], rows[2 * j + 1]
        event.flow_row, event.item_row = flow, flow if item == NOWHERE else item
        event.watched, event.arrives, event.moving = flow != NOWHERE, True, False
        event.usual, event.item_visits, event.repeats = np.nan, 0, 1
