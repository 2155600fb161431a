"""The adapter for confluent-kafka, which wraps librdkafka."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from operator import itemgetter
from typing import Any

import confluent_kafka as confluent
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec  # type: ignore[attr-defined]

from stream_gmm.decoding import Records
from stream_gmm.settings.kafka import KafkaSettings

from . import client
from .client import REQUEST_SECONDS, Commit, Failures, Message, Offsets, Topic
from .librdkafka_connecting import connect, translate, translated
from .reading import last_of_each, records_of, with_schema_ids, within_budget

_FETCH_BYTES = 32 << 10
"""The library decompresses all of a fetch at once, and repetitive records grow a thousandfold.

A fetch still brings a whole batch, however large the producer made it.
"""


class Admin:
    def __init__(self, settings: KafkaSettings) -> None:
        self._admin = connect(AdminClient, settings, {})

    def describe(self, topic: str) -> Topic | None:
        self._admin.poll(0)  # Passes on the library's log, which says why it cannot connect.
        names = confluent.TopicCollection([topic])
        with translated(ignore=KafkaError.UNKNOWN_TOPIC_OR_PART):
            found = self._admin.describe_topics(names, request_timeout=REQUEST_SECONDS)[topic]
            uuid, partitions = found.result().topic_id, found.result().partitions
            halves = uuid.get_most_significant_bits(), uuid.get_least_significant_bits()
            name = "".join(f"{half % 2**64:016x}" for half in halves) if any(halves) else ""
            leaders = {each.id: each.leader and each.leader.id for each in partitions}
            return Topic(topic, name, leaders)
        return None

    def create(self, topic: str, partitions: int, configs: Mapping[str, str]) -> None:
        new = NewTopic(topic, partitions, config=dict(configs))
        with translated(ignore=KafkaError.TOPIC_ALREADY_EXISTS):
            self._admin.create_topics([new], request_timeout=REQUEST_SECONDS)[topic].result()

    def offsets(
        self, topic: str, partitions: Collection[int], at: int, *, uncommitted: bool = False
    ) -> Offsets:
        levels = confluent.IsolationLevel
        with translated():
            found = self._admin.list_offsets(
                {TopicPartition(topic, each): OffsetSpec.for_timestamp(at) for each in partitions},
                isolation_level=levels.READ_UNCOMMITTED if uncommitted else levels.READ_COMMITTED,
                request_timeout=REQUEST_SECONDS,
            )
            offsets = {place.partition: each.result().offset for place, each in found.items()}
        return client.complete(offsets, partitions, at)

    def close(self) -> None:
        self._admin.poll(0)
        del self._admin


class Reader:
    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._topic, self._reads_headers = topic, False
        options = {
            "group.id": settings.group,  # It is required, though the group is never joined.
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "auto.offset.reset": "error",
            "isolation.level": "read_committed",
            "enable.partition.eof": True,
            "fetch.queue.backoff.ms": 10,
            "fetch.wait.max.ms": int(client.FETCH_WAIT_SECONDS * 1000),
            "fetch.max.bytes": _FETCH_BYTES,
            "message.max.bytes": _FETCH_BYTES,  # It may not be larger, and limits no record.
            "queued.max.messages.kbytes": client.BATCH_BYTES >> 10,
        }
        self._consumer = connect(confluent.Consumer, settings, options)
        self._positions: Offsets = {}
        self._fetching: set[int] = set()

    def seek(self, offsets: Offsets) -> None:
        self.pause(set(self._positions))
        self._positions = dict(offsets)
        self.pause(set())

    def pause(self, partitions: set[int]) -> None:
        """The library drops what it has fetched for them, so they go on from our own count."""
        before, self._fetching = self._fetching, self._positions.keys() - partitions
        with translated():
            if stopped := before - self._fetching:
                self._consumer.incremental_unassign(
                    [TopicPartition(self._topic, each) for each in stopped]
                )
            if started := self._fetching - before:
                self._consumer.incremental_assign(
                    [TopicPartition(self._topic, each, self._positions[each]) for each in started]
                )

    def read_schema_headers(self) -> None:
        self._reads_headers = True

    def poll(self, seconds: float, budget: int = client.BATCH_BYTES) -> Records:
        with translated():
            # A call for more than one record would wait out its time for the last of them.
            messages = within_budget(self._consumer.consume, _size, seconds, budget, count=1)
        kind: Any = confluent.Message
        if events := list(filter(kind.error, messages)):
            messages = list(filterfalse(kind.error, messages))
        records = records_of(
            map(kind.value, messages),
            map(kind.key, messages),
            map(itemgetter(1), map(kind.timestamp, messages)),
            map(kind.partition, messages),
            map(kind.offset, messages),
        )
        for event in events:
            if kind.error(event).code() != KafkaError._PARTITION_EOF:
                raise translate(kind.error(event))
            self._positions[kind.partition(event)] = kind.offset(event)
        for partition, index in last_of_each(records.partition).items():
            after = int(records.offset[index]) + 1
            self._positions[partition] = max(self._positions[partition], after)
        headers = map(kind.headers, messages)
        return with_schema_ids(records, headers) if self._reads_headers else records

    def positions(self) -> Offsets:
        return dict(self._positions)

    def close(self) -> None:
        self._consumer.close()


def _size(messages: list[confluent.Message]) -> int:
    return sum(map(len, messages))


class Member:
    def __init__(self, settings: KafkaSettings) -> None:
        self._topic = settings.topic
        self._on_revoke: Callable[[], None] = lambda: None
        self._held: list[int] | None = None
        options = {
            "group.id": settings.group,
            "group.instance.id": settings.instance_id or None,
            "enable.auto.commit": False,
            "session.timeout.ms": client.SESSION_SECONDS * 1000,
            "heartbeat.interval.ms": client.HEARTBEAT_SECONDS * 1000,
        }
        self._consumer = connect(confluent.Consumer, settings, options)
        self._consumer.subscribe([self._topic], on_assign=self._assigned, on_revoke=self._revoked)

    def _assigned(self, consumer: confluent.Consumer, places: list[TopicPartition]) -> None:
        consumer.assign(places)
        consumer.pause(places)
        self._held = sorted(place.partition for place in places)

    def _revoked(self, consumer: confluent.Consumer, places: list[TopicPartition]) -> None:
        self._held = None
        self._on_revoke()

    def poll(self, on_revoke: Callable[[], None]) -> list[int] | None:
        self._on_revoke = on_revoke
        with translated():
            event = self._consumer.poll(0.2 if self._held is None else 0)
            if event is not None and event.error():
                raise KafkaException(event.error())
        return self._held

    def committed(self, partitions: Collection[int]) -> dict[int, Commit]:
        places = [TopicPartition(self._topic, partition) for partition in partitions]
        with translated():
            return _known(self._consumer.committed(places, REQUEST_SECONDS))

    def commit(self, offsets: Offsets) -> None:
        """The library's own wait for a commit has no time limit, so we read the commit back."""
        places = [TopicPartition(self._topic, *each, client.SIGNATURE) for each in offsets.items()]
        with translated():
            self._consumer.commit(offsets=places, asynchronous=True)
        if {p: each.offset for p, each in self.committed(offsets).items()} != offsets:
            raise client.BrokerError("the group did not take the commit")

    def close(self) -> None:
        self._on_revoke = lambda: None
        self._consumer.close()


