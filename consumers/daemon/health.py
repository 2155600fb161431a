"""What is failing now. A failure is logged, counted, shown as not ready, and tried again."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from stream_gmm.decoding.schemas import SchemaUnavailable
from stream_gmm.monitoring.metrics.daemon import DaemonStatus, WorkerState
from stream_gmm.snapshots import StorageError

from ..kafka.client import BrokerError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 10


class Trouble(StrEnum):
    """Fixed phrases, since anyone who can reach the health check may read them."""

    STARTING = "cannot start"
    JOINING = "joining the group"
    MEMBERSHIP = "cannot take part in the group"
    RESUMING = "cannot resume"
    UNREACHABLE = "cannot reach the input topic"
    LEADERLESS = "no broker serves some partitions"
    READING = "cannot read the input topic"
    SCHEMAS = "waiting for a schema"
    PUBLISHING = "cannot publish"
    COMMITTING = "cannot commit"
    SHARING = "cannot use the model topic"
    SAVING = "cannot save snapshots"
    REVERTING = "cannot look for a revert"


class Health:
    """Any thread may report to it."""

    def __init__(self, status: DaemonStatus, beat: Callable[[], None]) -> None:
        self.status, self.beat = status, beat
        self._stopping = False
        self._troubles: set[Trouble] = {Trouble.JOINING}
        self._retry_at: dict[Trouble, float] = {}
        self._unusable: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    @property
    def stopping(self) -> bool:
        return self._stopping

    def stop(self) -> None:
        self._stopping = True

    def enter(self, state: WorkerState) -> None:
        self.status.state = state
        self.note(Trouble.JOINING, state in (WorkerState.JOINING, WorkerState.RESUMING))

    def note(self, trouble: Trouble, present: bool) -> None:
        with self._lock:
            (self._troubles.add if present else self._troubles.discard)(trouble)
            self.status.not_ready = "; ".join(sorted(self._troubles))

    def forget(self, *troubles: Trouble) -> None:
        for trouble in troubles:
            self.note(trouble, False)

    def has(self, trouble: Trouble) -> bool:
        return trouble in self._troubles

    def may_try(self, trouble: Trouble) -> bool:
        """Whether to retry yet. Calls that time out may take a fifth of the worker's time."""
        return not self.has(Trouble.UNREACHABLE) and (
            not self.has(trouble) or time.monotonic() >= self._retry_at.get(trouble, 0)
        )

    @contextmanager
    def guard(self, trouble: Trouble) -> Iterator[None]:
        """Turn a failure in the block into this trouble, which lasts until the block succeeds."""
        started = time.monotonic()
        try:
            yield
        except (BrokerError, StorageError, SchemaUnavailable) as error:
            now = time.monotonic()
            with self._lock:
                self.status.kafka_errors += isinstance(error, BrokerError)
                self.status.snapshot_failures += isinstance(error, StorageError)
                self._retry_at[trouble] = now + min(4 * (now - started), _LONGEST_BACKOFF_SECONDS)
            log.error(trouble, extra={"cause": str(error)})
            self.note(trouble, True)
        else:
            if self.has(trouble):
                log.info("recovered", extra={"trouble": trouble})
                self.note(trouble, False)

    def note_side_topic(self, topic: str, access: str, error: BrokerError | None) -> None:
        """Say whether a side topic could be read or written. The worker is ready either way."""
        details = {"topic": topic, "needs": access}
        with self._lock:
            if error:
                log.error("going on without a topic", extra=details | {"cause": str(error)})
                self._unusable.add((topic, access))
            elif (topic, access) in self._unusable:
                log.info("recovered", extra=details)
                self._unusable.remove((topic, access))
            unusable = any(name == topic for name, _ in self._unusable)
            self.status.unusable_topics = {**self.status.unusable_topics, topic: unusable}

    def pause(self) -> None:
        """Wait before another try."""
        self.beat()
        time.sleep(_RETRY_SECONDS)
