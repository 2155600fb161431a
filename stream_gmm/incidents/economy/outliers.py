"""Holds each event's price, and its player's repeats, against the past of its item."""

import numpy as np

from ...columns.arrays import Record, Rows
from ...columns.compiled import AHEAD, compiled, prefetch
from ...columns.keys import owned
from ...events.durations import DAY, HOUR
from ..parameters import REPEAT_WINDOW
from . import distribution, evidence
from .distribution import BINS_AN_OCTAVE, HEAVY_TAIL, HIGH, LIGHT_TAIL, ORDINARY
from .rhythm import hour_of
from .tables import AMOUNTS, COUNTS, MARKS, REPEATS, VISITS, Tables

_DEEP = 3
"""From this level on, a value is outside the ordinary range: one event in a thousand is."""
_SUSPICION = 3.0
"""From this score on, a movement may be starting: outliers are noted, and move no fence."""
_COUNTED_FOR = 6 * HOUR
"""A player's outliers are evidence once in this time."""


@compiled
def check_repeats(tables: Tables, readings: Rows, notes: Rows, noted: int) -> int:
    """Add to the `noted` notes, and give their new number. Also say who `arrives`."""
    distributions, cusums, _, visits, marks = tables
    for i, event in enumerate(readings):
        soon = readings[min(i + AHEAD, len(readings) - 1)]
        prefetch(visits, np.int64(_slot(owned(soon.player, soon.item), VISITS)))
        if not (event.watched and event.time > 0):
            continue
        key, now, item = owned(event.player, event.item), event.now, event.item_row
        count = event.repeats = float(_visit(visits[_slot(key, VISITS)], key, event))
        known, cusum = distributions[item, COUNTS], cusums[item, REPEATS]
        place, learn = distribution.bin_of(known, count), not event.unlearned
        if cusum.open:
            evidence.review(cusum, now)
            event.moving |= cusum.open and item != event.flow_row
            learn &= not evidence.is_passing(cusum, now)
        # In an item's first minutes, nobody has had the time to repeat it often.
        judged = not event.muted and abs(now - known.born) > 3 * REPEAT_WINDOW
        if judged and distribution.is_outlier(known, HIGH, place):
            note = notes[noted]
            note.event, note.series = (
                event.place,
                event.item if item != event.flow_row else event.flow,
            )
            note.measure, note.actual = REPEATS, count
            key = _mark_key(event, note)
            keep, is_new = _outlier(known, cusum, place, marks[_slot(key, MARKS)], key, now, note)
            noted += keep
            learn &= is_new and not evidence.is_passing(cusum, now)
            # The first few to find an exploit must not show what is ordinary.
            count = min(count, distribution.ceiling(known))
        else:
            cusum.events += 1
        if learn:
            distribution.learn(known, count, now, LIGHT_TAIL)
    return noted


@compiled
def check_prices(tables: Tables, readings: Rows, notes: Rows, noted: int) -> int:
    """Add to the `noted` notes, and give their new number."""
    distributions, cusums, _, _, marks = tables
    for event in readings:
        flow, item, price, now = event.flow_row, event.item_row, event.price, event.now
        if not (event.watched and np.isfinite(price)):
            continue
        of_flow, of_item = distributions[flow, AMOUNTS], distributions[item, AMOUNTS]
        of_item.visits += event.arrives
        event.usual, event.item_visits = of_flow.usual, of_item.visits
        # An item that is too new to have a price of its own is held against its flow.
        row = item if of_item.depth else flow
        known = distributions[row, AMOUNTS]
        place = distribution.bin_of(known, price)
        # On a flow's first day, a rare item cannot be told from a new one.
        judged = not event.muted and (row == item or abs(now - known.born) > DAY)
        # A price is learned from a player once an hour, so no busy account sets what is usual.
        learned = may_learn = event.arrives & (not event.unlearned)
        for side in range(2):
            cusum = cusums[row, side]
            if cusum.open:
                evidence.review(cusum, now)
                event.moving |= cusum.open and row != flow
                cusum.unmoved += row == item and place == known.median
            if judged and distribution.is_outlier(known, side, place):
                note = notes[noted]
                note.event, note.series = event.place, event.item if row != flow else event.flow
                note.measure, note.actual = side, price
                key = _mark_key(event, note)
                mark = marks[_slot(key, MARKS)]
                keep, is_new = _outlier(known, cusum, place, mark, key, now, note)
                noted += keep
                learned &= is_new
            else:
                cusum.events += 1
            learned &= not evidence.is_passing(cusum, now)
            cusums[flow, side].events += row != flow
        if learned:
            distribution.learn(of_flow, price, now, HEAVY_TAIL)
        if item != flow and (learned if row == item else may_learn):
            distribution.learn(of_item, price, now, HEAVY_TAIL)
    return noted


@compiled
def _mark_key(event: Record, note: Record) -> np.uint64:
    """Repeats and prices never share a slot, so the order of their checks does not matter."""
    key = owned(event.player, note.series + np.uint64(note.measure))
    return key & ~np.uint64(1) | np.uint64(note.measure == REPEATS)


@compiled
def _slot(key: np.uint64, size: int) -> np.uint64:
    return key & np.uint64(size - 1)


@compiled
def _visit(visit: Record, key: np.uint64, event: Record) -> int:
    """Count a player's use of an item. There is no branch here, since none could be predicted."""
    is_known, event.hour = visit.key == key, hour_of(min(event.time, event.now))
    event.arrives = not (is_known & (visit.hour == event.hour))
    goes_on = is_known & (abs(event.time - visit.time) <= REPEAT_WINDOW)
    visit.time, visit.count = (visit.time if goes_on else event.time), visit.count * goes_on + 1
    visit.key, visit.hour = key, event.hour
    return int(visit.count)


@compiled
def _outlier(
    known: Record,
    cusum: Record,
    place: int,
    mark: Record,
    key: np.uint64,
    now: float,
    note: Record,
) -> tuple[bool, bool]:
    """Weigh it and fill in its note. Say whether to keep the note, and whether to learn it."""
    side = note.measure % 2
    level = distribution.level_of(known, side, place)
    if mark.key != key or abs(now - mark.time) > _COUNTED_FOR:
        mark.key, mark.time, mark.level = key, now, ORDINARY
    # Only a player's first outliers count, so that one account neither alarms nor is learned.
    is_new = level > mark.level
    if is_new:
        evidence.weigh(cusum, mark.level + 1, level, known.mass, now)
        mark.level = level
    note.level, note.expected, note.unmoved = level, known.usual, cusum.unmoved
    # The deepest fence rests on so few events that the start of one exploit can have moved it.
    edge = min(max(known.depth - 2, 0), _DEEP - 1)
    note.excess = distribution.excess(known, side, place, edge) / BINS_AN_OCTAVE
    note.least = cusum.level if cusum.open else -1
    note.since, note.score = cusum.since[cusum.level], cusum.score[cusum.level]
    if cusum.open:
        return level >= cusum.level, is_new
    suspect = level >= cusum.level and note.score >= _SUSPICION
    if suspect:
        distribution.postpone(known)
    return suspect or level >= min(known.depth, _DEEP), is_new
