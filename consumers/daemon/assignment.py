"""A worker's state for one set of partitions, from one rebalance to the next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from stream_gmm.columns.arrays import State
from stream_gmm.decoding import Records
from stream_gmm.detection.verdicts import Verdicts
from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.outcome import Outcome, Sink
from stream_gmm.snapshots import Lineage, Snapshot

from ..kafka.client import Offsets
from ..loop import pump
from .offsets import OffsetTracker
from .side_topics import Subscription


class Assignment:
    """An engine, where its state came from, and the records that it reflects.

    The worker owns it, and lends it to others for the length of a call.
    """

    def __init__(
        self,
        topic_id: str,
        partitions: list[int],
        engine: Engine,
        lineage: Lineage,
        tracker: OffsetTracker,
    ) -> None:
        self.topic_id, self.partitions = topic_id, partitions
        self.engine, self.tracker, self._lineage = engine, tracker, lineage
        self.events = 0
        """How many events it has read."""
        self._followed: set[Subscription] = set()

    @property
    def offsets(self) -> Offsets:
        """The next record of each of its partitions."""
        offsets = self.tracker.offsets
        return {partition: offsets[partition] for partition in self.partitions}

    @property
    def revision(self) -> int:
        """How many reverts its model reflects."""
        return self._lineage.revision

    def judge(
        self, records: Records, decoded: Decoded, sinks: Sequence[Sink], *, again: bool
    ) -> None:
        """The sinks get only what no worker has published. `again` is for records read before."""

        def publish(outcome: Outcome) -> None:
            # The warm-up may let go of events from either side of the published offsets.
            outcome = replace(outcome, verdicts=list(map(self._unpublished, outcome.verdicts)))
            if again:
                nothing = Decoded(decoded.events.take(slice(0)))
                outcome = replace(outcome, decoded=nothing, duplicates=0, incidents=())
            for sink in sinks:
                sink(outcome)

        pump([decoded], self.engine, [publish])
        self.tracker.advance(records, decoded.events)
        self.events += len(decoded.events)

    def follow(self, subscription: Subscription) -> Iterator[Records]:
        """A side topic's records that the engine has not been given. Apply each batch at once.

        Snapshots keep the place. The first call reads all from there, or from the topic's start.
        Partitions that were saved at different places get the records between them again.
        """
        name, is_first = subscription.topic.name, subscription not in self._followed
        if is_first:
            self._followed.add(subscription)
            subscription.seek(self.tracker.followed(name))
        for records in subscription.read(to_end=is_first):
            yield records
            self.tracker.follow(name, subscription.offsets)

    def adopt(self, model: State, revision: int) -> None:
        self.engine.adopt(model)
        self._lineage.revision = revision

    def honour(self, revert: State | None) -> None:
        self._lineage.honour(revert, self.engine)

    def committable(self) -> Offsets:
        return self.tracker.committable(self.engine.unjudged_offsets())

    def snapshot(self, keyed_for: int | None) -> Snapshot:
        tracker = self.tracker
        return self._lineage.capture(self.engine, tracker.offsets, tracker.marks, keyed_for)

    def _unpublished(self, verdicts: Verdicts) -> Verdicts:
        new = self.tracker.unpublished(verdicts.events.partition, verdicts.events.offset)
        return verdicts if new.all() else verdicts.take(new)


Task: TypeAlias = Callable[[Assignment], None]
"""Work that is done before an assignment's first record, and then twice a second."""
