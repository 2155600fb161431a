"""The topic on which workers exchange models. Each reads only what is published while it runs."""

import logging
import secrets
import zlib
from collections.abc import Iterable

from stream_gmm.columns.arrays import State
from stream_gmm.decoding import Records
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings
from stream_gmm.snapshots import dumps, loads
from stream_gmm.snapshots.header import features_of

from .side_topics import SideTopic, SideTopics

log = logging.getLogger(__name__)

PROTOCOL = 2
"""Raise it when a message or the model in it changes shape. It is part of each record's key, and
a worker reads no record with another key, so two releases in one group never mix their models."""
# Kafka deletes only closed segments, and by default closes one after a week.
_AN_HOUR = {"retention.ms": "3600000", "segment.ms": "600000"}


class ModelTopic:
    """Old messages are never read, so none can undo a revert or outlive a fresh start."""

    def __init__(self, settings: Settings, side_topics: SideTopics) -> None:
        topic = SideTopic(settings.kafka.model_topic, 1, _AN_HOUR)
        self._publisher = side_topics.publisher(topic)
        self._subscription = side_topics.subscription(topic)
        self._key = f"{settings.kafka.topic} {PROTOCOL}".encode()
        self._signature = {"sender": secrets.token_hex(8), "features": features_of(settings)}

    def publish(self, message: State) -> None:
        self._publisher.publish([(self._key, zlib.compress(dumps(message | self._signature), 1))])

    def poll(self, *, to_end: bool) -> list[State]:
        """What the other workers have published since the last call."""
        batches = self._subscription.read(to_end=to_end)
        return [message for records in batches for message in self._messages(records)]

    def _messages(self, records: Records) -> Iterable[State]:
        for key, value in zip(records.keys, records.values, strict=True):
            if key != self._key:
                continue  # It is of another release, or of a namesake group on another topic.
            try:
                message = loads(zlib.decompress(value or b""))
            except (zlib.error, StreamGMMError) as error:
                log.error("cannot read a message on the model topic", extra={"cause": str(error)})
                continue
            if message["features"] != self._signature["features"]:
                log.error("another worker models other features; its model is not shared")
            elif message["sender"] != self._signature["sender"]:
                yield message
