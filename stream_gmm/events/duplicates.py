"""Drops the events that a producer sent twice."""

from collections.abc import Collection

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, State
from ..columns.compiled import compiled
from ..columns.index import NOWHERE, KeyIndex, first_places
from ..columns.keys import mix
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

    def mark(self, events: EventBatch, named: Ints, repeated: Bools) -> None:
        """A reversal from after they were saved is no retry, whatever its id."""
        if not self._left:
            return
        named = named[: self._left]
        keys = events.event_id.keys[named] * np.uint64(3) + events.player.keys[named]
        new = (events.role[named] == Role.REVERSAL) & (events.time[named] > self._until)
        repeated[named] |= (self._index.find(keys) != NOWHERE) & ~new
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

    def repeats(self, events: EventBatch) -> Bools:
        """Remember these events, which have their roles, and say which have come before."""
        texts = events.event_id, events.player, events.type, events.currency, events.item
        named, keys = _identities(tuple([each.keys for each in texts]), events.role, events.amount)
        repeated = np.zeros(len(events.role), np.bool_)
        repeated[named] = True
        self._remember(keys, named, events.partition, repeated)
        self._inherited.mark(events, named, repeated)
        return repeated

    def _remember(self, keys: Keys, places: Ints, partitions: Ints, repeated: Bools) -> None:
        """Each key stands for a place in `partitions`. Clear `repeated` there if the key is new."""
        while len(keys):
            newer, known = self._newer, len(self._newer.index)
            [unseen] = (self._older.index.find(keys) == NOWHERE).nonzero()
            rows = newer.index.add(keys[unseen])
            added = places[unseen[first_places(rows, known)]]
            repeated[added] = False
            newer.partitions[known : known + len(added)] = partitions[added]
            if len(rows) == len(unseen):
                return
            keys, places = keys[unseen[len(rows)] :], places[unseen[len(rows)] :]
            self._older, self._newer = newer, _Generation(self._window)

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
        ages = np.concatenate([np.linspace(0, 1, len(each)) for each in (own["keys"], keys)])
        order = np.argsort(ages, kind="stable")
        self._older, self._newer = _Generation(self._window), _Generation(self._window)
        keys, origins = np.append(own["keys"], keys), np.append(own["partitions"], origins)
        self._remember(keys[order], order, origins, np.zeros(len(keys), np.bool_))


@compiled
def _identities(texts: tuple[Keys, ...], roles: Ints, amounts: Floats) -> tuple[Ints, Keys]:
    """The places of the events that have an id, which is the first text, and a key for each.

    Snapshots hold these keys. A reversal's amount counts, since a refund may come in parts.
    """
    named, bits = np.flatnonzero(texts[0]), np.ascontiguousarray(amounts).view(np.uint64)
    keys = np.empty(len(named), np.uint64)
    for place, i in enumerate(named):
        key = bits[i] if roles[i] == Role.REVERSAL else np.uint64(amounts[i] < 0)
        for column in texts:
            key = mix(key, column[i])
        keys[place] = key
    return named, keys
