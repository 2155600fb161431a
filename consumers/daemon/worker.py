"""The worker's loop: read, judge and publish, and twice a second tend to everything else."""

import logging
import time
from contextlib import closing

from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, resume

from ..http import Monitor
from ..sinks.reject_log import RejectLog
from .assignment import Tenure
from .checkpointer import Archivist
from .connections import Connections
from .health import Health, Trouble
from .intake import Intake
from .lag_monitor import Watch
from .model_sync import Peers
from .model_topic import Channel
from .offsets import Bookmarks
from .outbox import Outbox
from .partitioning import Keying
from .progress import Progress

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_IDLE_COMMIT_SECONDS = 5


class Worker:
    """Start-up and every rebalance take one path: save any state, and resume from snapshots."""

    def __init__(
        self,
        settings: Settings,
        kafka: Connections,
        store: SnapshotStore,
        keying: Keying,
        health: Health,
        monitor: Monitor,
    ) -> None:
        self._settings, self._kafka, self._store = settings, kafka, store
        self._health, self._status, self._monitor = health, health.status, monitor
        self._peers = Peers(Channel(settings, kafka), keying)
        self._archivist = Archivist(store, settings.snapshots, health)
        self._watch = Watch(kafka.admin, settings.kafka.topic, kafka.topic, health)
        self._progress = Progress(health.status, settings.detection.warmup_events)
        outbox = Outbox(settings.kafka, kafka.admin, kafka.producer, health)
        sinks: list[Sink] = [outbox, RejectLog(), monitor, self._progress.tally]
        self._intake = Intake(settings, kafka, self._peers, sinks, health.status)
        self._held: list[int] | None = None
        """What the group assigned; None during a rebalance."""
        self._tenure: Tenure | None = None
        self._standing_by = False

    def run(self) -> None:
        with closing(self._archivist):
            while not self._health.stopping:
                self._tick()
                if self._tenure:
                    self._read(self._tenure)
                else:
                    self._health.pause()
            self._commit()
            self._hand_over()
            log.info("stopped", extra=vars(self._progress.tally))

    def close(self) -> None:
        self._watch.close()

    def _read(self, tenure: Tenure) -> None:
        until = time.monotonic() + _TICK_SECONDS
        while time.monotonic() < until:
            tenure.in_step &= not self._watch.was_replaced()
            with self._health.guard(Trouble.READING):
                self._intake.read(tenure)
            self._watch.follow(tenure.bookmarks.offsets)
            if not tenure.in_step:
                self._health.pause()

    def _tick(self) -> None:
        self._monitor.beat()
        # Nothing is judged between this commit and a rebalance, so none repeats an alert.
        self._commit()
        self._confer()
        with self._health.guard(Trouble.MEMBERSHIP):
            self._held = self._kafka.member.poll(self._revoke)
        if self._tenure and self._tenure.partitions != self._wanted():
            self._hand_over()
        if self._tenure:
            self._tend(self._tenure)
        elif self._held is not None:
            self._take_over()
        self._health.note(Trouble.JOINING, not self._tenure and not self._standing_by)
        self._progress.wait(self._held is None)
        self._status.damaged_snapshots = self._store.damaged
        self._status.unkeyed = not self._peers.may_split

    def _commit(self) -> None:
        tenure = self._tenure
        if tenure and not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.COMMITTING):
                if tenure.in_step:
                    tenure.bookmarks.skip_to(self._kafka.reader.positions())
                offsets = tenure.bookmarks.committable(tenure.engine.unjudged_offsets())
                # Repeating a commit is how an idle worker finds out that it has been fenced.
                commit = offsets, time.monotonic() // _IDLE_COMMIT_SECONDS
                if commit != tenure.committed:
                    self._kafka.member.commit(offsets)
                    tenure.committed = commit

    def _confer(self) -> None:
        self._peers.keying.count_partitions(len(self._watch.topic.partitions))
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.SHARING):
                self._peers.listen(self._tenure)
                self._peers.review_keys()

    def _wanted(self) -> list[int]:
        if self._peers.may_split or not self._held:
            return self._held or []
        return self._watch.topic.partitions if 0 in self._held else []

    def _tend(self, tenure: Tenure) -> None:
        self._intake.release(tenure)
        if self._archivist.tend(tenure) and tenure.in_step and self._is_sound(tenure):
            self._archivist.save(tenure.snapshot(self._peers.keyed_for))
        if self._peers.round_is_due(tenure, self._settings.snapshots.interval_seconds):
            with self._health.guard(Trouble.SHARING):
                self._peers.lead(tenure)
        self._peers.keying.count_strays(tenure.engine.strays - tenure.strays)
        tenure.strays = tenure.engine.strays
        self._progress.tell(tenure.engine)

    def _is_sound(self, tenure: Tenure) -> bool:
        """State that may hold parts of players is not saved: the records are read again."""
        self._peers.keying.count_partitions(len(self._watch.look_now().partitions))
        return not self._peers.splits_players(tenure)

    def _revoke(self) -> None:
        self._held, self._standing_by = None, False
        self._hand_over()

    def _hand_over(self) -> None:
        tenure, self._tenure = self._tenure, None
        if not tenure:
            return
        self._health.note(Trouble.JOINING, True)
        self._health.forget(Trouble.COMMITTING, Trouble.READING)
        self._watch.follow({})
        self._monitor.watch(None)
        if self._is_sound(tenure):
            self._archivist.hand_over(lambda: tenure.snapshot(self._peers.keyed_for))
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.SHARING):
                self._peers.hand_over(tenure)

    def _take_over(self) -> None:
        if not self._standing_by:
            self._watch.look_now()
            self._confer()
            if self._wanted() != self._held:
                log.error(
                    "players do not keep to one partition, so one worker reads them all",
                    extra={"remedy": "key records by player; after adding partitions, just wait"},
                )
        if partitions := self._wanted():
            self._standing_by = False
            with self._health.guard(Trouble.RESUMING):
                self._tenure = self._resume(partitions)
                self._confer()
                self._monitor.watch(self._tenure.engine)
                self._status.rebalances += 1
        elif not self._standing_by:
            self._standing_by = True
            self._health.forget(Trouble.RESUMING)
            log.info("standing by, with no partitions to read")

    def _resume(self, partitions: list[int]) -> Tenure:
        committed = self._kafka.member.committed(partitions)
        engine, lineage = resume(self._store, self._settings, partitions)
        tenure = Tenure(engine, lineage, Bookmarks.resumed(partitions, lineage.sources, committed))
        sources = sorted({header.id for header in lineage.sources.values()})
        details = {"offsets": tenure.bookmarks.offsets, "committed": committed}
        log.info("took partitions", extra={"snapshots": sources, **details})
        return tenure
