"""What workers agree on: one model, and whether the partitions may be shared out at all.

The holder of partition 0 leads. In each round it sends its model. The others reply with theirs,
which is the last round's and what they have learned since, and then take up the leader's. The
leader blends each reply in by its share of the events. A lone worker's model is never touched.
"""

import logging
import time

from stream_gmm.columns.arrays import State

from .assignment import Tenure
from .model_topic import Channel
from .partitioning import Keying

log = logging.getLogger(__name__)

_ROUND_SECONDS = 5
_NEARLY_ALL = 0.9


class Peers:
    def __init__(self, channel: Channel, keying: Keying) -> None:
        self._channel, self.keying = channel, keying
        self.may_split = True
        """While it is false, the leader reads all partitions and the others stand by."""
        self._latest: State | None = None
        self._led = 0.0
        self._blended = 0
        """The events behind the leader's model in this round."""

    @property
    def keyed_for(self) -> int | None:
        """See `Header.keyed_for`."""
        return self.keying.partitions if self._players_stay() else 0

    def splits_players(self, tenure: Tenure) -> bool:
        return self._is_shared(tenure) and not self._players_stay()

    def listen(self, tenure: Tenure | None) -> None:
        for note in self._channel.listen():
            if note.get("may_split", self.may_split) != self.may_split:
                self.may_split = note["may_split"]
                self.keying.defer(self.may_split)
            if note.get("model"):
                self._latest = note
            if tenure and "role" in note:
                self._hear(note, tenure)
        if tenure and self._latest:
            if not tenure.engine.ready:
                log.info("starting with another worker's model")
                self._adopt(self._latest, tenure)
            self._latest = None

    def review_keys(self) -> None:
        """Tell the others if the evidence has turned."""
        by_player = self.keying.by_player
        if by_player is not None and by_player != self.may_split:
            self._channel.say({"may_split": by_player})
            self.may_split = by_player

    def round_is_due(self, tenure: Tenure, at_most_seconds: float) -> bool:
        due = time.monotonic() - self._led >= min(_ROUND_SECONDS, at_most_seconds)
        return due and 0 in tenure.partitions and self._is_shared(tenure)

    def lead(self, tenure: Tenure) -> None:
        self._led, self._blended = time.monotonic(), tenure.events
        self._say("leader", tenure)

    def hand_over(self, tenure: Tenure) -> None:
        """Leave a model for newcomers that find no snapshot, and warn them of the keys."""
        if not self._players_stay():
            self._channel.say({"may_split": False})
        self._say("leaving", tenure)

    def _players_stay(self) -> bool:
        return self.may_split and self.keying.by_player is not False

    def _is_shared(self, tenure: Tenure) -> bool:
        return len(tenure.partitions) < (self.keying.partitions or 0)

    def _say(self, role: str, tenure: Tenure) -> None:
        self._channel.say(
            {
                "role": role,
                "model": tenure.engine.model() if tenure.engine.ready else None,
                "revision": tenure.lineage.revision,
                "events": tenure.events,
                "players": self.keying.sample(),
            }
        )
        tenure.events = 0

    def _hear(self, note: State, tenure: Tenure) -> None:
        self.keying.compare(note["players"])
        newer = note["revision"] - tenure.lineage.revision
        leading = 0 in tenure.partitions
        if note["role"] == "leader" and not leading:
            self._say("follower", tenure)
        if not note["model"] or newer < 0:
            return
        if newer or (note["role"] == "leader" and not leading):
            self._adopt(note, tenure)
        elif note["role"] == "follower" and leading and note["events"]:
            self._blended += note["events"]
            share = note["events"] / self._blended
            # A blend keeps the leader's components, which an idle leader never brings up to date.
            if share > _NEARLY_ALL or not tenure.engine.ready:
                self._adopt(note, tenure)
            else:
                tenure.engine.merge(note["model"], share)

    def _adopt(self, note: State, tenure: Tenure) -> None:
        tenure.engine.adopt(note["model"])
        tenure.lineage.revision = note["revision"]
