"""The adapter for kafka-python."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import kafka
from kafka import TopicPartition, errors

from stream_gmm.decoding import Records
from stream_gmm.settings.kafka import KafkaSettings

from . import client
from .client import Commit, Failures, Message, Offsets, Topic
from .kafka_python_connecting import connect, translate, translated
from .reading import records_of, with_schema_ids, within_budget

_REQUEST_MS = client.REQUEST_SECONDS * 1000
_JOIN_MS = 5000
_FIRST_STEP = 16
"""The next fetch omits a partition with records still to be taken, so take a trickle at once."""


class _WakeUp(Exception):
    """Ends a poll from a rebalance listener: the library has no `wakeup()`."""


logging.getLogger("kafka.coordinator.consumer").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is _WakeUp)
)
# It warns whenever its thread has had to wait for the interpreter.
logging.getLogger("kafka.net.selector").setLevel(logging.ERROR)


class Admin:
    def __init__(self, settings: KafkaSettings) -> None:
        self._admin = connect(kafka.KafkaAdminClient, settings, request_timeout_ms=_REQUEST_MS)

    def describe(self, topic: str) -> Topic | None:
        with translated():
            [found] = self._admin.describe_topics([topic])
            if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                return None
            if found["error_code"]:
                raise errors.for_code(found["error_code"])(topic)
        leaders = {
            each["partition_index"]: each["leader_id"] if each["leader_id"] >= 0 else None
            for each in found["partitions"]
        }
        return Topic(topic, str(found.get("topic_id") or "").replace("-", ""), leaders)

    def create(self, topic: str, partitions: int, configs: Mapping[str, str]) -> None:
        with translated(), suppress(errors.TopicAlreadyExistsError):
            self._admin.create_topics({topic: {"num_partitions": partitions, "configs": configs}})

    def offsets(
        self, topic: str, partitions: Collection[int], at: int, *, uncommitted: bool = False
    ) -> Offsets:
        wanted = {TopicPartition(topic, partition): at for partition in partitions}
        isolation = "read_uncommitted" if uncommitted else "read_committed"
        with translated():
            found = self._admin.list_partition_offsets(wanted, isolation)
        offsets = {place.partition: each.offset for place, each in found.items()}
        return client.complete(offsets, partitions, at)

    def close(self) -> None:
        self._admin.close()


class Reader:
    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._topic, self._reads_headers = topic, False
        self._consumer = connect(
            kafka.KafkaConsumer,
            settings,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            fetch_max_bytes=client.BATCH_BYTES,
            fetch_max_wait_ms=int(client.FETCH_WAIT_SECONDS * 1000),
            metrics_enabled=False,
        )

    def seek(self, offsets: Offsets) -> None:
        self._consumer.assign([TopicPartition(self._topic, partition) for partition in offsets])
        for partition, offset in offsets.items():
            self._consumer.seek(TopicPartition(self._topic, partition), offset)
        self.pause(set())

    def pause(self, partitions: set[int]) -> None:
        places = self._consumer.assignment()
        self._consumer.pause(*(each for each in places if each.partition in partitions))
        self._consumer.resume(*(each for each in places if each.partition not in partitions))

    def read_schema_headers(self) -> None:
        self._reads_headers = True

    def poll(self, seconds: float, budget: int = client.BATCH_BYTES) -> Records:
        with translated():
            records = within_budget(self._take, _size, seconds, budget, _FIRST_STEP)
        fields = ("value", "key", "timestamp", "partition", "offset")
        found = records_of(*(map(attrgetter(field), records) for field in fields))
        headers = map(attrgetter("headers"), records)
        return with_schema_ids(found, headers) if self._reads_headers else found

    def _take(self, count: int, seconds: float) -> list[Any]:
        return list(chain.from_iterable(self._consumer.poll(seconds * 1000, count).values()))

    def positions(self) -> Offsets:
        with translated():
            found = {
                p.partition: self._consumer.position(p, 0) for p in self._consumer.assignment()
            }
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def close(self) -> None:
        self._consumer.close(timeout_ms=_REQUEST_MS)


def _size(records: list[Any]) -> int:
    fields = ("serialized_key_size", "serialized_value_size", "serialized_header_size")
    return sum(sum(map(attrgetter(field), records)) for field in fields)


class Member(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """The library throws away a join that ends between two polls, and so starts another rebalance.

    A short poll is therefore ended before it can begin one, and a long poll as soon as it has one.
    """

    def __init__(self, settings: KafkaSettings) -> None:
        self._topic = settings.topic
        self._held: list[int] | None = None
        self._generation = 0
        self._consumer = connect(
            kafka.KafkaConsumer,
            settings,
            group_id=settings.group,
            group_instance_id=settings.instance_id or None,
            enable_auto_commit=False,
            session_timeout_ms=client.SESSION_SECONDS * 1000,
            heartbeat_interval_ms=client.HEARTBEAT_SECONDS * 1000,
            metrics_enabled=False,
        )
        self._consumer.subscribe([self._topic], listener=self)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        self._held = sorted(place.partition for place in assigned)
        self._generation = self._consumer.group_metadata().generation_id
        raise _WakeUp

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        if self._held is not None:
            self._held = None
            raise _WakeUp

    def poll(self, on_revoke: Callable[[], None]) -> list[int] | None:
        if self._held is not None:
            self._poll(0)
            if self._held is None:
                on_revoke()
        if self._held is None:
            before = self._consumer.group_metadata().generation_id
            self._poll(_JOIN_MS)
            if self._held is None and self._generation != before > 0:
                # A join for added partitions that is thrown away is never begun again.
                self._generation = before
                with translated():
                    self._consumer.unsubscribe()
                self._consumer.subscribe([self._topic], listener=self)
        return self._held

    def _poll(self, milliseconds: int) -> None:
        with translated():
            try:
                self._consumer.poll(milliseconds)
            except errors.KafkaError as error:
                if not isinstance(error.__cause__, _WakeUp):
                    raise

    def committed(self, partitions: Collection[int]) -> dict[int, Commit]:
        with translated():
            found = {
                each: self._consumer.committed(
                    TopicPartition(self._topic, each), metadata=True, timeout_ms=_REQUEST_MS
                )
                for each in partitions
            }
        return {p: Commit(each.offset, each.metadata) for p, each in found.items() if each}

    def commit(self, offsets: Offsets) -> None:
        places = {
            TopicPartition(self._topic, partition): kafka.OffsetAndMetadata(
                offset, f"{client.SIGNATURE}\0", -1
            )
            for partition, offset in offsets.items()
        }
        with translated():
            self._consumer.commit(places, _REQUEST_MS)

    def close(self) -> None:
        self._held = None
        self._consumer.close(timeout_ms=_REQUEST_MS)


class Producer:
    def __init__(self, settings: KafkaSettings) -> None:
        self._producer = connect(
            kafka.KafkaProducer,
            settings,
            acks="all",
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            batch_size=2**18,
            linger_ms=100,  # A flush ends the wait.
            max_block_ms=_REQUEST_MS,
            request_timeout_ms=settings.timeout_seconds * 1000,
            delivery_timeout_ms=settings.timeout_seconds * 2000,
            metrics_enabled=False,
        )

    def deliver(
        self, messages: Sequence[Message], waiting: Callable[[], None] = lambda: None
    ) -> Failures:
        failures: Failures = []
        sent = []
        for count, message in enumerate(messages):
            topic, key, value, headers = message
            try:
                sent.append((message, self._producer.send(topic, value, key, list(headers))))
            except errors.MessageSizeTooLargeError as error:
                failures.append((message, translate(error)))
            except errors.KafkaError as error:
                failures += [(unsent, translate(error)) for unsent in messages[count:]]
                break
        for message, future in sent:
            while not future.is_done:
                with suppress(errors.KafkaError):
                    self._producer.flush(client.WAITING_SECONDS)
                    # The flush does not wait for the halves of a batch that had to be split.
                    future.get(client.WAITING_SECONDS)
                waiting()
            if future.failed():
                failures.append((message, translate(future.exception)))
        return failures

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._producer.close(1)
