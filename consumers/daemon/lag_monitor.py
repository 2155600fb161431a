"""Asks the brokers about the input topic, since an outage looks to a reader like a quiet topic."""

import threading

from ..kafka.client import NEWEST, Admin, BrokerError, Offsets, Topic
from .health import Health, Trouble


class LagMonitor:
    """It has its own thread: scoring never waits for it, and lag stays true while scoring waits."""

    def __init__(self, admin: Admin, name: str, topic: Topic, health: Health) -> None:
        self._admin, self._name, self._health = admin, name, health
        self.topic = topic
        self._replaced = False
        self._ends: Offsets = {}
        self._offsets: Offsets = {}
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, offsets: Offsets) -> None:
        """Report the lag behind these."""
        with self._lock:
            self._offsets, ends = offsets, self._ends
            lag = {p: max(0, ends[p] - offset) for p, offset in offsets.items() if p in ends}
            self._health.status.lag = lag

    def was_replaced(self) -> bool:
        """Whether, since the last call, the topic was seen deleted or with another id."""
        if replaced := self._replaced:
            self._replaced = False
        return replaced

    def look_now(self) -> Topic:
        """The topic as it is this moment or, in an outage, as it was last seen."""
        if not self._health.has(Trouble.UNREACHABLE):
            with self._health.guard(Trouble.UNREACHABLE):
                self._describe()
        return self.topic

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            with self._health.guard(Trouble.UNREACHABLE):
                self._describe()
                self._ends = self._admin.offsets(self._name, self.topic.partitions, NEWEST)
                with self._lock:
                    self.follow(self._offsets)
            self._closed.wait(1)

    def _describe(self) -> None:
        topic = self._admin.describe(self._name)
        if topic is None or topic.id != self.topic.id:
            self._replaced = True
        if topic is None:
            raise BrokerError(f"the topic {self._name!r} has been deleted")
        self.topic = topic
