"""The loop that takes each event through the series of its flow and of its item."""

from typing import NamedTuple

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Record, Rows
from ...columns.compiled import AHEAD, compiled, prefetch
from ...columns.index import NOWHERE
from ...columns.keys import owned
from ...events.durations import HOUR
from ..parameters import CROWD_FACTOR, FEWEST_IN_A_CROWD, LASTING, REPEAT_WINDOW
from . import distribution, evidence, rhythm
from .distribution import BINS_AN_OCTAVE, HEAVY_TAIL, HIGH, LIGHT_TAIL, ORDINARY

DEARER, CHEAPER, REPEATS, CROWD = range(4)
"""The measures. The first two are also the sides of the distribution of amounts."""
AMOUNTS, COUNTS = range(2)
STREAM = 0
"""The row of the series of all events."""

VISITS, MARKS, PARTITIONS = 1 << 17, 1 << 15, 1 << 10
"""The sizes of the two caches, and of the set of partitions."""

_DEEP = 3
"""From this level on, a value is outside the ordinary range: one event in a thousand is."""
_SUSPICION = 3.0
"""From this score on, a movement may be starting: outliers are noted, and move no fence."""
_COUNTED_FOR = 6 * HOUR
"""A player's outliers are evidence once in this time."""

VISIT = np.dtype(
    [("key", np.uint64), ("time", np.float64), ("count", np.int32), ("hour", np.int32)]
)
MARK = np.dtype([("key", np.uint64), ("time", np.float64), ("level", np.int64)])
NOTE = np.dtype(
    [
        ("event", np.int64),
        ("series", np.uint64),
        ("measure", np.int64),
        ("level", np.int64),  # how rare the event is
        ("least", np.int64),  # the level from which events take part; -1 while none is open
        ("since", np.float64),
        ("actual", np.float64),
        ("expected", np.float64),
        ("excess", np.float64),  # in octaves beyond the ordinary range
        ("score", np.float64),
    ]
)


class Tables(NamedTuple):
    """The first three have a row for each series. The others are caches, indexed by key."""

    distributions: Rows
    watches: Rows
    rhythms: Rows
    visits: Rows
    marks: Rows


class Columns(NamedTuple):
    series: Keys
    rows: Ints
    """Both have shape (events, 2): the flow's, then the item's, or the flow's again."""
    players: Keys
    time: Floats
    now: Floats
    price: Floats
    partition: Ints
    muted: Bools
    unlearned: Bools


@compiled
def watch(
    tables: Tables, events: Columns, partitions: Bools, notes: Rows, usual: Floats, moving: Bools
) -> int:
    """Fill in each event's flow's `usual` amount and whether its item is `moving`; count notes."""
    arrives = np.empty(len(usual), np.bool_)
    noted = _watch_repeats(tables, events, notes, arrives, moving)
    noted += _watch_prices(tables, events, notes[noted:], arrives, usual, moving)
    return noted + _watch_crowds(tables, events, notes[noted:], arrives, partitions)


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
        # A player teaches a price once an hour, so that no busy account sets what is usual.
        teaches = may_teach = arrives[i] and not unlearned[i]
        for side in range(2):
            state = watches[row, side]
            if state.open:
                evidence.review(state, now)
                moving[i] |= state.open and row != flow
            if distribution.is_outlier(known, side, place) and not muted[i]:
                note = notes[noted]
                note.event, note.series = i, series[i, int(row != flow)]
                note.measure, note.actual = side, price
                key = owned(players[i], note.series + np.uint64(side))
                keep, learn = _outlier(
                    known, state, place, marks[_slot(key, MARKS)], key, now, note
                )
                noted += keep
                teaches &= learn
            else:
                state.events += 1
            watches[flow, side].events += row != flow
        if teaches:
            distribution.learn(distributions[flow, AMOUNTS], price, now, HEAVY_TAIL)
        if item != flow and (teaches if row == item else may_teach):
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
        arrives[i] = _visit(visit, key, times[i], _hour(times[i], now))
        known, state, count = (
            distributions[item, COUNTS],
            watches[item, REPEATS],
            float(visit.count),
        )
        place, learn = distribution.bin_of(known, count), True
        if state.open:
            evidence.review(state, now)
            moving[i] |= state.open and item != flow
        if distribution.is_outlier(known, HIGH, place) and not muted[i]:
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
        if learn and not unlearned[i]:
            distribution.learn(known, count, now, LIGHT_TAIL)
    return noted


