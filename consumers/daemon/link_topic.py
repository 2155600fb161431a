"""Tells the other workers of each new pair of an account and a card, a device or a partner.

A ring's accounts lie on different partitions, and this is how each worker sees all of it. A worker
that holds every partition needs no such topic.
"""

from collections.abc import Callable

import numpy as np

from stream_gmm.columns.keys import belong_to
from stream_gmm.features.links import NEW_EDGE
from stream_gmm.settings.kafka import KafkaSettings

from .assignment import Assignment
from .side_topics import SideTopic, SideTopics

_EDGES_A_RECORD = 20_000
_THREE_DAYS = {"retention.ms": "259200000", "segment.ms": "43200000"}


class LinkTopic:
    """A `Task`. A record's key is the field, and its value an array of hashes and times."""

    def __init__(
        self, settings: KafkaSettings, side_topics: SideTopics, partitions: Callable[[], list[int]]
    ) -> None:
        topic, self._partitions = SideTopic(settings.link_topic, 1, _THREE_DAYS), partitions
        self._publisher = side_topics.publisher(topic)
        self._subscription = side_topics.subscription(topic)

    def __call__(self, assignment: Assignment) -> None:
        links, erased = assignment.engine.links, assignment.engine.erasures.state()["keys"]
        news = links.news()
        if len(assignment.partitions) >= len(self._partitions()):
            return
        self._publisher.publish(
            (field.encode(), edges[start : start + _EDGES_A_RECORD].tobytes())
            for field, edges in news.items()
            for start in range(0, len(edges), _EDGES_A_RECORD)
        )
        for records in assignment.follow(self._subscription):
            for key, value in zip(records.keys, records.values, strict=True):
                if key and value and not len(value) % NEW_EDGE.itemsize:
                    edges = np.frombuffer(value, NEW_EDGE)
                    gone = belong_to(edges["edge"], erased) | np.isin(edges["value"], erased)
                    links.hear(key.decode(errors="replace"), edges[~gone])
