"""Turns a batch's columns into one `READING` for each event."""

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Rows
from ...columns.compiled import compiled
from ...columns.keys import mix
from . import watermark
from .tables import PARTITIONS


@compiled
def read_series(
    readings: Rows,
    series: Keys,
    types: Keys,
    currencies: Keys,
    items: Keys,
    partners: Keys,
    amounts: Floats,
    dollars: Floats,
    quantities: Floats,
) -> int:
    """Fill in what each event is, and count the gifts. `series` gets each flow and item in turn.

    All currencies that have a rate are one kind of money, measured in dollars, so that a pack is
    one item wherever it is sold.
    """
    gifts = 0
    for i, event in enumerate(readings):
        has_rate = not np.isnan(dollars[i])
        money = np.uint64(0) if has_rate else currencies[i]
        series[2 * i] = event.flow = mix(mix(types[i], money), np.uint64(1 + (amounts[i] < 0)))
        series[2 * i + 1] = event.item = mix(event.flow, items[i]) if items[i] else event.flow
        units = quantities[i] if quantities[i] > 0 else 1
        event.price = abs(dollars[i] if has_rate else amounts[i]) / units
        event.is_gift = (partners[i] != 0) & (items[i] == 0)
        gifts += event.is_gift
    return gifts


@compiled
def read_visits(
    readings: Rows,
    stream: Rows,
    timed: bool,
    players: Keys,
    times: Floats,
    checked_times: Floats,
    partitions: Ints,
    muted: Bools,
    unlearned: Bools,
) -> int:
    """Fill in who came when, and count the times that the watermark went back.

    In a stream with no times, each event takes a second.
    """
    state, retreats = stream[0], 0
    for i, event in enumerate(readings):
        before = state.now
        if timed:
            watermark.follow(state, checked_times[i], players[i])
        else:
            state.now += 1
        event.player, event.time, event.now = players[i], times[i], state.now
        event.retreats = state.now < before
        retreats += event.retreats
        partition = partitions[i] % PARTITIONS
        if not state.partitions[partition]:
            state.partitions[partition] = 1
            state.held += 1
        event.held, event.muted, event.unlearned = state.held, muted[i], unlearned[i]
    return retreats
