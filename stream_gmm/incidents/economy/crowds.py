"""Holds the players that each series has in an hour against its rhythm."""

import numpy as np

from ...columns.arrays import Record, Rows
from ...columns.compiled import compiled
from ...events.durations import HOUR
from ..parameters import CROWD_FACTOR, FEWEST_IN_A_CROWD, MOST_SUSPECTS
from . import evidence, rhythm
from .tables import ALL_EVENTS, CROWD, Tables


@compiled
def check_crowds(tables: Tables, readings: Rows, notes: Rows, noted: int) -> int:
    """Add to the `noted` notes, and give their new number."""
    _, cusums, rhythms, _, _ = tables
    everything = rhythms[ALL_EVENTS]
    for event in readings:
        if not (event.watched & event.arrives & (event.time > 0)):
            continue
        flow, item, present = event.flow_row, event.item_row, rhythm.hour_of(event.now)
        _arrive(everything, event, present, False)
        for row, series in ((item, event.item if item != flow else event.flow), (flow, event.flow)):
            hours, cusum = rhythms[row], cusums[row, CROWD]
            is_counted = _arrive(hours, event, present, row == item)
            is_busy = hours.visitors >= max(hours.expected * event.held, FEWEST_IN_A_CROWD / 3)
            if is_counted and (cusum.open or is_busy):
                note = notes[noted]
                note.event, note.series = event.place, series
                noted += _crowd(hours, everything, event.held, cusum, event.now, note)
            if row == flow:
                break
    return noted


@compiled
def _arrive(hours: Record, event: Record, present: int, is_its_item: bool) -> bool:
    """Count a visit, and say whether it is one of the present hour that may raise a movement."""
    is_new = is_its_item | (hours.visitor != event.player)  # A basket is one visit to its flow.
    if hours.hour != present:
        rhythm.turn(hours, present)
        is_new = True
    hours.visitor = event.player
    rhythm.count(hours, event.hour, (is_new & (not event.unlearned)) / event.held)
    is_counted = is_new & (event.hour >= hours.hour) & (not event.muted)
    hours.visitors += is_counted
    return bool(is_counted)


@compiled
def _crowd(
    hours: Record, everything: Record, held: int, cusum: Record, now: float, note: Record
) -> bool:
    """Say whether a visitor needs a note, and fill it in."""
    usual = rhythm.expected(hours) * held
    if hours.visitors < usual and not cusum.open:
        return False
    # When everything else is busier too, it is a good day, or a backlog.
    others = rhythm.expected(everything) * held - usual
    busier = max((everything.visitors - hours.visitors) / max(others, FEWEST_IN_A_CROWD), 1)
    limit = CROWD_FACTOR * (usual + np.sqrt(usual)) * busier + FEWEST_IN_A_CROWD
    if hours.visitors > limit and not cusum.open:
        evidence.begin(cusum, 0, now)
    if 2 * hours.visitors > limit:
        cusum.latest[0] = now
    elif cusum.open and now - cusum.latest[0] > 2 * HOUR:
        evidence.end(cusum, now)
    note.measure, note.level, note.least = CROWD, 0, cusum.open - 1
    note.actual, note.expected, note.since = hours.visitors, usual, hours.hour * HOUR
    note.score = max(hours.visitors - usual, 0) ** 2 / (2 * limit)
    note.excess, note.unmoved = 0, 0
    return bool(cusum.open) or hours.visitors > max(limit / 3, limit - MOST_SUSPECTS)