class Producer:
    def __init__(self, settings: KafkaSettings) -> None:
        options = {
            "acks": "all",
            "max.in.flight": 1,
            "partitioner": "murmur2_random",  # As in the Java client and kafka-python.
            "request.timeout.ms": settings.timeout_seconds * 1000,
            "socket.timeout.ms": settings.timeout_seconds * 1000,
            "delivery.timeout.ms": settings.timeout_seconds * 2000,
            "queue.buffering.max.messages": 0,
        }
        self._producer = connect(confluent.Producer, settings, options)

    def deliver(
        self, messages: Sequence[Message], waiting: Callable[[], None] = lambda: None
    ) -> Failures:
        failures: Failures = []

        def report(message: Message, error: KafkaError | None, _: object = None) -> None:
            if error:
                failures.append((message, translate(error)))

        for message in messages:
            topic, key, value, headers = message
            try:
                self._producer.produce(
                    topic, value, key, headers=list(headers), on_delivery=partial(report, message)
                )
            except KafkaException as error:
                report(message, error.args[0])
        while self._producer.flush(client.WAITING_SECONDS):
            waiting()
        return failures

    def close(self) -> None:
        del self._producer


def _known(places: list[TopicPartition]) -> dict[int, Commit]:
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return {
        each.partition: Commit(each.offset, each.metadata) for each in places if each.offset >= 0
    }
