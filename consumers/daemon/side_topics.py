"""Topics that a worker can do without. One that is denied or down never holds up an alert."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from stream_gmm.decoding import Records

from ..kafka.client import BrokerError, Message, Offsets, Producer, TooLarge
from ..kafka.following import Follower
from ..kafka.reading import RECORD_OVERHEAD_BYTES
from ..kafka.topics import create_if_missing
from .connections import Connections
from .health import Health, Trouble

_RETRY_SECONDS = 5
_FLUSH_SECONDS = 2
_BACKLOG_BYTES = 16 << 20


@dataclass(frozen=True)
class SideTopic:
    """A topic, and how to make it if it is missing."""

    name: str
    partitions: int = -1
    configs: Mapping[str, str] = field(default_factory=dict)


class Publisher:
    """Delivers on a thread of its own. While it cannot, it keeps the newest messages."""

    def __init__(self, topic: SideTopic, kafka: Connections, health: Health) -> None:
        self._topic, self._kafka, self._health = topic, kafka, health
        self._producer: Producer | None = None
        self._backlog: deque[Message] = deque()
        self._bytes = 0
        self._sending = self._failing = self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def publish(self, records: Iterable[tuple[bytes | None, bytes | None]]) -> None:
        """Queue these keys and values. They arrive in order, and at least once."""
        self._queue([Message(self._topic.name, key, value) for key, value in records])

    def flush(self) -> None:
        """Wait briefly for what is queued, unless the topic is failing."""
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._failing or not (self._sending or self._backlog), _FLUSH_SECONDS
            ):
                self._failing = True

    def close(self) -> None:
        self.flush()
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _queue(self, messages: list[Message], *, first: bool = False) -> None:
        if not messages:
            return
        with self._changed:
            if first:
                self._backlog.extendleft(reversed(messages))
            else:
                self._backlog.extend(messages)
            self._bytes += sum(map(_size, messages))
            while self._bytes > _BACKLOG_BYTES:
                self._bytes -= _size(self._backlog.popleft())
            self._changed.notify_all()

    def _run(self) -> None:
        while not self._closed:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._closed)
                messages, self._bytes, self._sending = list(self._backlog), 0, True
                self._backlog.clear()
            error = self._deliver(messages) if messages else None
            with self._changed:
                self._sending, self._failing = False, bool(error)
                self._changed.notify_all()
                if error:
                    self._changed.wait_for(lambda: self._closed, _RETRY_SECONDS)

    def _deliver(self, messages: list[Message]) -> BrokerError | None:
        error = None
        try:
            if self._failing or not self._producer:
                _create(self._topic, self._kafka)
            self._producer = self._producer or self._kafka.new_producer()
            failures = self._producer.deliver(messages, self._give_up_if_closed)
        except BrokerError as failure:
            failures = [(message, failure) for message in messages]
        if failures:
            error = failures[0][1]
            # A message that is too large would fail for ever.
            again = [message for message, cause in failures if not isinstance(cause, TooLarge)]
            self._queue(again, first=True)
        self._health.note_side_topic(self._topic.name, "write", error)
        return error

    def _give_up_if_closed(self) -> None:
        if self._closed:
            raise BrokerError("the worker stopped with messages undelivered")


class Subscription:
    """Reads all partitions of a topic, on the worker's own thread, without waiting for records."""

    def __init__(self, topic: SideTopic, kafka: Connections, health: Health) -> None:
        self.topic, self._kafka, self._health = topic, kafka, health
        self._follower: Follower | None = None
        self._start: Offsets | None = None
        self._retry_at = 0.0

    @property
    def offsets(self) -> Offsets:
        """The next record of each partition."""
        return dict(self._follower.offsets if self._follower else self._start or {})

    def seek(self, start: Offsets) -> None:
        """Read from these offsets, and so {} from the topic's start. Else it reads from now on."""
        self._start = start
        if self._follower:
            self._follower.seek(start)

    def read(self, *, to_end: bool = False) -> Iterator[Records]:
        """What has arrived, or `to_end` all that the topic holds. Nothing if the topic fails."""
        if self._health.has(Trouble.UNREACHABLE) or time.monotonic() < self._retry_at:
            return
        kafka, name, started = self._kafka, self.topic.name, time.monotonic()
        try:
            if self._retry_at or not self._follower:
                _create(self.topic, kafka)
            if not self._follower:
                self._follower = Follower(kafka.admin, kafka.new_reader(name), name, self._start)
            yield from filter(len, self._follower.catch_up() if to_end else [self._follower.poll()])
        except BrokerError as error:
            now = time.monotonic()
            self._retry_at = now + min(60, max(_RETRY_SECONDS, 10 * (now - started)))
            self._health.note_side_topic(name, "read", error)
        else:
            self._retry_at = 0
            self._health.note_side_topic(name, "read", None)


class SideTopics:
    """Opens them for a worker, which flushes them before each commit and closes them at its end."""

    def __init__(self, kafka: Connections, health: Health) -> None:
        self._kafka, self._health = kafka, health
        self._publishers: list[Publisher] = []

    def publisher(self, topic: SideTopic) -> Publisher:
        self._publishers.append(Publisher(topic, self._kafka, self._health))
        return self._publishers[-1]

    def subscription(self, topic: SideTopic) -> Subscription:
        return Subscription(topic, self._kafka, self._health)

    def flush(self) -> None:
        for publisher in self._publishers:
            publisher.flush()

    def close(self) -> None:
        for publisher in self._publishers:
            publisher.close()


def _create(topic: SideTopic, kafka: Connections) -> None:
    create_if_missing(kafka.admin, topic.name, topic.partitions, topic.configs)


def _size(message: Message) -> int:
    return len(message.key or b"") + len(message.value or b"") + RECORD_OVERHEAD_BYTES
