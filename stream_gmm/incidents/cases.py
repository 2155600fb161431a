"""The open incidents: what leads to each, when it closes, and when a change is published."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec
import numpy as np

from ..columns.arrays import State
from ..columns.keys import mix
from ..events.durations import DAY, MINUTE
from .case import Case
from .entry import Entry
from .incident import Incident, Kind

_MOST_OPEN = 20_000
_MOST_KEYS = 500_000
_MOST_REPORTED = 1000
_UNKNOWN = 0, 0.0
_GROWTH, _STALE = 1.25, MINUTE
"""An open incident is published again when it has grown so much, or changed so long ago."""


def key_of(first: int, second: int) -> int:
    return int(mix(np.uint64(first), np.uint64(second)))


class Cases:
    def __init__(self) -> None:
        self.now = 0.0
        """The stream's time."""
        self.opened: Counter[Kind] = Counter()
        self.became_major: Counter[Kind] = Counter()
        self._open: dict[int, Case] = {}
        self._keys: dict[int, tuple[int, float]] = {}
        """For a player, a shared value or a movement: its incident, and when it was last seen."""
        self._keys_of: dict[int, list[int]] = {}
        self._deadlines: list[tuple[float, int]] = []
        self._changed: dict[int, Case] = {}
        self._ended: list[Case] = []
        self._published: dict[int, tuple[int, float]] = {}

    def __iter__(self) -> Iterator[Case]:
        return iter(list(self._open.values()))

    def of_the_economy(self) -> list[Case]:
        return [case for case in self._open.values() if case.kind == "economy"]

    def find(self, key: int) -> tuple[Case | None, float]:
        """The open incident that a key leads to, and the time of the key's last event in it."""
        case_id, time = self._keys.get(key, _UNKNOWN)
        return self._open.get(case_id), time

    def known(self, keys: list[int]) -> set[int]:
        """Those of the keys that lead to an incident."""
        return self._keys.keys() & keys

    def knows_any(self, keys: Iterable[int]) -> bool:
        return not self._keys.keys().isdisjoint(keys)

    def start(self, case_id: int, kind: Kind, first: Entry | Case) -> Case:
        """The incident with this id. A new one opens at the first event."""
        if case_id not in self._open:
            if len(self._open) >= _MOST_OPEN:
                self._close_next(math.inf)
            case = Case(id=case_id, kind=kind, partition=first.partition, offset=first.offset)
            self._admit(case)
            self.opened[kind] += 1
        return self._open[case_id]

    def bind(self, key: int, case: Case, time: float = math.nan) -> None:
        """From now on, the key leads to this incident."""
        known = self._keys.get(key)
        if known or len(self._keys) < _MOST_KEYS:
            if not known or known[0] != case.id:
                self._keys_of[case.id].append(key)
            self._keys[key] = case.id, time

    def touch(self, case: Case, time: float = math.nan) -> None:
        """Note that it has a new event. The stream's time may lag a little behind the event's."""
        now = self.now
        deadline = (min(time, now + DAY) if time > now else now) + case.patience
        if deadline > case.deadline:
            case.deadline = deadline
        case.revision += 1
        self._changed[case.id] = case
        if not case.is_major and case.deserves_major:
            case.is_major = True
            self.became_major[case.kind] += 1
            self._published.pop(case.id, None)

    def ring_counts(self) -> list[list[int]]:
        """For the other workers, the id of each ring that has evidence, and its counts of that."""
        rings = (it for it in self._open.values() if it.kind == "ring" and any(it.evidence.counts))
        strongest = heapq.nlargest(_MOST_REPORTED, rings, lambda it: it.evidence.counts)
        return [[ring.id, *ring.evidence.counts] for ring in strongest]

    def hear_of_rings(self, counts: Iterable[list[int]]) -> None:
        """A ring is major when all workers' parts of it would be together."""
        totals: dict[int, tuple[int, int]] = {}
        for ring_id, sharers, suspects in counts:
            before = totals.get(ring_id, (0, 0))
            totals[ring_id] = before[0] + sharers, before[1] + suspects
        for ring_id, total in totals.items():
            if (ring := self._open.get(ring_id)) and not ring.is_major:
                ring.evidence.elsewhere = total
                if ring.deserves_major:
                    self.touch(ring)

    def merge(self, case: Case, into: Case, with_money: bool = True) -> None:
        for key in self._keys_of[case.id]:
            if (known := self._keys.get(key)) and known[0] == case.id:
                self.bind(key, into, known[1])
        into.absorb(case, with_money)
        self.touch(into)
        self.close(case)

    def advance(self, now: float) -> None:
        if now < self.now - DAY:
            # Time is back from a wrong date, until which these would otherwise stay open.
            for case in self:
                self.close(case)
        self.now = now
        while self._deadlines and self._deadlines[0][0] < now and self._close_next(now):
            pass

    def close(self, case: Case) -> None:
        self.discard(case)
        case.open = False
        case.revision += 1
        self._ended.append(case)

    def discard(self, case: Case) -> None:
        """Drop it with no last message."""
        del self._open[case.id]
        self._changed.pop(case.id, None)
        self._published.pop(case.id, None)
        for key in self._keys_of.pop(case.id):
            if self._keys.get(key, (0,))[0] == case.id:
                del self._keys[key]

    def changes(self, everything: bool) -> list[Incident]:
        due, self._ended = self._ended, []
        for case in list((self._open if everything else self._changed).values()):
            revision, time = self._published.get(case.id, (0, 0.0))
            if everything or case.revision >= _GROWTH * revision or self.now >= time + _STALE:
                self._published[case.id] = case.revision, self.now
                self._changed.pop(case.id, None)
                due.append(case)
        return [case.published() for case in due]

    def drop_unread(self) -> None:
        """Bound the closed incidents that wait for a caller who never asks for changes."""
        del self._ended[:-_MOST_OPEN]

    def forget(self, players: set[int]) -> None:
        for case in [*self._open.values(), *self._ended]:
            for player in players & {*case.players, *case.shared, *case.traders}:
                self._keys.pop(player, None)
                case.forget(player)
                if case.kind == "player" and case.open:
                    self.discard(case)
                elif case.kind == "player":
                    self._ended.remove(case)

    def state(self) -> State:
        keys = np.array(list(self._keys), np.uint64)
        return {
            "now": self.now,
            "open": msgspec.to_builtins(list(self._open.values()), str_keys=True),
            "keys": keys,
            "incidents": np.array([case_id for case_id, _ in self._keys.values()], np.uint64),
            "times": np.array([time for _, time in self._keys.values()]),
        }

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        self.now = max(self.now, state["now"])
        for case in msgspec.convert(state["open"], list[Case], str_keys=True):
            if partitions is not None and case.partition not in partitions:
                continue
            if case.id in self._open:
                # Another worker's part of the same incident ends here, and this one's goes on.
                case.open, case.revision = False, case.revision + 1
                self._ended.append(case)
            else:
                self._admit(case)
        columns = (state[name].tolist() for name in ("keys", "incidents", "times"))
        for key, case_id, time in zip(*columns, strict=True):
            if case_id in self._open:
                self.bind(key, self._open[case_id], time)

    def _admit(self, case: Case) -> None:
        self._open[case.id], self._keys_of[case.id] = case, []
        heapq.heappush(self._deadlines, (max(case.deadline, self.now), case.id))

    def _close_next(self, now: float) -> bool:
        """Close the incident that is due first, if that is before `now`."""
        while self._deadlines and self._deadlines[0][0] < now:
            deadline, case_id = heapq.heappop(self._deadlines)
            if not (case := self._open.get(case_id)):
                continue
            if case.deadline <= deadline:
                self.close(case)
                return True
            heapq.heappush(self._deadlines, (case.deadline, case_id))
        return False
