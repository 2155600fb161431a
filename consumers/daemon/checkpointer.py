"""Saves snapshots, and looks for reverts and erasures, on a thread of its own."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from stream_gmm.columns.arrays import Keys, State
from stream_gmm.settings import Settings
from stream_gmm.settings.snapshots import SnapshotSettings
from stream_gmm.snapshots import Snapshot, SnapshotStore
from stream_gmm.snapshots.erasure import scrub
from stream_gmm.snapshots.recovery import placed_elsewhere
from stream_gmm.snapshots.retention import seconds_between

from .assignment import Assignment
from .health import Health, Trouble

log = logging.getLogger(__name__)

_RETRY_SECONDS = 10
_REQUESTS_SECONDS = 2
_HAND_OVER_SECONDS = 15
"""Well within the group's time-out. After it, the next owner starts from an older snapshot."""


class Checkpointer:
    """One job runs at a time, so a slow store never makes copies of the state pile up."""

    def __init__(self, store: SnapshotStore, settings: SnapshotSettings, health: Health) -> None:
        self._store, self._settings, self._health = store, settings, health
        self._thread = ThreadPoolExecutor(1)
        self._job = self._thread.submit(lambda: None)
        self._revert: State | None = None
        self._erasures: dict[int, float] = {}
        self._placed: Keys | None = None
        self._known_erasures: dict[int, float] = {}
        self._saved = self._looked = 0.0
        self._size = self._events = 0
        """Of the last snapshot: its bytes, and how many events its assignment had taken in."""
        self._requested = False

    @property
    def is_saved(self) -> bool:
        """Whether the snapshot that was last requested is in the store."""
        return not self._requested and self._job.done() and not self._health.has(Trouble.SAVING)

    def request(self) -> None:
        """Make a snapshot due at once."""
        self._requested = True

    def poll(self, assignment: Assignment) -> bool:
        """Apply any revert or erasure, and say whether a snapshot is due."""
        if not self._job.done():
            return False
        self._job.result()
        self._apply_requests(assignment)
        if self._requested:
            self._events = assignment.events
            return True
        now, unsaved = time.monotonic(), assignment.events - self._events
        interval = seconds_between(self._settings.interval_seconds, self._size, unsaved)
        if now - self._looked >= _REQUESTS_SECONDS:
            self._looked, self._job = now, self._thread.submit(self._look_for_requests)
            return False
        if self._health.has(Trouble.SAVING):
            interval = min(interval, _RETRY_SECONDS)
        if due := now - self._saved >= interval:
            self._events = assignment.events
        return due

    def _apply_requests(self, assignment: Assignment) -> None:
        assignment.honour(self._revert)
        if self._erasures:
            assignment.engine.forget(self._erasures)
        if self._placed is not None:
            assignment.engine.release(self._placed)
        self._erasures, self._placed = {}, None

    def save(self, snapshot: Snapshot) -> None:
        self._requested = False
        self._saved, self._job = time.monotonic(), self._thread.submit(self._save, snapshot)

    def hand_over(self, capture: Callable[[], Snapshot]) -> None:
        """Save a last snapshot, and wait for it."""
        deadline = time.monotonic() + _HAND_OVER_SECONDS
        if wait([self._job], _HAND_OVER_SECONDS).done:
            self.save(capture())
            wait([self._job], deadline - time.monotonic())
        self._placed = None

    def close(self) -> None:
        self._thread.shutdown()

    def _save(self, snapshot: Snapshot) -> None:
        with self._health.guard(Trouble.SAVING):
            header = snapshot.header
            self._size = self._store.save(snapshot, self._settings.keep)
            if max(self._store.erasures().values(), default=0) > header.erased_until:
                scrub(self._store, header, Settings())  # The header holds the settings that count.
            if 0 in header.offsets and snapshot.has_unplaced_players:
                self._placed = placed_elsewhere(self._store, header)
            self._health.status.last_snapshot = time.time()
            log.info("saved a snapshot", extra={"snapshot": header.id, "offsets": header.offsets})

    def _look_for_requests(self) -> None:
        with self._health.guard(Trouble.REVERTING):
            self._revert = self._store.last_revert()
            if (erasures := self._store.erasures()) is not self._known_erasures:
                self._erasures = self._known_erasures = erasures
