"""Reports rejected records without flooding the log."""

import logging
import time

from stream_gmm.monitoring.outcome import Outcome

from .throttle import Throttle

_log = logging.getLogger(__name__)


class RejectLog:
    """A sink. Each minute it logs the first ten rejects of each reason, and counts the rest."""

    def __init__(self) -> None:
        self._throttle = Throttle(10)

    def __call__(self, outcome: Outcome) -> None:
        if outcome.decoded is None:
            for reason, count in self._throttle.drain().items():
                counts = {"reason": reason, "records": count}
                _log.warning("rejected more records than are logged", extra=counts)
            return
        now = time.monotonic()
        for reject in outcome.decoded.rejects:
            if (left_out := self._throttle.admit(reject.reason, now)) is not None:
                place = reject.place or f"partition {reject.partition} offset {reject.offset}"
                details = {"place": place, "reason": reject.reason, "detail": reject.detail}
                _log.warning("rejected a record", extra={**details, **left_out})
