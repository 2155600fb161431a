"""Says in the log what the worker is doing."""

import logging
import time

from stream_gmm.monitoring.metrics import DaemonStatus
from stream_gmm.monitoring.tally import Tally

from .assignment import Assignment

log = logging.getLogger(__name__)

_WARMING_SECONDS, _JOINING_SECONDS, _RUNNING_SECONDS = 2, 10, 60


class Progress:
    def __init__(self, status: DaemonStatus, warmup_events: int) -> None:
        self._status, self._needed = status, warmup_events
        self.tally = Tally()
        self._held: int | None = -1
        """How many events the warm-up held when last logged. None once there is a model."""
        self._logged, self._read = 0.0, 0
        self._waited = time.monotonic()

    def log_joining(self, waiting: bool) -> None:
        if not waiting:
            self._waited = time.monotonic()
        elif time.monotonic() - self._waited >= _JOINING_SECONDS:
            self._waited = time.monotonic()
            log.info("waiting for the group, which may be waiting for a dead worker to time out")

    def log_reading(self, assignment: Assignment) -> None:
        engine, silence = assignment.engine, time.monotonic() - self._logged
        if silence < (_RUNNING_SECONDS if self._held is None else _WARMING_SECONDS):
            return
        held = None if engine.ready else engine.held
        if held == self._held and silence < _RUNNING_SECONDS:
            return
        if held is not None:
            log.info("warming up", extra={"events": held, "needed": self._needed})
        else:
            doing = "judging events" if self.tally.read > self._read else "waiting for events"
            log.info(doing, extra={**vars(self.tally), "lag": sum(self._status.lag.values())})
        self._held, self._logged, self._read = held, time.monotonic(), self.tally.read
