"""Gives the engine the verdicts and labels on the feedback topic. Every worker reads them all."""

import logging
from collections.abc import Iterator

from pydantic import ValidationError

from stream_gmm.decoding import Records
from stream_gmm.detection.feedback import Feedback, complaint
from stream_gmm.settings.kafka import KafkaSettings

from ..kafka.topics import KEPT_FOR_EVER
from .assignment import Assignment
from .side_topics import SideTopic, SideTopics

log = logging.getLogger(__name__)


class FeedbackTopic:
    """A `Task` that applies the records that have arrived since its last call."""

    def __init__(self, settings: KafkaSettings, side_topics: SideTopics) -> None:
        self._subscription = side_topics.subscription(
            SideTopic(settings.feedback_topic, 1, KEPT_FOR_EVER)
        )

    def __call__(self, assignment: Assignment) -> None:
        for records in assignment.follow(self._subscription):
            if feedback := list(_readable(records)):
                assignment.engine.apply_feedback(feedback)
                log.info("applied feedback", extra={"records": len(feedback)})


def _readable(records: Records) -> Iterator[Feedback]:
    for value, offset in zip(records.values, records.offset.tolist(), strict=True):
        try:
            if value:
                yield Feedback.model_validate_json(value)
        except ValidationError as error:
            details = {"offset": offset, "cause": complaint(error)}
            log.warning("passed over a record on the feedback topic", extra=details)
