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
        self._latest: State | None = None
        self._origin = ""
        self._round_seconds = min(_ROUND_SECONDS, settings.snapshots.interval_seconds)
        self._led = 0.0
        self._reported = self._partition_changes = 0
        """The assignment's counts of each, when they were last passed on."""
        self._blended = 0
        """The events behind the leader's model in this round."""

    @property
    def keyed_for(self) -> int | None:
        """See `Header.keyed_for`."""
        return self.partitioning.partitions if self._players_stay() else 0

    def splits_players(self, assignment: Assignment) -> bool:
        return self._is_shared(assignment) and not self._players_stay()

    def take_over(self, assignment: Assignment) -> None:
        self._reported, self._partition_changes = 0, assignment.engine.partition_changes
        self._origin = secrets.token_hex(8)
        self.listen(assignment)

    def listen(self, assignment: Assignment | None, *, to_end: bool = False) -> None:
        for note in self._model_topic.listen(to_end=to_end):
            if note.get("may_split", self.may_split) != self.may_split:
                self.may_split = note["may_split"]
                self.partitioning.defer(self.may_split)
            if note.get("model"):
                self._latest = note
            if assignment and "role" in note:
                self._hear(note, assignment)
        if assignment and self._latest:
            if not assignment.engine.ready:
                log.info("starting with another worker's model")
                self._adopt(self._latest, assignment)
            self._latest = None

    def review_keys(self) -> None:
        """Tell the others if the evidence has turned."""
        by_player = self.partitioning.by_player
        if by_player is not None and by_player != self.may_split:
            self._model_topic.say({"may_split": by_player})
            self.may_split = by_player

    def tend(self, assignment: Assignment) -> None:
        """Count the players that have moved and, as the leader, begin a round if one is due."""
        changes = assignment.engine.partition_changes
        self.partitioning.count_partition_changes(changes - self._partition_changes)
        self._partition_changes = changes
        is_due = time.monotonic() - self._led >= self._round_seconds
        if is_due and 0 in assignment.partitions and self._is_shared(assignment):
            self._led, self._blended = time.monotonic(), assignment.events - self._reported
            self._say("leader", assignment)

    def hand_over(self, assignment: Assignment) -> None:
        """Leave a model for newcomers that find no snapshot, and warn them of the keys."""
        if not self._players_stay():
            self._model_topic.say({"may_split": False})
        self._say("leaving", assignment)

    def _players_stay(self) -> bool:
        return self.may_split and self.partitioning.by_player is not False

    def _is_shared(self, assignment: Assignment) -> bool:
        return len(assignment.partitions) < (self.partitioning.partitions or 0)

    def _say(self, role: str, assignment: Assignment) -> None:
        self._model_topic.say(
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

    def _hear(self, note: State, assignment: Assignment) -> None:
        self.partitioning.compare(note["players"])
        newer = note["revision"] - assignment.revision
        leading = 0 in assignment.partitions
        if note["role"] == "leader" and not leading:
            self._say("follower", assignment)
        if not note["model"] or newer < 0:
            return
        if newer or (note["role"] == "leader" and not leading):
            self._adopt(note, assignment)
        elif note["role"] == "follower" and leading and note["events"]:
            self._blended += note["events"]
            share = note["events"] / self._blended
            # A blend keeps the leader's components, which an idle leader never brings up to date.
            if share > _NEARLY_ALL or not assignment.engine.ready:
                self._adopt(note, assignment)
            elif note["origin"] == self._origin:
                assignment.engine.merge(note["model"], share)

    def _adopt(self, note: State, assignment: Assignment) -> None:
        assignment.adopt(note["model"], note["revision"])
        self._origin = note["origin"]
