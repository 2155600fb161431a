"""What workers agree on: one model, and whether the partitions may be shared out at all.

The holder of partition 0 leads. In each round it sends its model. The others reply with theirs,
which is the last round's and what they have learned since, and then take up the leader's. The
leader blends each reply in by its share of the events. A lone worker's model is never touched.

A blend pairs the mixtures' components by position, which is right only for copies of one model.
So each model carries the name of its origin, and a reply of another origin is not blended in.
"""

import logging
import secrets
import time

from stream_gmm.columns.arrays import State
from stream_gmm.settings import Settings

from .assignment import Assignment
from .model_topic import ModelTopic
from .partitioning import PartitioningCheck

log = logging.getLogger(__name__)

_ROUND_SECONDS = 5
_NEARLY_ALL = 0.9


class ModelSync:
    def __init__(
        self, model_topic: ModelTopic, partitioning: PartitioningCheck, settings: Settings
    ) -> None:
        self._model_topic, self.partitioning = model_topic, partitioning
        self.may_split = True
        """While it is false, the leader reads all partitions and the others stand by."""
        self._newest_model: State | None = None
        self._origin = ""
        self._round_seconds = min(_ROUND_SECONDS, settings.snapshots.interval_seconds)
        self._round_began = 0.0
        self._reported = self._partition_changes = 0
        """The assignment's counts of events and of moved players, when each was last reported."""
        self._blended = 0
        """The events behind the leader's model in this round."""

    @property
    def keyed_for(self) -> int | None:
        """See `Header.keyed_for`."""
        return self.partitioning.partitions if self._is_keyed_by_player() else 0

    def splits_players(self, assignment: Assignment) -> bool:
        """Whether some of its players' events may be going to other workers."""
        return self._is_shared(assignment) and not self._is_keyed_by_player()

    def take_over(self, assignment: Assignment) -> None:
        self._reported, self._partition_changes = 0, assignment.engine.partition_changes
        self._origin = secrets.token_hex(8)
        self.receive(assignment)

    def receive(self, assignment: Assignment | None, *, to_end: bool = False) -> None:
        """Act on what the other workers have published."""
        for message in self._model_topic.poll(to_end=to_end):
            if message.get("may_split", self.may_split) != self.may_split:
                self.may_split = message["may_split"]
                self.partitioning.accept(self.may_split)
            if message.get("model"):
                self._newest_model = message
            if assignment and "role" in message:
                self._receive_model(message, assignment)
        if assignment and self._newest_model:
            if not assignment.engine.ready:
                log.info("starting with another worker's model")
                self._adopt(self._newest_model, assignment)
            self._newest_model = None

    def share_key_finding(self) -> None:
        """Tell the others if the partitioning check has come to a new answer."""
        by_player = self.partitioning.by_player
        if by_player is not None and by_player != self.may_split:
            self._model_topic.publish({"may_split": by_player})
            self.may_split = by_player

    def lead(self, assignment: Assignment) -> None:
        """Count the players that have moved and, as the leader, begin a round if one is due."""
        changes = assignment.engine.partition_changes
        self.partitioning.count_partition_changes(changes - self._partition_changes)
        self._partition_changes = changes
        is_due = time.monotonic() - self._round_began >= self._round_seconds
        if is_due and 0 in assignment.partitions and self._is_shared(assignment):
            self._round_began = time.monotonic()
            self._blended = assignment.events - self._reported
            self._send_model("leader", assignment)

    def hand_over(self, assignment: Assignment) -> None:
        """Leave a model for workers that find no snapshot, and say if the topic is unkeyed."""
        if not self._is_keyed_by_player():
            self._model_topic.publish({"may_split": False})
        self._send_model("leaving", assignment)

    def _is_keyed_by_player(self) -> bool:
        return self.may_split and self.partitioning.by_player is not False

    def _is_shared(self, assignment: Assignment) -> bool:
        return len(assignment.partitions) < (self.partitioning.partitions or 0)

    def _send_model(self, role: str, assignment: Assignment) -> None:
        self._model_topic.publish(
            {
                "role": role,
                "model": assignment.engine.model() if assignment.engine.ready else None,
                "origin": self._origin,
                "revision": assignment.revision,
                "events": assignment.events - self._reported,
                "players": self.partitioning.sample(),
            }
        )
        self._reported = assignment.events

    def _receive_model(self, message: State, assignment: Assignment) -> None:
        self.partitioning.compare(message["players"])
        newer = message["revision"] - assignment.revision
        leading = 0 in assignment.partitions
        if message["role"] == "leader" and not leading:
            self._send_model("follower", assignment)
        if not message["model"] or newer < 0:
            return
        if newer or (message["role"] == "leader" and not leading):
            self._adopt(message, assignment)
        elif message["role"] == "follower" and leading and message["events"]:
            self._blended += message["events"]
            share = message["events"] / self._blended
            # A blend keeps the leader's components, which an idle leader never brings up to date.
            if share > _NEARLY_ALL or not assignment.engine.ready:
                self._adopt(message, assignment)
            elif message["origin"] == self._origin:
                assignment.engine.merge(message["model"], share)

    def _adopt(self, message: State, assignment: Assignment) -> None:
        assignment.adopt(message["model"], message["revision"])
        self._origin = message["origin"]
