"""Asks the brokers about the input topic, since an outage looks to a reader like a quiet topic."""

import logging
import threading
import time

from ..kafka.client import Admin, BrokerError, Offsets, Topic
from ..kafka.topics import Bounds, bounds_of, existing
from .health import Health, Trouble

log = logging.getLogger(__name__)

_OPEN_TRANSACTION_SECONDS = 60


class LagMonitor:
    """It has its own thread: scoring never waits for it, and lag stays true while scoring waits."""

    def __init__(self, admin: Admin, topic: Topic, health: Health) -> None:
        self._admin, self._health = admin, health
        self.topic = topic
        """As it was last seen."""
        self.bounds: dict[int, Bounds] = {}
        """Of the partitions whose leaders answered last time."""
        self.outages = 0
        """How many times the topic has come back after it could not be reached."""
        self._former_ids: set[str] = set()
        self._known: dict[int, Bounds] = {}
        self._offsets: Offsets = {}
        self._blocked_since: dict[tuple[int, int], float] = {}
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, offsets: Offsets) -> None:
        """From now on, measure the lag from these offsets."""
        with self._lock:
            self._offsets, status = offsets, self._health.status
            known = {p: self._known[p] for p in offsets if p in self._known}
            status.lag = {p: max(0, each.end - offsets[p]) for p, each in known.items()}
            status.uncommitted = sum(each.end - each.stable for each in known.values())

    def refresh(self) -> Topic:
        """The topic as it is this moment or, in an outage, as it was last seen."""
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.UNREACHABLE):
                self._describe()
        return self.topic

    def measure(self, topic: Topic, partitions: list[int]) -> dict[int, Bounds]:
        """The bounds of these partitions now, leaving out those whose leaders do not answer."""
        bounds = bounds_of(self._admin, topic, partitions)
        with self._lock:
            others = {p: each for p, each in self.bounds.items() if p not in partitions}
            self.bounds, self._known = others | bounds, self._known | bounds
            self.follow(self._offsets)
        return bounds

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            with self._health.guard(Trouble.UNREACHABLE):
                self._describe()
                self.outages += self._health.has(Trouble.UNREACHABLE)
            if not self._health.has(Trouble.UNREACHABLE):
                with self._health.guard(Trouble.LEADERLESS):
                    self._check_partitions(list(self._offsets))
            self._closed.wait(1)

    def _describe(self) -> None:
        topic = existing(self._admin, self.topic.name)
        with self._lock:
            if topic.id != self.topic.id:
                if topic.id in self._former_ids or not topic.id:
                    raise BrokerError("a broker described the topic as it used to be")
                self._former_ids.add(self.topic.id)
                self.bounds, self._known = {}, {}
            elif topic.id and len(topic.leaders) < len(self.topic.leaders):
                return  # This broker has yet to hear of added partitions.
            self.topic = topic

    def _check_partitions(self, partitions: list[int]) -> None:
        if not partitions:
            return
        bounds, now = self.measure(self.topic, partitions), time.monotonic()
        self._blocked_since = {
            (partition, each.stable): self._blocked_since.get((partition, each.stable), now)
            for partition, each in bounds.items()
            if each.stable < each.end
        }
        for place, since in self._blocked_since.items():
            if now - since > _OPEN_TRANSACTION_SECONDS:
                self._blocked_since[place] = now
                details = {"partition": place[0], "offset": place[1]}
                log.error("a producer's open transaction holds records back", extra=details)
        if missing := sorted(set(partitions) - bounds.keys()):
            raise BrokerError(f"partitions {missing} have no leader that answers")
