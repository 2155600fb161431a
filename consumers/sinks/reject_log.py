"""Reports rejected records without flooding the log."""

import logging
import time
from collections import Counter

from stream_gmm.monitoring.outcome import Outcome

_log = logging.getLogger(__name__)

LINES_A_MINUTE = 10


class RejectLog:
    """A sink. Each minute it logs the first few rejects of each reason, and counts the rest."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._since = time.monotonic()

    def __call__(self, outcome: Outcome) -> None:
        if outcome.decoded is None or time.monotonic() - self._since >= 60:
            self._close_minute()
        for reject in outcome.decoded.rejects if outcome.decoded else ():
            self._seen[reject.reason] += 1
            if self._seen[reject.reason] <= LINES_A_MINUTE:
                place = reject.place or f"partition {reject.partition} offset {reject.offset}"
                details = {"place": place, "reason": reject.reason, "detail": reject.detail}
                _log.warning("rejected a record", extra=details)

    def _close_minute(self) -> None:
        for reason, count in self._seen.items():
            if count > LINES_A_MINUTE:
                details = {"reason": reason, "records": count - LINES_A_MINUTE}
                _log.warning("rejected more records than are logged", extra=details)
        self._seen.clear()
        self._since = time.monotonic()
