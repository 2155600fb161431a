"""Takes records from the input topic through an assignment's engine."""

import time
from collections.abc import Sequence
from contextlib import suppress

from stream_gmm.decoding import Decoder, Records
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings

from ..kafka.client import BrokerError, OutOfRange
from ..kafka.merging import MergingReader
from ..kafka.reading import NO_RECORDS, read_span, select
from ..kafka.topics import existing
from ..schemas import registry_for, topic_deserializer
from .assignment import Assignment
from .connections import Connections
from .health import Health, Trouble
from .lag_monitor import LagMonitor
from .model_sync import ModelSync

_POLL_SECONDS = 0.25
_REGISTRY_SECONDS = 2.0
"""After asking about schemas for so long, the worker sees to its other duties and comes back."""


class Intake:
    """It owns the reader. After any failure it goes back to the assignment's offsets."""

    def __init__(
        self,
        settings: Settings,
        kafka: Connections,
        lag_monitor: LagMonitor,
        model_sync: ModelSync,
        sinks: Sequence[Sink],
        health: Health,
    ) -> None:
        self._topic = settings.kafka.topic
        registry = registry_for(settings.schemas, _REGISTRY_SECONDS)
        self._decoder = Decoder(settings, None, topic_deserializer(settings.schemas, registry))
        if settings.schemas.registry_url:
            kafka.reader.read_schema_headers()
        self._admin, self._reader = kafka.admin, kafka.reader
        self._merged = MergingReader(kafka.reader)
        self._lag_monitor, self._model_sync = lag_monitor, model_sync
        self._sinks, self._health, self._status = sinks, health, health.status
        self._reading: set[int] = set()
        """The partitions in which the reader is known to be at the assignment's offsets."""
        self._outages = 0

    def read(self, assignment: Assignment) -> bool:
        """Judge and publish what has arrived. False if there is no use in trying again at once."""
        monitor = self._lag_monitor
        served = monitor.bounds.keys() & assignment.partitions
        if not self._reading or served - self._reading or monitor.outages != self._outages:
            self.position(assignment)
        reading, self._reading = self._reading, set()
        with suppress(OutOfRange):
            ends = {partition: each.stable for partition, each in monitor.bounds.items()}
            if reading and self._judge(assignment, self._merged.poll(_POLL_SECONDS, ends)):
                assignment.tracker.skip_to(self._merged.positions())
                self._reading = reading
        return bool(self._reading)

    def position(self, assignment: Assignment) -> None:
        """Check the offsets of the partitions that have leaders, and move the reader to them."""
        self._reading, self._outages = set(), self._lag_monitor.outages
        topic, tracker = existing(self._admin, self._topic), assignment.tracker
        bounds = self._lag_monitor.measure(topic, assignment.partitions)
        lasts = tracker.last_read(topic.id, bounds)
        after = {partition: last + 1 for partition, last in lasts.items()}
        found = list(read_span(self._reader, self._topic, lasts, after))
        if not assignment.topic_id == topic.id == existing(self._admin, self._topic).id:
            raise BrokerError(f"the topic {self._topic!r} was made anew")
        self._status.history_gaps += tracker.reconcile(topic.id, bounds, found)
        self._merged.seek({p: offset for p, offset in assignment.offsets.items() if p in bounds})
        self._reading = set(bounds)

    def stop(self) -> None:
        """Fetch no more for an assignment that has ended."""
        self._reading = set()
        self._merged.seek({})

    def release(self, assignment: Assignment) -> None:
        """Judge what the warm-up holds, if a model has come from elsewhere."""
        if assignment.engine.unjudged_offsets():
            assignment.judge(NO_RECORDS, self._decoder.decode(NO_RECORDS), self._sinks, again=False)

    def _judge(self, assignment: Assignment, records: Records) -> bool:
        """False, with records left unjudged, if a schema is missing or players are split."""
        new = assignment.tracker.unpublished(records.partition, records.offset)
        for again, chosen in ((True, ~new), (False, new)):
            if chosen.any():
                part = select(records, chosen)
                with self._health.guard(Trouble.SCHEMAS):
                    decoded = self._decoder.decode(part)
                if self._health.has(Trouble.SCHEMAS):
                    return False
                self._model_sync.partitioning.observe(part, decoded.events)
                if self._model_sync.splits_players(assignment):
                    return False
                assignment.judge(part, decoded, self._sinks, again=again)
                if not again and (sent := part.timestamps.min()) > 0:
                    self._status.latency.observe(max(0.0, time.time() - sent / 1000))
        return True
