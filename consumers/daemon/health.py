"""What is failing now. A failure is logged, counted, shown as not ready, and tried again."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from stream_gmm.monitoring.metrics import DaemonStatus
from stream_gmm.snapshots import StorageError

from ..kafka.client import BrokerError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.25


class Trouble(StrEnum):
    """Fixed phrases, since anyone who can reach the health check may read them."""

    STARTING = "cannot start"
    JOINING = "joining the group"
    MEMBERSHIP = "cannot take part in the group"
    RESUMING = "cannot resume"
    UNREACHABLE = "cannot reach the input topic"
    READING = "cannot read the input topic"
    PUBLISHING = "cannot publish"
    COMMITTING = "cannot commit"
    SHARING = "cannot use the model topic"
    SAVING = "cannot save snapshots"
    REVERTING = "cannot look for a revert"


class Health:
    """Any thread may report to it."""

    def __init__(self, status: DaemonStatus, beat: Callable[[], None]) -> None:
        self.status = status
        self.stopping = False
        self._beat = beat
        self._troubles: set[Trouble] = {Trouble.JOINING}
        self._lock = threading.Lock()

    def note(self, trouble: Trouble, present: bool) -> None:
        with self._lock:
            (self._troubles.add if present else self._troubles.discard)(trouble)
            self.status.not_ready = "; ".join(sorted(self._troubles))

    def forget(self, *troubles: Trouble) -> None:
        for trouble in troubles:
            self.note(trouble, False)

    def has(self, trouble: Trouble) -> bool:
        return trouble in self._troubles

    @contextmanager
    def guard(self, trouble: Trouble) -> Iterator[None]:
        """Turn a failure in the block into this trouble, which lasts until the block succeeds."""
        try:
            yield
        except (BrokerError, StorageError) as error:
            with self._lock:
                self.status.kafka_errors += isinstance(error, BrokerError)
                self.status.snapshot_failures += isinstance(error, StorageError)
            log.error(trouble, extra={"cause": str(error)})
            self.note(trouble, True)
        else:
            if self.has(trouble):
                log.info("recovered", extra={"trouble": trouble})
                self.note(trouble, False)

    def pause(self) -> None:
        """Wait before another try."""
        self._beat()
        time.sleep(_RETRY_SECONDS)
