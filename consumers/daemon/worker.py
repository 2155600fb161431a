"""The worker's loop. It alone holds the assignment, and moves between these states:

    joining ──► resuming ──► reading ──► (hand over) ──► joining
       └──► standing by ──► joining

Start-up and every rebalance take that one path: save any state, and resume from snapshots.
"""

import logging
import time
from contextlib import closing

from stream_gmm.monitoring.metrics.daemon import WorkerState
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore

from ..http import Monitor
from ..sinks.reject_log import RejectLog
from .assignment import Assignment, Task
from .checkpointer import Checkpointer
from .committer import Committer
from .connections import Connections
from .feedback_topic import FeedbackTopic
from .health import Health, Trouble
from .incident_topic import IncidentTopic
from .intake import Intake
from .lag_monitor import LagMonitor
from .link_topic import LinkTopic
from .model_sync import ModelSync
from .model_topic import ModelTopic
from .outbox import Outbox
from .partitioning import PartitioningCheck
from .progress import Progress
from .side_topics import SideTopics
from .takeover import take_over

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5


class Worker:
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
        self._side_topics = side_topics = SideTopics(kafka, health)
        self._model_sync = ModelSync(ModelTopic(settings, side_topics), partitioning, settings)
        self._checkpointer = Checkpointer(store, settings.snapshots, health)
        self._committer = Committer(kafka.member, health)
        self._lag_monitor = LagMonitor(kafka.admin, kafka.topic, health)
        self._progress = Progress(health.status, settings.detection.warmup_events)
        sinks: list[Sink] = [
            Outbox(settings.kafka, kafka.admin, kafka.producer, health),
            IncidentTopic(settings.kafka, side_topics),
            RejectLog(),
            monitor,
            self._progress.tally,
        ]
        self._intake = Intake(settings, kafka, self._lag_monitor, self._model_sync, sinks, health)
        self._tasks: list[Task] = [
            self._model_sync.lead,
            FeedbackTopic(settings.kafka, side_topics),
            LinkTopic(settings.kafka, side_topics, lambda: self._lag_monitor.topic.partitions),
            self._intake.release,
            self._checkpoint,
            self._progress.log_reading,
        ]
        self._assigned: list[int] | None = None
        """The partitions that the group gave this worker. None during a rebalance."""
        self._assignment: Assignment | None = None
        self._reset_is_unsaved = False

    def run(self) -> None:
        self._health.enter(WorkerState.JOINING)
        with closing(self._checkpointer):
            while not self._health.stopping:
                self._tick()
                self._step()
            self._commit()
            self._hand_over()
            self._health.enter(WorkerState.STOPPING)
            log.info("stopped", extra=vars(self._progress.tally))

    def close(self) -> None:
        self._side_topics.close()
        self._lag_monitor.close()

    def _tick(self) -> None:
        """The work that every state needs: committing, the model topic, and the group."""
        self._monitor.beat()
        # Nothing is judged between this commit and a rebalance, so none repeats an alert.
        self._commit()
        self._sync_with_others()
        with self._health.guard(Trouble.MEMBERSHIP):
            self._assigned = self._kafka.member.poll(self._revoke)
        self._progress.log_joining(self._assigned is None)
        self._status.damaged_snapshots = self._store.damaged
        self._status.unkeyed = not self._model_sync.may_split

    def _step(self) -> None:
        match self._status.state, self._assignment:
            case WorkerState.JOINING, _ if self._assigned is not None:
                self._joined()
            case WorkerState.RESUMING, _:
                self._resume()
            case WorkerState.READING, Assignment() as assignment if self._is_current(assignment):
                self._read(assignment)
            case WorkerState.READING, _:
                self._hand_over()
            case WorkerState.STANDING_BY, _ if self._to_read():
                self._health.enter(WorkerState.JOINING)
            case WorkerState.STANDING_BY, _:
                # With no state there is nothing to try again, so these would never pass.
                self._health.forget(Trouble.RESUMING, Trouble.SAVING, Trouble.REVERTING)
                self._health.pause()
            case _:
                self._health.pause()

    def _joined(self) -> None:
        self._lag_monitor.refresh()
        self._sync_with_others(to_end=True)
        if self._to_read() != self._assigned:
            log.error(
                "players do not keep to one partition, so one worker reads them all",
                extra={"remedy": "key records by player; after adding partitions, just wait"},
            )
        if self._to_read():
            self._health.enter(WorkerState.RESUMING)
        else:
            self._health.enter(WorkerState.STANDING_BY)
            log.info("standing by, with no partitions to read")

    def _resume(self) -> None:
        if not (partitions := self._to_read()):
            self._health.enter(WorkerState.JOINING)
            return
        with self._health.guard(Trouble.RESUMING):
            self._assignment, self._reset_is_unsaved = take_over(
                self._settings, self._store, self._kafka, self._lag_monitor.topic, partitions
            )
        if not self._assignment:
            self._health.pause()
            return
        with self._health.guard(Trouble.READING):
            self._intake.position(self._assignment)
        self._model_sync.take_over(self._assignment)
        self._checkpointer.request()
        self._monitor.show(self._assignment.engine)
        self._status.rebalances += 1
        self._health.enter(WorkerState.READING)

    def _read(self, assignment: Assignment) -> None:
        for task in self._tasks:
            task(assignment)
        until = time.monotonic() + _TICK_SECONDS
        while time.monotonic() < until:
            is_reading = False
            with self._health.guard(Trouble.READING):
                is_reading = self._intake.read(assignment)
            self._lag_monitor.follow(assignment.offsets)
            if not is_reading:
                self._health.pause()

    def _revoke(self) -> None:
        self._assigned = None
        self._hand_over()

    def _hand_over(self) -> None:
        assignment, self._assignment = self._assignment, None
        self._health.enter(WorkerState.JOINING)
        if not assignment:
            return
        self._health.forget(Trouble.COMMITTING, Trouble.READING, Trouble.SCHEMAS)
        self._intake.stop()
        self._lag_monitor.follow({})
        self._monitor.show(None)
        if self._may_save(assignment):
            self._checkpointer.hand_over(lambda: assignment.snapshot(self._model_sync.keyed_for))
        self._model_sync.hand_over(assignment)
        self._side_topics.flush()

    def _commit(self) -> None:
        # A commit erases the operator's, which must stand until a snapshot reflects the reset.
        self._reset_is_unsaved &= not self._checkpointer.is_saved
        if self._assignment and not self._reset_is_unsaved:
            self._side_topics.flush()
            if self._assignment.topic_id == self._lag_monitor.topic.id:
                self._committer.commit(self._assignment.committable())

    def _checkpoint(self, assignment: Assignment) -> None:
        if self._checkpointer.poll(assignment) and self._may_save(assignment):
            self._checkpointer.save(assignment.snapshot(self._model_sync.keyed_for))

    def _sync_with_others(self, *, to_end: bool = False) -> None:
        topic = self._lag_monitor.topic
        if not self._assignment or self._assignment.topic_id == topic.id:
            self._model_sync.partitioning.count_partitions(len(topic.partitions))
        self._model_sync.receive(self._assignment, to_end=to_end)
        self._model_sync.share_key_finding()
        is_alone = self._assigned in (None, topic.partitions)
        unusable = self._status.unusable_topics.get(self._settings.kafka.model_topic, False)
        self._health.note(Trouble.SHARING, unusable and not is_alone)

    def _to_read(self) -> list[int]:
        """The assigned partitions or, of a topic that is not keyed by player, all or none."""
        if self._model_sync.may_split or not self._assigned:
            return self._assigned or []
        return self._lag_monitor.topic.partitions if 0 in self._assigned else []

    def _is_current(self, assignment: Assignment) -> bool:
        is_same_topic = assignment.topic_id == self._lag_monitor.topic.id
        return is_same_topic and assignment.partitions == self._to_read()

    def _may_save(self, assignment: Assignment) -> bool:
        """State that may lack some events of its players is not saved, and is rebuilt instead."""
        topic = self._lag_monitor.refresh()
        if topic.id == assignment.topic_id:
            self._model_sync.partitioning.count_partitions(len(topic.partitions))
        return not self._model_sync.splits_players(assignment)
