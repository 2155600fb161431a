"""The loop that takes each event through the series of its flow and of its item."""

import numpy as np

from ...columns.arrays import Bools, Floats, Record, Rows
from ...columns.compiled import AHEAD, compiled, prefetch
from ...columns.index import NOWHERE
from ...columns.keys import owned
from ...events.durations import DAY, HOUR
from ..parameters import REPEAT_WINDOW
from . import distribution, evidence
from .crowds import hour_of, watch_crowds
from .distribution import BINS_AN_OCTAVE, HEAVY_TAIL, HIGH, LIGHT_TAIL, ORDINARY
from .tables import AMOUNTS, COUNTS, MARKS, REPEATS, VISITS, Columns, Tables

_DEEP = 3
"""From this level on, a value is outside the ordinary range: one event in a thousand is."""
_SUSPICION = 3.0
"""From this score on, a movement may be starting: outliers are noted, and move no fence."""
_COUNTED_FOR = 6 * HOUR
"""A player's outliers are evidence once in this time."""


@compiled
def watch(
    tables: Tables, events: Columns, partitions: Bools, notes: Rows, usual: Floats, moving: Bools
) -> int:
    """Fill in each event's flow's `usual` amount and whether its item is `moving`; count notes."""
    arrives = np.empty(len(usual), np.bool_)
    noted = _watch_repeats(tables, events, notes, arrives, moving)
    noted += _watch_prices(tables, events, notes[noted:], arrives, usual, moving)
    return noted + watch_crowds(tables, events, notes[noted:], arrives, partitions)


@compiled
def _watch_prices(
    tables: Tables, events: Columns, notes: Rows, arrives: Bools, usual: Floats, moving: Bools
) -> int:
    distributions, watches, _, _, marks = tables
    series, rows, players, _, nows, prices, _, muted, unlearned = events
    noted = 0
    for i in range(len(usual)):
        flow, item, price, now = rows[i, 0], rows[i, 1], prices[i], nows[i]
        usual[i] = np.nan
        if flow == NOWHERE or not np.isfinite(price):
            continue
        usual[i] = distributions[flow, AMOUNTS].usual
        # An item that is too new to have a price of its own is held against its flow.
        row = item if distributions[item, AMOUNTS].depth else flow
        known = distributions[row, AMOUNTS]
        place = distribution.bin_of(known, price)
        # On a flow's first day, a rare item cannot be told from a new one.
        judged = not muted[i] and (row == item or abs(now - known.born) > DAY)
        # A price is learned from a player once an hour, so no busy account sets what is usual.
        learned = may_learn = arrives[i] and not unlearned[i]
        for side in range(2):
            state = watches[row, side]
            if state.open:
                evidence.review(state, now)
                moving[i] |= state.open and row != flow
            if judged and distribution.is_outlier(known, side, place):
                note = notes[noted]
                note.event, note.series = i, series[i, int(row != flow)]
                note.measure, note.actual = side, price
                key = owned(players[i], note.series + np.uint64(side))
                keep, learn = _outlier(
                    known, state, place, marks[_slot(key, MARKS)], key, now, note
                )
                noted += keep
                learned &= learn
            else:
                state.events += 1
            learned &= not evidence.is_passing(state, now)
            watches[flow, side].events += row != flow
        if learned:
            distribution.learn(distributions[flow, AMOUNTS], price, now, HEAVY_TAIL)
        if item != flow and (learned if row == item else may_learn):
            distribution.learn(distributions[item, AMOUNTS], price, now, HEAVY_TAIL)
    return noted


@compiled
def _watch_repeats(
    tables: Tables, events: Columns, notes: Rows, arrives: Bools, moving: Bools
) -> int:
    """Also say whether each event is its player's first with its item in this hour."""
    distributions, watches, _, visits, marks = tables
    series, rows, players, times, nows, _, _, muted, unlearned = events
    noted = 0
    for i in range(len(arrives)):
        if i + AHEAD < len(arrives):
            prefetch(visits, _slot(owned(players[i + AHEAD], series[i + AHEAD, 1]), VISITS))
        flow, item, now = rows[i, 0], rows[i, 1], nows[i]
        arrives[i], moving[i] = True, False
        if flow == NOWHERE or not times[i] > 0:
            continue
        key = owned(players[i], series[i, 1])
        visit = visits[_slot(key, VISITS)]
        arrives[i] = _visit(visit, key, times[i], hour_of(times[i], now))
        known, state, count = (
            distributions[item, COUNTS],
            watches[item, REPEATS],
            float(visit.count),
        )
        place, learn = distribution.bin_of(known, count), True
        if state.open:
            evidence.review(state, now)
            moving[i] |= state.open and item != flow
        # In an item's first minutes, nobody has had the time to repeat it often.
        judged = not muted[i] and abs(now - known.born) > 3 * REPEAT_WINDOW
        if judged and distribution.is_outlier(known, HIGH, place):
            note = notes[noted]
            note.event, note.series = i, series[i, int(item != flow)]
            note.measure, note.actual = REPEATS, count
            key = owned(players[i], note.series + np.uint64(REPEATS))
            keep, learn = _outlier(known, state, place, marks[_slot(key, MARKS)], key, now, note)
            noted += keep
            # The first few to find an exploit must not show what is ordinary.
            count = min(count, distribution.ceiling(known))
        else:
            state.events += 1
        if learn and not (unlearned[i] or evidence.is_passing(state, now)):
            distribution.learn(known, count, now, LIGHT_TAIL)
    return noted


@compiled
def _slot(key: np.uint64, size: int) -> int:
    return int(np.int64(key) & (size - 1))


@compiled
def _visit(visit: Record, key: np.uint64, time: float, hour: int) -> bool:
    """Count a player's use of an item, and say whether it is their first in this hour."""
    arrives = visit.key != key or visit.hour != hour
    if visit.key != key or not abs(time - visit.time) <= REPEAT_WINDOW:
        visit.key, visit.time, visit.count = key, time, 0
    visit.count, visit.hour = visit.count + 1, hour
    return bool(arrives)


@compiled
def _outlier(
    known: Record,
    state: Record,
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
        evidence.weigh(state, mark.level + 1, level, known.mass, now)
        mark.level = level
    note.level, note.expected = level, known.usual
    # The deepest fence rests on so few events that the start of one exploit can have moved it.
    edge = min(max(known.depth - 2, 0), _DEEP - 1)
    note.excess = distribution.excess(known, side, place, edge) / BINS_AN_OCTAVE
    note.least = state.level if state.open else -1
    note.since, note.score = state.since[state.level], state.score[state.level]
    if state.open:
        return level >= state.level, is_new
    suspect = level >= state.level and note.score >= _SUSPICION
    if suspect:
        distribution.postpone(known)
    return suspect or level >= min(known.depth, _DEEP), is_new
