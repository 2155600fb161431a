"""Does the waiting for the snapshot store on a thread of its own."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from stream_gmm.columns.arrays import State
from stream_gmm.settings.snapshots import SnapshotSettings
from stream_gmm.snapshots import Snapshot, SnapshotStore

from .assignment import Assignment
from .health import Health, Trouble

log = logging.getLogger(__name__)

_RETRY_SECONDS = 10
_REVERT_SECONDS = 2
_HAND_OVER_SECONDS = 15
"""Well within the group's time-out. After it, the next owner starts from an older snapshot."""


class Checkpointer:
    """One job runs at a time, so a slow store never makes copies of the state pile up."""

    def __init__(self, store: SnapshotStore, settings: SnapshotSettings, health: Health) -> None:
        self._store, self._settings, self._health = store, settings, health
        self._thread = ThreadPoolExecutor(1)
        self._job = self._thread.submit(lambda: None)
        self._revert: State | None = None
        self._saved = self._looked = 0.0
        self._requested = False

    @property
    def is_saved(self) -> bool:
        """Whether the snapshot that was last requested is in the store."""
        return not self._requested and self._job.done() and not self._health.has(Trouble.SAVING)

    def request(self) -> None:
        """Make a snapshot due at once."""
        self._requested = True

    def tend(self, assignment: Assignment) -> bool:
        """Apply any revert, and say whether a snapshot is due."""
        if not self._job.done():
            return False
        self._job.result()
        assignment.honour(self._revert)
        if self._requested:
            return True
        now, interval = time.monotonic(), self._settings.interval_seconds
        if now - self._looked >= _REVERT_SECONDS:
            self._looked, self._job = now, self._thread.submit(self._look_for_revert)
            return False
        if self._health.has(Trouble.SAVING):
            interval = min(interval, _RETRY_SECONDS)
        return now - self._saved >= interval

    def save(self, snapshot: Snapshot) -> None:
        self._requested = False
        self._saved, self._job = time.monotonic(), self._thread.submit(self._save, snapshot)

    def hand_over(self, capture: Callable[[], Snapshot]) -> None:
        """Save a last snapshot, and wait for it."""
        deadline = time.monotonic() + _HAND_OVER_SECONDS
        if wait([self._job], _HAND_OVER_SECONDS).done:
            self.save(capture())
            wait([self._job], deadline - time.monotonic())

    def close(self) -> None:
        self._thread.shutdown()

    def _save(self, snapshot: Snapshot) -> None:
        with self._health.guard(Trouble.SAVING):
            self._store.save(snapshot, self._settings.keep)
            self._health.status.last_snapshot = time.time()
            header = snapshot.header
            log.info("saved a snapshot", extra={"snapshot": header.id, "offsets": header.offsets})

    def _look_for_revert(self) -> None:
        with self._health.guard(Trouble.REVERTING):
            self._revert = self._store.last_revert()