@compiled
def _watch_crowds(
    tables: Tables, events: Columns, notes: Rows, arrives: Bools, partitions: Bools
) -> int:
    _, watches, rhythms, _, _ = tables
    series, rows, players, times, nows, _, partition_of, muted, unlearned = events
    noted, held = 0, int(np.count_nonzero(partitions))
    for i in range(len(arrives)):
        held += not partitions[partition_of[i] % PARTITIONS]
        partitions[partition_of[i] % PARTITIONS] = True
        if not (arrives[i] and times[i] > 0) or rows[i, 0] == NOWHERE:
            continue
        flow, item, now = rows[i, 0], rows[i, 1], nows[i]
        hour, present, weight = _hour(times[i], now), _hour(now, now), (not unlearned[i]) / held
        for turn in range(2 if item == flow else 3):
            row = STREAM if turn == 0 else item if turn == 1 else flow
            beat, state = rhythms[row], watches[row, CROWD]
            if beat.hour != present:
                rhythm.turn(beat, present)
            elif beat.visitor == players[i] and row != item:
                continue  # A basket of many items is one visit to their flow.
            beat.visitor = players[i]
            rhythm.count(beat, hour, weight)
            if hour < beat.hour or muted[i]:
                continue
            beat.visitors += 1
            if row != STREAM and (state.open or 3 * beat.visitors > FEWEST_IN_A_CROWD):
                note = notes[noted]
                note.event, note.series = i, series[i, int(row != flow)]
                noted += _crowd(beat, rhythms[STREAM], held, state, now, note)
    return noted


@compiled
def _hour(time: float, now: float) -> int:
    """A late event counts in its own hour, and one from the future in the present one."""
    return int(min(time, now) / HOUR)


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
    # Only a player's first outliers count, so that one account can neither alarm nor teach.
    is_new = level > mark.level
    if is_new:
        evidence.weigh(state, mark.level + 1, level, known.mass, now)
        mark.level = level
    note.level, note.expected = level, known.usual
    note.excess = (
        distribution.excess(known, side, place, min(known.depth, _DEEP) - 1) / BINS_AN_OCTAVE
    )
    note.least = state.level if state.open else -1
    note.since, note.score = state.since[state.level], state.score[state.level]
    if state.open:
        takes_part = level >= state.level
        return takes_part, is_new and (not takes_part or now - state.opened > LASTING)
    suspect = level >= state.level and note.score >= _SUSPICION
    if suspect:
        distribution.postpone(known)
    return suspect or level >= min(known.depth, _DEEP), is_new


@compiled
def _crowd(
    beat: Record, stream: Record, held: int, state: Record, now: float, note: Record
) -> bool:
    """Say whether a visitor is worth a note, and fill it in."""
    usual = rhythm.expected(beat) * held
    if beat.visitors < usual and not state.open:
        return False
    # When everything else is busier too, it is a good day, or a backlog.
    others = rhythm.expected(stream) * held - usual
    busier = max((stream.visitors - beat.visitors) / max(others, FEWEST_IN_A_CROWD), 1)
    limit = CROWD_FACTOR * (usual + np.sqrt(usual)) * busier + FEWEST_IN_A_CROWD
    if beat.visitors > limit and not state.open:
        evidence.begin(state, 0, now)
    if 2 * beat.visitors > limit:
        state.latest[0] = now
    elif state.open and now - state.latest[0] > 2 * HOUR:
        evidence.end(state, now)
    note.measure, note.level, note.least, note.excess = CROWD, 0, state.open - 1, 0
    note.actual, note.expected, note.since = beat.visitors, usual, beat.hour * HOUR
    note.score = max(beat.visitors - usual, 0) ** 2 / (2 * limit)
    return bool(state.open) or 3 * beat.visitors > limit
