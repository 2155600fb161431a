"""How far each partition has been read and published, and whether the topic still agrees."""

import json
import logging
import time
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.decoding import Records
from stream_gmm.events.batch import EventBatch
from stream_gmm.snapshots import Header

from ..kafka.client import BrokerError, Offsets
from ..kafka.reading import last_of_each
from ..kafka.topics import Bounds

log = logging.getLogger(__name__)

_MARKED = ("topic_id", "last", "checksum", "counted", "followed")
_STALE_LEADER_SECONDS = 20
"""A broker that was paused may answer as a partition's leader for a while after it has been
replaced, with the end that it last knew."""


@dataclass
class PartitionOffsets:
    offset: int = 0
    """The first record that the state does not reflect."""
    published: int = 0
    """Records before this one are read only to rebuild the state: their alerts are out."""
    topic_id: str = ""
    last: int = -1
    """The offset of the last record read."""
    checksum: int = 0
    """The last record's checksum. It shows a topic made anew, even one that has grown since."""
    counted: int = 0
    """No record from here on became an event, so none would count twice if it were read again."""
    followed: dict[str, Offsets] = field(default_factory=dict)
    """How far this partition's players reflect each side topic."""

    @classmethod
    def saved(cls, header: Header, partition: int) -> Self:
        offset, mark = header.offsets[partition], header.marks[partition]
        if not mark.startswith("{"):  # As 0.1.0 wrote it.
            topic_id, last, checksum = mark.split(":")
            return cls(offset, 0, topic_id, int(last), int(checksum), offset)
        saved = cls(offset, **{key: v for key, v in json.loads(mark).items() if key in _MARKED})
        saved.followed = {
            topic: {int(each): at for each, at in offsets.items()}
            for topic, offsets in saved.followed.items()
        }
        return saved

    @property
    def mark(self) -> str:
        return json.dumps({key: getattr(self, key) for key in _MARKED})

    def is_of(self, topic_id: str) -> bool | None:
        """None if the brokers are too old to give topics an id, or nothing has been read."""
        return self.topic_id == topic_id if self.topic_id and topic_id else None

    def passes(self, end: int) -> bool:
        return max(self.offset, self.published) > end

    def reconcile(self, topic_id: str, oldest: int, end: int, altered: bool) -> str | None:
        """Move to where reading can go on. Say why, if that leaves a gap in the history.

        >>> offsets = PartitionOffsets(offset=40, published=50)
        >>> offsets.reconcile("", oldest=70, end=90, altered=False), offsets.offset
        ('offsets 40 to 69 have expired', 70)
        """
        same_topic = self.is_of(topic_id)
        is_new_group = not self.topic_id and not self.offset and not self.published
        self.topic_id = topic_id
        rewritten = altered or self.passes(end)
        if same_topic and rewritten:
            self.published = 0
            self.go_back_to(max(oldest, min(self.offset, end)))
            return f"the brokers lost the newest records; going on from offset {self.offset}"
        if same_topic is False or rewritten:
            self.published = 0
            self.go_back_to(oldest)
            return "the topic was made anew; reading it from its start"
        start, self.offset = self.offset, max(self.offset, oldest)
        if start < oldest and not is_new_group:
            return f"offsets {start} to {oldest - 1} have expired"
        return None

    def go_back_to(self, offset: int) -> None:
        self.offset, self.last, self.counted = offset, -1, min(self.counted, offset)


