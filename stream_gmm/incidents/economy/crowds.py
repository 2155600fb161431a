"""Holds the players that each series has in an hour against its rhythm."""

import numpy as np

from ...columns.arrays import Bools, Record, Rows
from ...columns.compiled import compiled
from ...columns.index import NOWHERE
from ...events.durations import HOUR
from ..parameters import CROWD_FACTOR, FEWEST_IN_A_CROWD, MOST_SUSPECTS
from . import evidence, rhythm
from .tables import CROWD, PARTITIONS, STREAM, Columns, Tables


@compiled
def watch_crowds(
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
        hour, present, weight = hour_of(times[i], now), hour_of(now, now), (not unlearned[i]) / held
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
    return bool(state.open) or beat.visitors > max(limit / 3, limit - MOST_SUSPECTS)


@compiled
def hour_of(time: float, now: float) -> int:
    """A late event counts in its own hour, and one from the future in the present one."""
    return int(min(time, now) / HOUR)
