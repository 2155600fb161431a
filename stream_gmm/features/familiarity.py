"""Whether an event has a country, a platform, a device or a card that is new to its player.

A player's values are bits in a Bloom filter. It may take a new value for a known one, but never a
known one for new, so a reason that calls a value new is true.
"""

from math import log

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.batch import EventBatch
from ..events.durations import MINUTE
from ..settings.events import EventSettings
from .parameters import FLOW_MEMORY, NEW_FOR
from .players import PlayerTable
from .signals import UNFAMILIAR
from .table import copies, record

FAMILIAR = record(
    seen=np.uint32,
    usual=np.uint32,  # the last value that was not new
    new=np.uint32,
    since=np.uint32,  # the minute at which that came
)
NOVELTY = record(surprise=np.float32, usual=np.uint32)


class Familiarity:
    def __init__(self, settings: EventSettings, table: PlayerTable) -> None:
        self._table = table
        self.fields = [*settings.categorical, *settings.links] if settings.player else []
        self._rates = {field: np.zeros(2) for field in self.fields}
        """How many recent events had a new value, and how many had a value at all."""
        for field in self.fields:
            table.add_column(f"familiar:{field}", FAMILIAR)

    def score(
        self, batch: EventBatch, events: Rows, rows: Ints, signals: Floats, learn: bool
    ) -> Rows:
        """Give each event's `NOVELTY` in each field."""
        novelty = np.zeros((len(self.fields), len(rows)), NOVELTY)
        columns = *batch.categorical, *batch.links
        for place, field in enumerate(self.fields):
            if (values := columns[place]).buffer:
                known, rates = self._table[f"familiar:{field}"], self._rates[field]
                _score(events, values.keys, known, rows, rates, learn, signals, novelty[place])
        return novelty.T

    def model(self) -> State:
        return {field: rates.copy() for field, rates in self._rates.items()}

    def merge(self, model: State, share: float) -> None:
        for field in self._rates.keys() & model.keys():
            self._rates[field] = (1 - share) * self._rates[field] + share * model[field]


@compiled
def bit_of(key: np.uint64) -> np.uint32:
    return np.uint32(1 << (key & np.uint64(31)))


@compiled
def _score(
    events: Rows,
    values: Keys,
    records: Rows,
    rows: Ints,
    rates: Floats,
    learn: bool,
    signals: Floats,
    novelty: NDArray[np.void],
) -> None:
    if not learn:
        records, rows = copies(records, rows)
    for i in range(len(rows)):
        prefetch(records, rows[min(i + AHEAD, len(rows) - 1)])
        if not values[i]:
            continue
        known, value = records[rows[i]], np.uint32(values[i])
        minute = np.uint32(np.int64(events[i].time / MINUTE))
        if known.seen and not known.seen & bit_of(values[i]):
            known.new, known.since = value, minute
        is_new = value == known.new and abs(np.int64(minute) - known.since) < NEW_FOR / MINUTE - 1
        if known.seen:
            surprise = -log((rates[0] + 1) / (rates[1] + 2)) if is_new else 0.0
            novelty[i].surprise, novelty[i].usual = surprise, known.usual
            total = signals[i, UNFAMILIAR]
            signals[i, UNFAMILIAR] = total + surprise if total == total else surprise
            if learn and events[i].may_learn:
                rates[0] += is_new - rates[0] / FLOW_MEMORY
                rates[1] += 1 - rates[1] / FLOW_MEMORY
        if not is_new:
            known.usual = value
        known.seen |= bit_of(values[i])
