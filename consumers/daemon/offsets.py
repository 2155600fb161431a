"""How far each partition has been read and published, and whether the topic still agrees."""

import logging
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.decoding import Records
from stream_gmm.snapshots import Header

from ..kafka.client import NEWEST, OLDEST, Admin, BrokerError, Offsets, Reader
from ..kafka.reading import last_of_each, read_span

log = logging.getLogger(__name__)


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
    """That record's, by which a topic made anew is known even after it has grown."""

    @classmethod
    def saved(cls, header: Header, partition: int) -> Self:
        topic_id, last, checksum = header.marks[partition].split(":")
        return cls(header.offsets[partition], 0, topic_id, int(last), int(checksum))

    @property
    def mark(self) -> str:
        return f"{self.topic_id}:{self.last}:{self.checksum}"

    def reconcile(self, topic_id: str, oldest: int, end: int, altered: bool) -> str | None:
        """Move to where reading can go on. Say why, if that leaves a gap in the history.

        >>> bookmark = Bookmark(offset=40, published=50)
        >>> bookmark.reconcile("", oldest=70, end=90, altered=False), bookmark.offset
        ('offsets 40 to 69 have expired', 70)
        """
        known, self.topic_id = self.topic_id, topic_id
        same_topic = known == topic_id if known and topic_id else None
        rewritten = altered or max(self.offset, self.published) > end
        if same_topic and rewritten:
            self.offset, self.published, self.last = max(oldest, min(self.offset, end)), 0, -1
            return f"the brokers lost the newest records; going on from offset {self.offset}"
        if same_topic is False or rewritten:
            self.offset, self.published, self.last = oldest, 0, -1
            return "the topic was made anew; reading it from its start"
        start, self.offset = self.offset, max(self.offset, oldest)
        is_new_group = not known and not start and not self.published
        if start < oldest and not is_new_group:
            return f"offsets {start} to {oldest - 1} have expired"
        return None


class OffsetTracker(dict[int, PartitionOffsets]):
    """By partition."""

    @classmethod
    def resumed(
        cls, partitions: Collection[int], sources: dict[int, Header], committed: Offsets
    ) -> Self:
        found = {
            p: PartitionOffsets.saved(sources[p], p) if p in sources else PartitionOffsets()
            for p in partitions
        }
        for partition, offset in committed.items():
            found[partition].published = offset
        return cls(found)

    @property
    def offsets(self) -> Offsets:
        return {partition: each.offset for partition, each in self.items()}

    def committable(self, unjudged: Offsets) -> Offsets:
        return {
            partition: max(each.published, min(each.offset, unjudged.get(partition, each.offset)))
            for partition, each in self.items()
        }

    def unpublished(self, partitions: Ints, offsets: Ints) -> Bools:
        published = np.zeros(max(self) + 1, np.int64)
        published[list(self)] = [each.published for each in self.values()]
        return offsets >= published[partitions]

    def advance(self, records: Records) -> None:
        for partition, index in last_of_each(records).items():
            bookmark = self[partition]
            bookmark.last, bookmark.checksum = int(records.offset[index]), _checksum(records, index)
            bookmark.offset = bookmark.last + 1

    def skip_to(self, positions: Offsets) -> None:
        for partition, position in positions.items():
            self[partition].offset = max(self[partition].offset, position)

    def reconcile(self, name: str, admin: Admin, reader: Reader) -> int:
        """Check each against the topic as it is now. Give the number of gaps."""
        topic = admin.describe(name)
        if topic is None:
            raise BrokerError(f"the topic {name!r} has been deleted")
        oldest, ends = (admin.offsets(name, self.keys(), at) for at in (OLDEST, NEWEST))
        lasts = {p: each.last for p, each in self.items() if oldest[p] <= each.last < ends[p]}
        altered = set()
        for records in read_span(reader, lasts, {p: last + 1 for p, last in lasts.items()}):
            for index, partition in enumerate(records.partition.tolist()):
                if _checksum(records, index) != self[partition].checksum:
                    altered.add(partition)
        causes = {
            p: cause
            for p, each in self.items()
            if (cause := each.reconcile(topic.id, oldest[p], ends[p], p in altered))
        }
        if causes:
            log.error("there is a gap in the history", extra={"partitions": causes})
        return len(causes)


def _checksum(records: Records, index: int) -> int:
    return zlib.crc32(b"%d" % records.timestamps[index] + (records.values[index] or b""))
