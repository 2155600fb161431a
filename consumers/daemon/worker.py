"""The worker's loop: read, judge and publish, and twice a second tend to everything else."""

import logging
import time
from contextlib import closing

from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, resume

from ..http import Monitor
from ..sinks.reject_log import RejectLog
from .assignment import Assignment
from .checkpointer import Checkpointer
from .connections import Connections
from .health import Health, Trouble
from .intake import Intake
from .lag_monitor import LagMonitor
from .model_sync import ModelSync
from .model_topic import ModelTopic
from .offsets import OffsetTracker
from .outbox import Outbox
from .partitioning import PartitioningCheck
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
        partitioning: PartitioningCheck,
        health: Health,
        monitor: Monitor,
    ) -> None:
        self._settings, self._kafka, self._store = settings, kafka, store
        self._health, self._status, self._monitor = health, health.status, monitor
        self._model_sync = ModelSync(ModelTopic(settings, kafka), partitioning)
        self._checkpointer = Checkpointer(store, settings.snapshots, health)
        self._lag_monitor = LagMonitor(kafka.admin, settings.kafka.topic, kafka.topic, health)
        self._progress = Progress(health.status, settings.detection.warmup_events)
        outbox = Outbox(settings.kafka, kafka.admin, kafka.producer, health)
        sinks: list[Sink] = [outbox, RejectLog(), monitor, self._progress.tally]
        self._intake = Intake(settings, kafka, self._model_sync, sinks, health.status)
        self._held: list[int] | None = None
        """What the group assigned; None during a rebalance."""
        self._assignment: Assignment | None = None
        self._standing_by = False

    def run(self) -> None:
        with closing(self._checkpointer):
            while not self._health.stopping:
                self._tick()
                if self._assignment:
                    self._read(self._assignment)
                else:
                    self._health.pause()
            self._commit()
            self._hand_over()
            log.info("stopped", extra=vars(self._progress.tally))

    def close(self) -> None:
        self._lag_monitor.close()

    def _read(self, assignment: Assignment) -> None:
        until = time.monotonic() + _TICK_SECONDS
        while time.monotonic() < until:
            assignment.in_step &= not self._lag_monitor.was_replaced()
            with self._health.guard(Trouble.READING):
                self._intake.read(assignment)
            self._lag_monitor.follow(assignment.tracker.offsets)
            if not assignment.in_step:
                self._health.pause()

    def _tick(self) -> None:
        self._monitor.beat()
        # Nothing is judged between this commit and a rebalance, so none repeats an alert.
        self._commit()
        self._confer()
        with self._health.guard(Trouble.MEMBERSHIP):
            self._held = self._kafka.member.poll(self._revoke)
        if self._assignment and self._assignment.partitions != self._wanted():
            self._hand_over()
        if self._assignment:
            self._tend(self._assignment)
        elif self._held is not None:
            self._take_over()
        self._health.note(Trouble.JOINING, not self._assignment and not self._standing_by)
        self._progress.wait(self._held is None)
        self._status.damaged_snapshots = self._store.damaged
        self._status.unkeyed = not self._model_sync.may_split

    def _commit(self) -> None:
        assignment = self._assignment
        if assignment and not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.COMMITTING):
                if assignment.in_step:
                    assignment.tracker.skip_to(self._kafka.reader.positions())
                offsets = assignment.tracker.committable(assignment.engine.unjudged_offsets())
                # Repeating a commit is how an idle worker finds out that it has been fenced.
                commit = offsets, time.monotonic() // _IDLE_COMMIT_SECONDS
                if commit != assignment.committed:
                    self._kafka.member.commit(offsets)
                    assignment.committed = commit

    def _confer(self) -> None:
        self._model_sync.partitioning.count_partitions(len(self._lag_monitor.topic.partitions))
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.SHARING):
                self._model_sync.listen(self._assignment)
                self._model_sync.review_keys()

    def _wanted(self) -> list[int]:
        if self._model_sync.may_split or not self._held:
            return self._held or []
        return self._lag_monitor.topic.partitions if 0 in self._held else []

    def _tend(self, assignment: Assignment) -> None:
        self._intake.release(assignment)
        if (
            self._checkpointer.tend(assignment)
            and assignment.in_step
            and self._is_sound(assignment)
        ):
            self._checkpointer.save(assignment.snapshot(self._model_sync.keyed_for))
        if self._model_sync.round_is_due(assignment, self._settings.snapshots.interval_seconds):
            with self._health.guard(Trouble.SHARING):
                self._model_sync.lead(assignment)
        self._model_sync.partitioning.count_partition_changes(
            assignment.engine.partition_changes - assignment.partition_changes
        )
        assignment.partition_changes = assignment.engine.partition_changes
        self._progress.tell(assignment.engine)

    def _is_sound(self, assignment: Assignment) -> bool:
        """State that may hold parts of players is not saved: the records are read again."""
        self._model_sync.partitioning.count_partitions(len(self._lag_monitor.look_now().partitions))
        return not self._model_sync.splits_players(assignment)

    def _revoke(self) -> None:
        self._held, self._standing_by = None, False
        self._hand_over()

    def _hand_over(self) -> None:
        assignment, self._assignment = self._assignment, None
        if not assignment:
            return
        self._health.note(Trouble.JOINING, True)
        self._health.forget(Trouble.COMMITTING, Trouble.READING)
        self._lag_monitor.follow({})
        self._monitor.watch(None)
        if self._is_sound(assignment):
            self._checkpointer.hand_over(lambda: assignment.snapshot(self._model_sync.keyed_for))
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.SHARING):
                self._model_sync.hand_over(assignment)

    def _take_over(self) -> None:
        if not self._standing_by:
            self._lag_monitor.look_now()
            self._confer()
            if self._wanted() != self._held:
                log.error(
                    "players do not keep to one partition, so one worker reads them all",
                    extra={"remedy": "key records by player; after adding partitions, just wait"},
                )
        if partitions := self._wanted():
            self._standing_by = False
            with self._health.guard(Trouble.RESUMING):
                self._assignment = self._resume(partitions)
                self._confer()
                self._monitor.watch(self._assignment.engine)
                self._status.rebalances += 1
        elif not self._standing_by:
            self._standing_by = True
            self._health.forget(Trouble.RESUMING)
            log.info("standing by, with no partitions to read")

    def _resume(self, partitions: list[int]) -> Assignment:
        committed = self._kafka.member.committed(partitions)
        engine, lineage = resume(self._store, self._settings, partitions)
        assignment = Assignment(
            engine, lineage, OffsetTracker.resumed(partitions, lineage.sources, committed)
        )
        sources = sorted({header.id for header in lineage.sources.values()})
        details = {"offsets": assignment.tracker.offsets, "committed": committed}
        log.info("took partitions", extra={"snapshots": sources, **details})
        return assignment
