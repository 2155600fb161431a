"""All of a worker's clients."""

from contextlib import ExitStack, closing

from stream_gmm.settings.kafka import KafkaSettings

from ..kafka import client_for
from ..kafka.client import Producer, Reader
from ..kafka.topics import create_if_missing, input_topic
from .membership import Membership


class Connections:
    """Membership is apart from reading, so a rebalance can never move the reader unasked."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._client = settings, client_for(settings)
        with ExitStack() as exits:
            self._exits = exits
            self.admin = exits.enter_context(closing(self._client.Admin(settings)))
            self.topic = input_topic(self.admin, settings)
            """As it was at the start."""
            for name in (settings.alerts_topic, settings.dead_letter_topic):
                create_if_missing(self.admin, name)
            self.producer, self.reader = self.new_producer(), self.new_reader(settings.topic)
            self.member = Membership(lambda: self._client.Member(settings))
            self._exits = exits.pop_all()

    def new_producer(self) -> Producer:
        return self._exits.enter_context(closing(self._client.Producer(self._settings)))

    def new_reader(self, topic: str) -> Reader:
        return self._exits.enter_context(closing(self._client.Reader(self._settings, topic)))

    def close(self) -> None:
        """Leave the group first, since the other workers wait for that."""
        with self._exits:
            self.member.close()
