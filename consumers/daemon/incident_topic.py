"""Publishes incidents as they open and change. Alerts go on if their topic cannot be used."""

from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.settings.kafka import KafkaSettings

from .side_topics import SideTopic, SideTopics


class IncidentTopic:
    """A sink. Keyed by id, the messages of one incident stay in order."""

    def __init__(self, settings: KafkaSettings, side_topics: SideTopics) -> None:
        self._publisher = side_topics.publisher(SideTopic(settings.incidents_topic))

    def __call__(self, outcome: Outcome) -> None:
        self._publisher.publish(
            (each.incident_id.encode(), each.model_dump_json().encode())
            for each in outcome.incidents
        )
