"""Notes when records last came, and what became of the recent ones."""

import math
import time
from collections import deque

from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.monitoring.report.vitals import Recent
from stream_gmm.monitoring.tally import Tally

_SAMPLES = 120
"""At one a second, "recent" is the last two minutes in which records came."""


class Activity:
    """A sink. The scoring thread writes, and any thread may read."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._last_read: float | None = None
        self._samples = deque([(self._started, Tally())], _SAMPLES)
        self.last_event: float | None = None
        self.recent = Recent()

    def __call__(self, outcome: Outcome) -> None:
        if outcome.decoded and outcome.decoded.read:
            self._last_read = time.monotonic()
            times = outcome.decoded.events.time
            if len(times) and not math.isnan(last := times.item(-1)):
                self.last_event = last

    def sample(self, tally: Tally) -> None:
        """Update `recent` from the counts so far. The caller must not change `tally` afterwards."""
        if tally.read > self._samples[-1][1].read:
            now, (then, earlier) = time.monotonic(), self._samples[0]
            self._samples.append((now, tally))
            read = tally.read - earlier.read
            self.recent = Recent(
                read=read,
                skipped=tally.skipped - earlier.skipped,
                rejected=tally.rejected - earlier.rejected,
                per_second=read / max(now - then, 1),
            )

    @property
    def uptime(self) -> float:
        return time.monotonic() - self._started

    @property
    def silence(self) -> float | None:
        """Seconds since a record was read; None before the first."""
        return None if self._last_read is None else time.monotonic() - self._last_read