class OffsetTracker:
    """A partition is neither read nor committed until its leader has confirmed its offsets."""

    def __init__(self, partitions: Mapping[int, PartitionOffsets]) -> None:
        self._partitions = dict(partitions)
        self._confirmed: set[int] = set()
        self._short_since: dict[int, float] = {}

    @classmethod
    def resumed(
        cls,
        partitions: Collection[int],
        sources: Mapping[int, Header],
        committed: Offsets,
        reset: Collection[int] = (),
    ) -> Self:
        """An operator has set the commits of the partitions in `reset`."""
        found = {
            p: PartitionOffsets.saved(sources[p], p) if p in sources else PartitionOffsets()
            for p in partitions
        }
        for partition, offset in committed.items():
            each = found[partition]
            each.published = offset
            if partition in reset and (start := max(offset, each.counted)) < each.offset:
                each.go_back_to(start)
        return cls(found)

    @property
    def offsets(self) -> Offsets:
        return {partition: each.offset for partition, each in self._partitions.items()}

    @property
    def marks(self) -> dict[int, str]:
        return {partition: each.mark for partition, each in self._partitions.items()}

    def committable(self, unjudged: Offsets) -> Offsets:
        return {
            partition: max(each.published, min(each.offset, unjudged.get(partition, each.offset)))
            for partition, each in self._partitions.items()
            if partition in self._confirmed
        }

    def unpublished(self, partitions: Ints, offsets: Ints) -> Bools:
        published = np.zeros(max(self._partitions) + 1, np.int64)
        published[list(self._partitions)] = [each.published for each in self._partitions.values()]
        return offsets >= published[partitions]

    def advance(self, records: Records, events: EventBatch) -> None:
        for partition, index in last_of_each(records.partition).items():
            each = self._partitions[partition]
            each.last, each.checksum = int(records.offset[index]), _checksum(records, index)
            each.offset = each.last + 1
        for partition, index in last_of_each(events.partition).items():
            self._partitions[partition].counted = int(events.offset[index]) + 1

    def skip_to(self, positions: Offsets) -> None:
        for partition, position in positions.items():
            each = self._partitions[partition]
            each.offset = max(each.offset, position)

    def followed(self, topic: str) -> Offsets:
        """Where to read a side topic from: the earliest place that any partition has saved."""
        saved = [each.followed.get(topic, {}) for each in self._partitions.values()]
        return {p: min(each.get(p, 0) for each in saved) for p in saved[0]}

    def follow(self, topic: str, offsets: Offsets) -> None:
        for each in self._partitions.values():
            each.followed[topic] = offsets

    def last_read(self, topic_id: str, bounds: Mapping[int, Bounds]) -> Offsets:
        """The offset of each partition's last record read, if the topic should still hold it."""
        return {
            partition: each.last
            for partition, (oldest, stable, _) in bounds.items()
            if oldest <= (each := self._partitions[partition]).last < stable
            and each.is_of(topic_id) is not False
        }

    def reconcile(
        self, topic_id: str, bounds: Mapping[int, Bounds], last_read: Iterable[Records]
    ) -> int:
        """Check these partitions against what the topic holds now. Give the number of gaps."""
        self._doubt_short_partitions(topic_id, bounds)
        altered = {
            partition
            for records in last_read
            for index, partition in enumerate(records.partition.tolist())
            if _checksum(records, index) != self._partitions[partition].checksum
        }
        causes = {
            p: cause
            for p, (oldest, _, end) in bounds.items()
            if (cause := self._partitions[p].reconcile(topic_id, oldest, end, p in altered))
        }
        self._confirmed |= bounds.keys()
        if causes:
            log.error("there is a gap in the history", extra={"partitions": causes})
        return len(causes)

    def _doubt_short_partitions(self, topic_id: str, bounds: Mapping[int, Bounds]) -> None:
        """Believe that a partition ends before what was read only once that answer has lasted."""
        now = time.monotonic()
        self._short_since = {
            p: self._short_since.get(p, now)
            for p, (_, _, end) in bounds.items()
            if self._partitions[p].is_of(topic_id) and self._partitions[p].passes(end)
        }
        for partition, since in self._short_since.items():
            if now - since < _STALE_LEADER_SECONDS:
                raise BrokerError(f"partition {partition} seems to have lost records")


def _checksum(records: Records, index: int) -> int:
    return zlib.crc32(b"%d" % records.timestamps[index] + (records.values[index] or b""))
