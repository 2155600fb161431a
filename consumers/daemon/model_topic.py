"""The topic over which a group's workers talk. Each hears only what is said while it runs."""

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

from ..kafka.client import NEWEST, BrokerError, Message, Offsets
from ..kafka.reading import read_span
from ..kafka.topics import create_if_missing
from .connections import Connections

log = logging.getLogger(__name__)


class ModelTopic:
    """Old notes are never read, so none can undo a revert or outlive a fresh start."""

    def __init__(self, settings: Settings, kafka: Connections) -> None:
        self._topic, self._key = settings.kafka.model_topic, settings.kafka.topic.encode()
        self._admin, self._reader, self._producer = kafka.admin, kafka.listener, kafka.producer
        self._signature = {"sender": secrets.token_hex(8), "features": features_of(settings)}
        self._heard: Offsets = {}

    def say(self, note: State) -> None:
        value = zlib.compress(dumps(note | self._signature), 1)
        for _, error in self._producer.deliver([Message(self._topic, self._key, value)]):
            self._heard = {}  # The topic may have been deleted.
            raise error

    def listen(self) -> list[State]:
        """What the others have said since the last call. It fetches only if there is any."""
        try:
            starts = self._heard or self._join()
            self._heard = self._admin.offsets(self._topic, starts.keys(), NEWEST)
            batches = list(read_span(self._reader, starts, self._heard))
        except BrokerError:
            self._heard = {}
            raise
        if batches:
            self._reader.seek({})
        return [note for records in batches for note in self._notes(records)]

    def _join(self) -> Offsets:
        create_if_missing(self._admin, self._topic, 1, {"retention.ms": "3600000"})
        topic = self._admin.describe(self._topic)
        if topic is None:
            raise BrokerError(f"there is no topic {self._topic!r}")
        return self._admin.offsets(self._topic, topic.partitions, NEWEST)

    def _notes(self, records: Records) -> Iterable[State]:
        for key, value in zip(records.keys, records.values, strict=True):
            if key != self._key:
                continue  # A group of the same name reads another topic.
            try:
                note = loads(zlib.decompress(value or b""))
            except (zlib.error, StreamGMMError) as error:
                log.error("cannot read a note on the model topic", extra={"cause": str(error)})
                continue
            if note["features"] != self._signature["features"]:
                log.error("another worker models other features; its model is not shared")
            elif note["sender"] != self._signature["sender"]:
                yield note
