"""Recognises the events of a topic that imported history has already counted.

An export's events need have no ids, so its newest ones are known by a fingerprint of their player,
time and amount. An older event is in the history if it lies between its player's first and last.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, Rows, State
from ..columns.compiled import compiled
from ..columns.index import NOWHERE, KeyIndex
from ..columns.keys import mixed
from .batch import EventBatch
from .durations import DAY, MINUTE

UNPLACED = -1
"""The partition of a player who is known from imported history, and not yet from the topic."""

SPAN = np.dtype([("player", np.uint64), ("first", np.float64), ("last", np.float64)])
_PRINT = np.dtype([("key", np.uint64), ("count", np.int32)])
_PASSED = 1_000_000
"""After so many later events in a row, the topic has left the history behind."""


class Fingerprints:
    """Of at least the last `size` events of a replay."""

    def __init__(self, size: int) -> None:
        self._size, self._count, self._is_whole = size, 0, True
        self._batches: deque[tuple[Keys, Floats, Floats]] = deque()

    def add(self, events: EventBatch) -> None:
        self._batches.append((events.player.keys, events.time, events.amount))
        self._count += len(events)
        while self._count - len(self._batches[0][0]) >= self._size:
            self._count, self._is_whole = self._count - len(self._batches.popleft()[0]), False

    def state(self) -> State:
        if not self._count:
            return {}
        players, times, amounts = map(np.concatenate, zip(*self._batches, strict=True))
        # An export often has coarser times than the topic.
        grain = next((each for each in (DAY, MINUTE) if not (times % each).any()), 1)
        keys, counts = np.unique(_prints(players, times, amounts, grain), return_counts=True)
        prints = np.zeros(len(keys), _PRINT)
        prints["key"], prints["count"] = keys, counts
        since = -np.inf if self._is_whole else float(np.quantile(times, 0.1))
        return {"prints": prints, "since": since, "grain": grain}


class Overlap:
    def __init__(self) -> None:
        self._hold(np.zeros(0, SPAN), np.zeros(0, _PRINT))
        self._since, self._grain, self._passed = np.inf, 1, 0
        self._offsets: Mapping[int, int] = {}
        self._read_until = -np.inf

    def skip(self, offsets: Mapping[int, int], until: float) -> None:
        """Take the Kafka records below these offsets, if written by then, as already counted."""
        self._offsets, self._read_until = offsets, until

    def _hold(self, spans: Rows, prints: Rows) -> None:
        self._spans, self._prints = spans.copy(), prints.copy()
        self._players, self._keys = KeyIndex(len(spans)), KeyIndex(len(prints))
        self._players.add(spans["player"].copy())
        self._keys.add(prints["key"].copy())
        self._end = spans["last"].max(initial=-np.inf)

    def mark(self, events: EventBatch, counted: Bools) -> None:
        """Set `counted` for the events that are in the history."""
        for partition, offset in self._offsets.items():
            earlier = (events.offset < offset) & (events.record_time <= self._read_until)
            counted |= earlier & (events.partition == partition)
        if not len(self._spans):
            return
        times = events.time // self._grain * self._grain
        rows = self._players.find(events.player.keys)
        spans, printed = self._spans[rows], times > self._since
        found = (
            (rows != NOWHERE) & (spans["first"] < times + self._grain) & (times <= spans["last"])
        )
        if not len(self._prints):
            # An event at the very end may be a new one. If it has an id, that settles it.
            found &= np.where(
                events.event_id.keys, events.time < spans["last"], events.time <= spans["last"]
            )
        keys = _prints(events.player.keys, events.time, events.amount, self._grain)
        found[printed] = _use_up(self._prints, self._keys.find(keys[printed]))
        counted |= found
        self._passed = 0 if found.any() else self._passed + int((times > self._end).sum())
        if self._passed >= _PASSED:
            self._hold(self._spans[:0], self._prints[:0])

    def forget(self, keys: Keys) -> None:
        self._hold(self._spans[~np.isin(self._spans["player"], keys)], self._prints)

    def state(self) -> State:
        arrays = {"spans": self._spans.copy(), "prints": self._prints.copy()}
        return arrays | {"since": self._since, "grain": self._grain, "passed": self._passed}

    def absorb(self, state: State) -> None:
        """All workers have the same history, and each has used up some of its fingerprints."""
        if not len(self._spans):
            self._hold(state["spans"], state["prints"])
            self._since, self._grain, self._passed = state["since"], state["grain"], state["passed"]
        elif len(state["prints"]) == len(self._prints):
            self._prints["count"] = np.minimum(self._prints["count"], state["prints"]["count"])


def _prints(players: Keys, times: Floats, amounts: Floats, grain: int) -> Keys:
    """Snapshots hold these. Amounts count to the cent, since an export may have rounded them."""
    cents = np.nan_to_num(np.rint(np.abs(amounts).clip(max=1e300) * 100))
    return mixed(mixed(players, (times // grain).view(np.uint64)), cents.view(np.uint64))


@compiled
def _use_up(prints: Rows, rows: Ints) -> Bools:
    """Two equal events in the history stand for two on the topic, and no more."""
    found = np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        if row != NOWHERE and prints[row].count > 0:
            prints[row].count -= 1
            found[i] = True
    return found
