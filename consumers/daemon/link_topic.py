"""Tells the other workers of each new pair of an account and a card, a device or a partner,
and of the accounts that it suspects.

A ring's accounts lie on different partitions, and this is how each worker sees all of it. A worker
that holds every partition needs no such topic.
"""

from collections.abc import Callable

import numpy as np

from stream_gmm.columns.arrays import Keys
from stream_gmm.columns.keys import belong_to
from stream_gmm.engine import Engine
from stream_gmm.features.links import NEW_EDGE
from stream_gmm.features.partners import SUSPECT
from stream_gmm.settings.kafka import KafkaSettings

from .assignment import Assignment
from .side_topics import SideTopic, SideTopics

_ROWS_A_RECORD = 20_000
_SUSPECTS = "(suspects)"
_THREE_DAYS = {"retention.ms": "259200000", "segment.ms": "43200000"}


class LinkTopic:
    """A `Task`. A record's key is the field or `_SUSPECTS`, and its value an array of records."""

    def __init__(
        self, settings: KafkaSettings, side_topics: SideTopics, partitions: Callable[[], list[int]]
    ) -> None:
        topic, self._partitions = SideTopic(settings.link_topic, 1, _THREE_DAYS), partitions
        self._publisher = side_topics.publisher(topic)
        self._subscription = side_topics.subscription(topic)

    def __call__(self, assignment: Assignment) -> None:
        engine = assignment.engine
        news = engine.links.news() | {_SUSPECTS: engine.partners.news()}
        if len(assignment.partitions) >= len(self._partitions()):
            return
        self._publisher.publish(
            (field.encode(), rows[start : start + _ROWS_A_RECORD].tobytes())
            for field, rows in news.items()
            for start in range(0, len(rows), _ROWS_A_RECORD)
        )
        for records in assignment.follow(self._subscription):
            erased = engine.erasures.state()["keys"]
            for key, value in zip(records.keys, records.values, strict=True):
                if key and value:
                    _hear(engine, key.decode(errors="replace"), value, erased)


def _hear(engine: Engine, field: str, value: bytes, erased: Keys) -> None:
    """A torn record is passed over, and so is what concerns an erased player."""
    if field == _SUSPECTS and not len(value) % SUSPECT.itemsize:
        suspects = np.frombuffer(value, SUSPECT)
        engine.partners.hear(suspects[~np.isin(suspects["player"], erased)])
    elif not len(value) % NEW_EDGE.itemsize:
        edges = np.frombuffer(value, NEW_EDGE)
        gone = belong_to(edges["edge"], erased) | np.isin(edges["value"], erased)
        engine.links.hear(field, edges[~gone])
