"""Works out whether each player's events keep to one partition, as several workers need."""

import time
from collections.abc import Sequence
from itertools import islice

from stream_gmm.decoding import Records
from stream_gmm.events.batch import EventBatch

_SAMPLE = 256
_PLAYERS = 50_000
_WINDOW = 4000
_TOO_MANY, _FEW_ENOUGH = 0.01, 0.002
_PRODUCERS_NOTICE_SECONDS = 600
"""Twice the time in which Kafka's producers notice added partitions, by default."""


class PartitioningCheck:
    """The key need not be the player's id, so long as a player always has the same one.

    An event is misplaced if it has no key, or another key or partition than its player's last.
    Keys show that even to a worker which sees one partition.
    """

    def __init__(self, partitions: int | None) -> None:
        self.partitions = partitions
        """How many the topic had when last seen."""
        self._last_seen: dict[int, tuple[int, int]] = {}
        """For recent players, the partition and the key's hash of their last event."""
        self._checked = self._misplaced = 0.0
        self._sampled_share = 1.0
        self._moving_until = 0.0

    @property
    def by_player(self) -> bool | None:
        """Whether players keep to one partition. None while the evidence is too little to tell."""
        if self._misplaced > _TOO_MANY * self._checked or time.monotonic() < self._moving_until:
            return False
        if self._checked >= _WINDOW / 2 and self._misplaced <= _FEW_ENOUGH * self._checked:
            return True
        return None

    def count_partitions(self, partitions: int) -> None:
        """Added partitions move most players to another, each at their next event."""
        if self.partitions not in (None, partitions):
            self._moving_until = time.monotonic() + _PRODUCERS_NOTICE_SECONDS
        self.partitions = partitions

    def count_partition_changes(self, partition_changes: int) -> None:
        """Add the moves that the engine saw. It remembers players for far longer than we do."""
        self._misplaced += partition_changes * self._sampled_share

    def observe(self, records: Records, events: EventBatch) -> None:
        """Check the first events of a batch."""
        head = slice(_SAMPLE)
        self._sampled_share = min(1, _SAMPLE / len(records))
        places = zip(records.partition[head].tolist(), records.offset[head].tolist(), strict=True)
        keys = dict(zip(places, records.keys, strict=False))
        columns = (events.player.keys, events.partition, events.offset)
        for player, partition, offset in zip(*(c[head].tolist() for c in columns), strict=True):
            if player and (partition, offset) in keys:
                key = keys[partition, offset]
                place, before = (partition, hash(key)), self._last_seen.pop(player, None)
                self._last_seen[player] = place
                if before or not key:
                    self._checked += 1
                    self._misplaced += not key or before != place
        if self._checked > _WINDOW:
            self._checked, self._misplaced = self._checked / 2, self._misplaced / 2
        if len(self._last_seen) > _PLAYERS:
            self._last_seen = dict(islice(self._last_seen.items(), _PLAYERS // 2, None))

    def sample(self) -> list[tuple[int, int]]:
        """The latest players and their partitions, for other workers to `compare`."""
        latest = islice(reversed(self._last_seen.items()), _SAMPLE)
        return [(player, partition) for player, (partition, _) in latest]

    def compare(self, sample: Sequence[Sequence[int]]) -> None:
        """Look for another worker's players here: producers may disagree on a key's partition."""
        shared = sum(self._last_seen.get(player, (at,))[0] != at for player, at in sample)
        if shared > _TOO_MANY * len(sample):
            self._checked = self._misplaced = shared

    def accept(self, by_player: bool) -> None:
        """Start afresh from another worker's finding."""
        if by_player:
            self._moving_until = 0
        self._last_seen.clear()
        self._checked = self._misplaced = 0
