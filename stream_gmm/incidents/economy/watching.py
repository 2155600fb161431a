"""The loop that takes each event through the series of its flow and of its item."""

from typing import NamedTuple

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Record, Rows
from ...columns.compiled import AHEAD, compiled, prefetch
from ...columns.index import NOWHERE
from ...columns.keys import mix, owned
from ...events.durations import HOUR
from ..parameters import CROWD_FACTOR, FEWEST_IN_A_CROWD, LASTING, REPEAT_WINDOW
from . import distribution, evidence, rhythm
from .distribution import BINS_AN_OCTAVE, ORDINARY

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
def series_keys(
    types: Keys, currencies: Keys, items: Keys, amounts: Floats, dollars: Floats
) -> Keys:
    """All currencies that have a rate are one kind of money, so that a pack is one item."""
    keys = np.empty((len(types), 2), np.uint64)
    for i in range(len(types)):
        money = currencies[i] if np.isnan(dollars[i]) else np.uint64(0)
        keys[i, 0] = flow = mix(mix(types[i], money), np.uint64(1 + (amounts[i] < 0)))
        keys[i, 1] = mix(flow, items[i]) if items[i] else flow
    return keys


@compiled
def watch(
    tables: Tables, events: Columns, partitions: Bools, notes: Rows, usual: Floats, moving: Bools
) -> int:
    """Fill in each event's flow's `usual` amount and whether its item is `moving`; count notes."""
    distributions, watches, rhythms, visits, marks = tables
    series, rows, players, times, nows, prices, partition_of, muted, unlearned = events
    noted, held = 0, int(np.count_nonzero(partitions))
    for i in range(len(usual)):
        if i + AHEAD < len(usual):
            prefetch(visits, _slot(owned(players[i + AHEAD], series[i + AHEAD, 1]), VISITS))
        flow, item = rows[i, 0], rows[i, 1]
        usual[i], moving[i] = np.nan, False
        if flow == NOWHERE:
            continue
        item = flow if item == NOWHERE else item
        player, time, now, price = players[i], times[i], nows[i], prices[i]
        usual[i] = distributions[flow, AMOUNTS].usual
        hour = int(min(time, now) / HOUR) if time > 0 else 0
        key = owned(player, series[i, 1])
        visit = visits[_slot(key, VISITS)]
        arrives = _visit(visit, key, time, hour)

        # An item that is too new to have a price of its own is held against its flow.
        priced = item if distributions[item, AMOUNTS].depth else flow
        teaches_item = teaches = not unlearned[i]
        for measure in (DEARER, CHEAPER, REPEATS):
            row, quantity = (item, COUNTS) if measure == REPEATS else (priced, AMOUNTS)
            value = float(visit.count) if measure == REPEATS else price
            if not (hour if measure == REPEATS else np.isfinite(price)):
                continue
            known, state = distributions[row, quantity], watches[row, measure]
            place, side = distribution.bin_of(known, value), measure % 2
            if state.open:
                evidence.review(state, now)
                moving[i] |= state.open and row != flow
            if known.depth and not muted[i] and distribution.excess(known, side, place, 0) > 0:
                note, subject = notes[noted], series[i, int(row != flow)]
                note.event, note.series, note.measure, note.actual = i, subject, measure, value
                key = owned(player, subject + np.uint64(measure))
                keep, learn = _outlier(
                    known, state, place, marks[_slot(key, MARKS)], key, now, note
                )
                noted += keep
                teaches &= learn
                teaches_item &= learn or (row != item and note.level < _DEEP)
            else:
                state.events += 1
            if measure != REPEATS and row != flow:
                watches[flow, measure].events += 1
            if measure == CHEAPER:
                if teaches:
                    distribution.learn(distributions[flow, AMOUNTS], price, now)
                if teaches_item and item != flow:
                    distribution.learn(distributions[item, AMOUNTS], price, now)
                teaches = not unlearned[i]
            elif measure == REPEATS and teaches:
                # The first few to find an exploit must not show what is ordinary.
                distribution.learn(known, min(value, distribution.ceiling(known)), now)

        if not partitions[partition_of[i] % PARTITIONS]:
            partitions[partition_of[i] % PARTITIONS] = True
            held += 1
        if not (arrives and hour):
            continue
        for row in (STREAM, item, flow if flow != item else NOWHERE):
            if row == NOWHERE:
                continue
            beat, state = rhythms[row], watches[row, CROWD]
            if beat.hour != int(now / HOUR):
                rhythm.turn(beat, int(now / HOUR))
            elif beat.visitor == player and row != item:
                continue  # A basket of many items is one visit to their flow.
            beat.visitor = player
            if not unlearned[i]:
                rhythm.count(beat, hour, 1 / held)
            if hour < beat.hour or muted[i]:
                continue
            beat.visitors += 1
            if row != STREAM and (state.open or 3 * beat.visitors > FEWEST_IN_A_CROWD):
                note = notes[noted]
                if _crowd(beat, rhythms[STREAM], held, state, now, note):
                    note.event, note.series = i, series[i, int(row != flow)]
                    noted += 1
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
