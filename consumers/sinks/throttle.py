"""Limits the rate of log lines that repeat."""

import logging
from collections import Counter
from collections.abc import Hashable

from stream_gmm.events.durations import MINUTE


class Throttle:
    """Admits a few lines of each kind a minute, and counts the rest."""

    def __init__(self, lines_a_minute: int) -> None:
        self._lines = lines_a_minute
        self._since: dict[Hashable, float] = {}
        self._seen: Counter[Hashable] = Counter()
        self._left_out: Counter[Hashable] = Counter()

    def admit(self, kind: Hashable, now: float) -> dict[str, int] | None:
        """Return None to drop the line, or else its extra details: how many were dropped before."""
        if kind not in self._since or abs(now - self._since[kind]) >= MINUTE:
            self._since[kind], self._seen[kind] = now, 0
        self._seen[kind] += 1
        if self._seen[kind] > self._lines:
            self._left_out[kind] += 1
            return None
        return {"left_out": self._left_out.pop(kind)} if kind in self._left_out else {}

    def drain(self) -> dict[Hashable, int]:
        """Return and reset the counts of dropped lines that no admitted line has reported."""
        left_out, self._left_out = self._left_out, Counter()
        return left_out


class ThrottleFilter(logging.Filter):
    """Throttles this program's errors, and the libraries' warnings."""

    def __init__(self) -> None:
        super().__init__()
        self._throttle = Throttle(3)

    def filter(self, record: logging.LogRecord) -> bool:
        ours = record.name.startswith("stream_gmm")
        if record.levelno < (logging.ERROR if ours else logging.WARNING):
            return True
        # This program's messages are constants. A library's may differ every time.
        kind = (record.msg, getattr(record, "topic", "")) if ours else record.name.partition(".")[0]
        details = self._throttle.admit(kind, record.created)
        vars(record).update(details or {})
        return details is not None
