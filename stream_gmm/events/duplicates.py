"""Drops the events that a producer sent twice."""

from collections.abc import Collection

import numpy as np

from ..columns.arrays import Bools, Ints, Keys, State
from ..columns.index import NOWHERE, KeyIndex, first_places
from .batch import EventBatch


class _Generation:
    def __init__(self, size: int) -> None:
        self.index = KeyIndex(size)
        self.partitions = np.zeros(size, np.int32)


class RecentEvents:
    """Remembers at least the last `window` event ids, and at most twice as many.

    An id counts together with its player: a retry repeats both, while ids that are unique only
    within one player's events must not hide another's.
    """

    def __init__(self, window: int) -> None:
        self._older, self._newer = _Generation(window), _Generation(window)
        self._window = window

    def drop_duplicates(self, events: EventBatch) -> EventBatch:
        named = np.flatnonzero(events.event_id.keys)
        keys = events.event_id.keys[named] * np.uint64(3) + events.player.keys[named]
        repeats = named[~self._remember(keys, events.partition[named])]
        return events.take(np.delete(np.arange(len(events)), repeats)) if len(repeats) else events

    def _remember(self, keys: Keys, partitions: Ints) -> Bools:
        """Say which keys are new."""
        new = np.zeros(len(keys), np.bool_)
        start = 0
        while True:
            unseen = start + np.flatnonzero(self._older.index.find(keys[start:]) == NOWHERE)
            known = len(self._newer.index)
            rows = self._newer.index.add(keys[unseen])
            added = unseen[first_places(rows, known)]
            new[added] = True
            self._newer.partitions[known : known + len(added)] = partitions[added]
            if len(rows) == len(unseen):
                return new
            start = unseen[len(rows)]
            self._older, self._newer = self._newer, _Generation(self._window)

    def state(self) -> State:
        both = (self._older, self._newer)
        return {
            "keys": np.concatenate([each.index.keys for each in both]),
            "partitions": np.concatenate([each.partitions[: len(each.index)] for each in both]),
        }

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take in saved ids: all, or those from these partitions."""
        keys, origins = state["keys"], state["partitions"]
        if partitions is not None:
            chosen = np.isin(origins, list(partitions))
            keys, origins = keys[chosen], origins[chosen]
        # Interleave by age, so that the newest of either set are the last to be forgotten.
        own = self.state()
        ages = np.concatenate([np.linspace(0, 1, len(each)) for each in (own["keys"], keys)])
        order = np.argsort(ages, kind="stable")
        self._older, self._newer = _Generation(self._window), _Generation(self._window)
        self._remember(
            np.concatenate([own["keys"], keys])[order],
            np.concatenate([own["partitions"], origins])[order],
        )
