"""Takes records from the input topic through a tenure's engine."""

import time
from collections.abc import Sequence
from contextlib import suppress

from stream_gmm.decoding import Decoder, Records
from stream_gmm.monitoring.metrics import DaemonStatus
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings

from ..kafka.client import OutOfRange
from ..kafka.reading import NO_RECORDS, select
from .assignment import Assignment
from .connections import Connections
from .model_sync import ModelSync

_POLL_SECONDS = 0.25


class Intake:
    def __init__(
        self,
        settings: Settings,
        kafka: Connections,
        model_sync: ModelSync,
        sinks: Sequence[Sink],
        status: DaemonStatus,
    ) -> None:
        self._topic, self._decoder = settings.kafka.topic, Decoder(settings)
        self._admin, self._reader = kafka.admin, kafka.reader
        self._model_sync, self._sinks, self._status = model_sync, sinks, status

    def read(self, assignment: Assignment) -> None:
        """Judge and publish what has arrived. Any failure leaves the tenure out of step."""
        in_step, assignment.in_step = assignment.in_step, False
        with suppress(OutOfRange):
            if not in_step:
                gaps = assignment.tracker.reconcile(self._topic, self._admin, self._reader)
                self._status.history_gaps += gaps
                self._reader.seek(assignment.tracker.offsets)
            assignment.in_step = self._judge(assignment, self._reader.poll(_POLL_SECONDS))

    def release(self, assignment: Assignment) -> None:
        """Judge what the warm-up holds, if a model has come from elsewhere."""
        if assignment.engine.unjudged_offsets():
            assignment.judge(self._decoder.decode(NO_RECORDS), self._sinks, again=False)

    def _judge(self, assignment: Assignment, records: Records) -> bool:
        """Leave the records unjudged, and say so, if they show that players are being split."""
        new = assignment.tracker.unpublished(records.partition, records.offset)
        for again, chosen in ((True, ~new), (False, new)):
            if chosen.any():
                part = select(records, chosen)
                decoded = self._decoder.decode(part)
                self._model_sync.partitioning.observe(part, decoded.events)
                if self._model_sync.splits_players(assignment):
                    return False
                assignment.judge(decoded, self._sinks, again=again)
                assignment.tracker.advance(part)
                if not again and (sent := part.timestamps.min()) > 0:
                    self._status.latency.observe(max(0.0, time.time() - sent / 1000))
        return True
