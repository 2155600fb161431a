"""Drops the events that a producer sent twice."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Floats, Ints, Keys, State
from ..columns.compiled import compiled
from ..columns.index import NOWHERE, Index, KeyIndex, probe
from ..columns.keys import mix
from ..columns.packed import in_blocks
from .batch import EventBatch
from .overlap import UNPLACED
from .roles import Role


class _Generation:
    def __init__(self, size: int) -> None:
        self.index = KeyIndex(size)
        self.partitions = np.zeros(size, np.int32)


class _InheritedIds:
    """The ids in a snapshot of format 1, which were kept with the player and nothing else."""

    def __init__(self) -> None:
        self._index, self._until, self._left = KeyIndex(0), 0.0, 0

    def mark(self, events: EventBatch, duplicate: Bools) -> None:
        """A reversal from after they were saved is no retry, whatever its id."""
        if not self._left:
            return
        named = np.flatnonzero(events.event_id.keys)[: self._left]
        keys = events.event_id.keys[named] * np.uint64(3) + events.player.keys[named]
        new = (events.role[named] == Role.REVERSAL) & (events.time[named] > self._until)
        duplicate[named] |= (self._index.find(keys) != NOWHERE) & ~new
        self._left -= len(named)
        if not self._left:
            self._index = KeyIndex(0)

    def state(self) -> State:
        return {"keys": self._index.keys.copy(), "until": self._until, "events_left": self._left}

    def absorb(self, state: State) -> None:
        keys = np.concatenate([self._index.keys, state["keys"]])
        self._index = KeyIndex(len(keys))
        self._index.add(keys)
        self._until = max(self._until, state["until"])
        self._left = max(self._left, state["events_left"])


class RecentEvents:
    """Remembers at least the last `window` event ids, and at most twice as many.

    A retry repeats the whole event, so an id counts together with the player, type, currency, item
    and direction. A refund may then bear its purchase's id, and so may each line of an order.
    """

    def __init__(self, window: int) -> None:
        self._older, self._newer = _Generation(window), _Generation(window)
        self._window = window
        self._inherited = _InheritedIds()

    def duplicates(self, events: EventBatch) -> Bools:
        """Remember these events, which have their roles, and say which have come before."""
        texts = events.event_id, events.player, events.type, events.currency, events.item
        keys = np.empty(len(events), np.uint64)
        _identify(tuple([each.keys for each in texts]), events.role, events.amount, keys)
        duplicate = self._remember(keys, events.partition)
        self._inherited.mark(events, duplicate)
        return duplicate

    def _remember(self, keys: Keys, partitions: Ints) -> Bools:
        duplicate, done = np.zeros(len(keys), np.bool_), 0
        while True:
            older, newer = self._older.index, self._newer.index
            indexes = older.with_room_for(0), newer.with_room_for(len(keys))
            done = _remember(*indexes, self._newer.partitions, keys, partitions, done, duplicate)
            if done == len(keys):
                return duplicate
            self._older, self._newer = self._newer, _Generation(self._window)

    def state(self) -> State:
        both = (self._older, self._newer)
        return {
            "keys": np.concatenate([each.index.keys for each in both]),
            "partitions": np.concatenate([each.partitions[: len(each.index)] for each in both]),
            "inherited": self._inherited.state(),
        }

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take in saved ids: all, or those from these partitions."""
        self._inherited.absorb(state["inherited"])
        keys, origins = state["keys"], state["partitions"]
        if partitions is not None:
            chosen = np.isin(origins, [UNPLACED, *partitions])
            keys, origins = keys[chosen], origins[chosen]
        # Interleave by age, so that the newest of either set are the last to be forgotten.
        own = self.state()
        ages = [np.linspace(0, 1, len(each), dtype=np.float32) for each in (own["keys"], keys)]
        order = np.argsort(np.concatenate(ages), kind="stable")
        self._older, self._newer = _Generation(self._window), _Generation(self._window)
        keys, origins = np.append(own["keys"], keys), np.append(own["partitions"], origins)
        for part in in_blocks(order):
            self._remember(keys[part], origins[part].astype(np.int64))


@compiled
def _identify(texts: tuple[Keys, ...], roles: Ints, amounts: Floats, keys: Keys) -> None:
    """Fill in a key for each event that has an id, which is the first text, and 0 for the rest.

    Snapshots hold these keys. A reversal's amount counts, since a refund may come in parts.
    """
    for i, amount in enumerate(amounts):
        is_reversal = roles[i] == Role.REVERSAL
        key = np.float64(amount).view(np.uint64) if is_reversal else np.uint64(amount < 0)
        for column in texts:
            key = mix(key, column[i])
        keys[i] = key if texts[0][i] else np.uint64(0)


@compiled
def _remember(
    older: Index,
    newer: Index,
    origins: NDArray[np.int32],
    keys: Keys,
    partitions: Ints,
    start: int,
    duplicate: Bools,
) -> int:
    """Mark the keys that either index has, and add the rest to the newer, until it is full."""
    rows, places = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    probe(older, keys[start:], False, rows[start:])
    unseen, count, known = np.empty(len(keys), np.uint64), 0, newer[2][0]
    for i in range(start, len(keys)):
        duplicate[i] = keys[i] != 0
        if keys[i] and rows[i] == NOWHERE:
            unseen[count], places[count] = keys[i], i
            count += 1
    done = probe(newer, unseen[:count], True, rows)
    for j in range(done):
        if rows[j] == known:
            duplicate[places[j]], origins[known] = False, partitions[places[j]]
            known += 1
    return int(places[done]) if done < count else len(keys)
