"""A worker's hold on one set of partitions, from one rebalance to the next."""

from collections.abc import Sequence
from dataclasses import replace

from stream_gmm.detection.verdicts import Verdicts
from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.outcome import Outcome, Sink
from stream_gmm.snapshots import Lineage, Snapshot

from ..kafka.client import Offsets
from ..loop import pump
from .offsets import OffsetTracker


class Assignment:
    """An engine, where its state came from, and the records that it reflects."""

    def __init__(self, engine: Engine, lineage: Lineage, tracker: OffsetTracker) -> None:
        self.engine, self.lineage, self.tracker = engine, lineage, tracker
        self.partitions = sorted(tracker)
        self.events = 0
        """Since the model was last sent to the other workers."""
        self.in_step = False
        """Whether the reader is known to be at the bookmarks."""
        self.committed: tuple[Offsets, float] | None = None
        self.partition_changes = engine.partition_changes

    def judge(self, decoded: Decoded, sinks: Sequence[Sink], *, again: bool) -> None:
        """Let the sinks hear only what no worker has published. `again` marks a catch-up."""

        def tell(outcome: Outcome) -> None:
            # The warm-up may let go of events from either side of the published offsets.
            outcome = replace(outcome, verdicts=list(map(self._unpublished, outcome.verdicts)))
            if again:
                nothing = Decoded(decoded.events.take(slice(0)))
                outcome = replace(outcome, decoded=nothing, duplicates=0)
            for sink in sinks:
                sink(outcome)

        pump([decoded], self.engine, [tell])
        self.events += len(decoded.events)

    def snapshot(self, keyed_for: int | None) -> Snapshot:
        marks = {partition: each.mark for partition, each in self.tracker.items()}
        return self.lineage.capture(self.engine, self.tracker.offsets, marks, keyed_for)

    def _unpublished(self, verdicts: Verdicts) -> Verdicts:
        new = self.tracker.unpublished(verdicts.events.partition, verdicts.events.offset)
        return verdicts if new.all() else verdicts.take(new)
