"""Keeps erased players out when their old events are read again."""

from collections.abc import Mapping

import numpy as np

from ..columns.arrays import Bools, Floats, Keys, State
from ..columns.index import KeyIndex
from ..columns.texts import Texts
from .batch import EventBatch


class Erasures:
    """When each player was erased, by the hash of their id. Later events begin a new history."""

    def __init__(self) -> None:
        self._index, self._times = KeyIndex(0), np.array([-np.inf])  # The last is for all others.

    @property
    def latest(self) -> float:
        return max(float(self._times.max()), 0)

    def add(self, erasures: Mapping[int, float]) -> Keys:
        """Give the players whose erasure is news."""
        known = self.as_mapping()
        news = {key: time for key, time in erasures.items() if time > known.get(key, -np.inf)}
        if news:
            known |= news
            self._index, self._times = KeyIndex(len(known)), np.array([*known.values(), -np.inf])
            self._index.add(np.array(list(known), np.uint64))
        return np.array(list(news), np.uint64)

    def later_than(self, others: Mapping[int, float]) -> Keys:
        """The players whose erasure the others have not heard of."""
        known = self.as_mapping().items()
        return np.array([key for key, time in known if time > others.get(key, -np.inf)], np.uint64)

    def cover(self, players: Keys, times: Floats) -> Bools:
        """Whether each player was erased after that time. An unknown time counts as before."""
        erased = self._times[self._index.find(players)]
        return np.asarray((erased > -np.inf) & ~(times > erased))

    def apply(self, events: EventBatch) -> EventBatch:
        """Leave out erased players' old events, and their names in those of their partners."""
        if not len(self._index):
            return events
        times = np.where(np.isnan(events.record_time), events.time, events.record_time)
        if len(named := np.flatnonzero(self.cover(events.counterparty.keys, times))):
            partners = events.counterparty.put(named, Texts.absent(len(named)))
            events = events.with_columns(counterparty=partners)
        erased = self.cover(events.player.keys, times)
        return events.take(~erased) if erased.any() else events

    def as_mapping(self) -> dict[int, float]:
        return erasures_in(self.state())

    def state(self) -> State:
        return {"keys": self._index.keys.copy(), "times": self._times[:-1].copy()}


def erasures_in(state: State) -> dict[int, float]:
    return dict(zip(state["keys"].tolist(), state["times"].tolist(), strict=True))
