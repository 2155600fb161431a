"""Reads the topics into the store, and publishes verdicts."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TypeAlias, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json

from stream_gmm.decoding import Records
from stream_gmm.detection.feedback import Feedback
from stream_gmm.events.durations import DAY
from stream_gmm.settings import Settings
from stream_gmm.settings.kafka import KafkaSettings

from ..kafka import client_for
from ..kafka.client import Admin, BrokerError, Message, Offsets, Topic
from ..kafka.following import Follower
from ..kafka.topics import KEPT_FOR_EVER, bounds_of, create_if_missing, existing
from .store.database import Database, fact, set_fact, transaction
from .store.verdicts import deliver, undelivered

log = logging.getLogger(__name__)

Model = TypeVar("Model", bound=BaseModel)
Contents = TypeVar("Contents")
Steps: TypeAlias = Iterator[float]
"""An endless job, which yields after each step the seconds to sleep before the next."""

_BATCH_BYTES = 1 << 20
"""Batches are small, because each is one transaction and a verdict may have to wait for it."""
_POLL_SECONDS, _LAG_SECONDS = 0.5, 5


def follow(
    settings: Settings,
    name: str,
    read: Callable[[Records], Contents],
    write: Callable[[Database, Contents], None],
    days: float,
    db: Database,
) -> Steps:
    """Store a topic's records, starting `days` back in a new store.

    Offsets and rows share a transaction, so a restart neither repeats nor loses a record.
    """
    kafka, client = settings.kafka, client_for(settings.kafka)
    with closing(client.Admin(kafka)) as admin, closing(client.Reader(kafka, name)) as reader:
        if name == kafka.topic and settings.schemas.registry_url:
            reader.read_schema_headers()
        if name == kafka.feedback_topic:
            _create_feedback_topic(admin, kafka)
        topic = existing(admin, name)
        start = _stored_offsets(db, topic) or _first_offsets(admin, topic, days)
        follower, measured = Follower(admin, reader, name, start), 0.0
        while True:
            records = follower.poll(_POLL_SECONDS, _BATCH_BYTES)
            if len(records) or follower.offsets != _stored_offsets(db, topic):
                contents = read(records)
                with transaction(db):
                    write(db, contents)
                    set_fact(db, _offsets_fact(topic), list(follower.offsets.items()))
            if time.monotonic() > measured + _LAG_SECONDS:
                topic = existing(admin, name)  # It may have grown, or been made anew.
                set_fact(db, f"lag of {name}", _lag(follower.offsets, _ends(admin, topic)))
                measured = time.monotonic()
            yield 0


def _create_feedback_topic(admin: Admin, kafka: KafkaSettings) -> None:
    create_if_missing(admin, kafka.feedback_topic, 1, KEPT_FOR_EVER)


def _offsets_fact(topic: Topic) -> str:
    return f"offsets of {topic.name} {topic.id}"


def _stored_offsets(db: Database, topic: Topic) -> Offsets:
    return dict(fact(db, _offsets_fact(topic), []))


def _first_offsets(admin: Admin, topic: Topic, days: float) -> Offsets:
    """Start `days` back. A partition with no record that recent is read from its beginning."""
    found = admin.offsets(
        topic.name, topic.partitions, max(int((time.time() - days * DAY) * 1000), 0)
    )
    return {partition: offset for partition, offset in found.items() if offset >= 0}


def _ends(admin: Admin, topic: Topic) -> Offsets:
    bounds = bounds_of(admin, topic, topic.partitions)
    return {partition: each.stable for partition, each in bounds.items()}


def _lag(offsets: Offsets, ends: Offsets) -> int:
    return sum(max(end - offsets.get(partition, 0), 0) for partition, end in ends.items())


def parsed(model: type[Model], records: Records) -> list[Model]:
    """Parse each record as a `model`. One that does not parse is logged and skipped."""
    found = []
    for value, offset in zip(records.values, records.offset.tolist(), strict=True):
        try:
            found += [model.model_validate(from_json(value, allow_inf_nan=False))] if value else []
        except ValueError:
            log.warning("skipped a record", extra={"expected": model.__name__, "offset": offset})
    return found


def publish_verdicts(kafka: KafkaSettings, db: Database) -> Steps:
    """Send new verdicts to the feedback topic. One is delivered once all replicas have it."""
    client, name = client_for(kafka), kafka.feedback_topic
    with closing(client.Admin(kafka)) as admin, closing(client.Producer(kafka)) as producer:

        def send(records: Sequence[Feedback]) -> None:
            for _, error in producer.deliver([_message(name, each) for each in records]):
                raise BrokerError(f"cannot write to the topic {name!r}: {error}")

        while True:
            if undelivered(db):
                asked = time.time()
                # A verdict has a record for each alert of its incident, so catch up on those first.
                for each in (kafka.incidents_topic, kafka.alerts_topic):
                    ends = _ends(admin, topic := existing(admin, each))
                    while _lag(_stored_offsets(db, topic), ends):
                        yield _POLL_SECONDS
                _create_feedback_topic(admin, kafka)
                deliver(db, send, until=asked)
            yield _POLL_SECONDS


def _message(topic: str, record: Feedback) -> Message:
    key = record.player_id or record.feedback_id
    return Message(topic, key.encode(), record.model_dump_json().encode())
