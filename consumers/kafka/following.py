"""Follows all partitions of a topic, outside any group."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from stream_gmm.decoding import Records

from .client import BATCH_BYTES, METADATA_SECONDS, Admin, BrokerError, Offsets, OutOfRange, Reader
from .reading import NO_RECORDS, Stall
from .topics import bounds_of, existing


class Follower:
    """It rides out added partitions, expired records and a topic that is made anew.

    Its calls may raise `BrokerError`. Call again later, and nothing is lost.
    """

    def __init__(self, admin: Admin, reader: Reader, topic: str, start: Offsets | None) -> None:
        self._admin, self._reader, self._topic = admin, reader, topic
        self._id: str | None = None
        self.seek(start)

    def seek(self, start: Offsets | None) -> None:
        """A partition that `start` lacks is read from its oldest record. None is from now on."""
        self.offsets = dict(start or {})
        """The next record of each partition. Save it, to give as `start` later."""
        self._from_now = start is None
        self._reading: set[int] = set()
        self._next_look = 0.0

    def poll(self, seconds: float = 0, budget: int = BATCH_BYTES) -> Records:
        """Whatever has arrived. Each partition is in order."""
        with self._reseeking():
            if time.monotonic() >= self._next_look:
                self._look()
            records = self._reader.poll(seconds, budget)
            self.offsets |= self._reader.positions()
            return records
        return NO_RECORDS

    def catch_up(self) -> Iterator[Records]:
        """All that the topic holds at this moment."""
        ends: Offsets = {}
        with self._reseeking():
            ends = self._look()
        stall = Stall(self._topic)
        while any(self.offsets.get(partition, end) < end for partition, end in ends.items()):
            if len(records := self.poll(0.2)):
                yield records
            stall.check(len(records) > 0)

    def _look(self) -> Offsets:
        """Bring the reader in line with the topic, and give the ends of its partitions."""
        topic = existing(self._admin, self._topic)
        if self._id not in (None, topic.id):
            self.seek({})
        self._id = topic.id
        bounds = bounds_of(self._admin, topic, topic.partitions)
        if not bounds or (self._from_now and len(bounds) < len(topic.partitions)):
            raise BrokerError(f"the topic {self._topic!r} has partitions with no leader")
        if bounds.keys() - self._reading:
            for partition, (oldest, stable, end) in bounds.items():
                offset = self.offsets.get(partition, stable if self._from_now else oldest)
                self.offsets[partition] = offset if oldest <= offset <= end else oldest
            self._reader.seek({partition: self.offsets[partition] for partition in bounds})
            self._reading, self._from_now = set(bounds), False
        self._next_look = time.monotonic() + METADATA_SECONDS
        return {partition: each.stable for partition, each in bounds.items()}

    @contextmanager
    def _reseeking(self) -> Iterator[None]:
        try:
            yield
        except BrokerError as error:
            self._reading, self._next_look = set(), 0
            if not isinstance(error, OutOfRange):
                raise
