"""Publishes alerts and rejected records, and goes no further until the brokers have them."""

import time
from contextlib import suppress

from stream_gmm.detection.alerts import Alert
from stream_gmm.events.batch import Reject
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.settings.kafka import KafkaSettings

from ..kafka.client import Admin, BrokerError, Failures, Message, Producer, TooLarge
from ..kafka.topics import create_if_missing
from .health import Health, Trouble

_TRUNCATED = ("truncated", b"true")
_LOOK_SECONDS = 2
_SLOW_SECONDS = 10
"""After so long without an answer the worker is not ready, and would stop without one."""


class Undelivered(Exception):
    """The worker was told to stop with messages undelivered. Its state must not be saved."""


class Outbox:
    """A sink. Because it waits, no commit or snapshot can get ahead of what was delivered."""

    def __init__(
        self, settings: KafkaSettings, admin: Admin, producer: Producer, health: Health
    ) -> None:
        self._settings, self._admin, self._producer = settings, admin, producer
        self._health = health
        self._sent_at = self._look_at = 0.0

    def __call__(self, outcome: Outcome) -> None:
        rejects = outcome.decoded.rejects if outcome.decoded else []
        alerts = [self._alert(alert) for each in outcome.verdicts for alert in each.alerts]
        self._deliver([*alerts, *map(self._dead_letter, rejects)])

    def _alert(self, alert: Alert) -> Message:
        key = alert.player_id.encode() if alert.player_id else None
        return Message(self._settings.alerts_topic, key, alert.model_dump_json().encode())

    def _dead_letter(self, reject: Reject) -> Message:
        headers = [
            ("reason", reject.reason.encode()),
            ("detail", reject.detail.encode(errors="replace")),
            ("topic", self._settings.topic.encode()),
            ("partition", b"%d" % reject.partition),
            ("offset", b"%d" % reject.offset),
        ]
        return Message(self._settings.dead_letter_topic, reject.key, reject.raw or b"", headers)

    def _deliver(self, messages: list[Message]) -> None:
        while messages:
            with self._health.guard(Trouble.PUBLISHING):
                failures = self._send(messages)
                messages = [message for message, _ in failures]
                if failures:
                    message, error = failures[0]
                    create_if_missing(self._admin, message.topic)
                    raise BrokerError(f"to {message.topic}: {error}")
                return
            if self._health.stopping:
                raise Undelivered
            self._health.pause()

    def _send(self, messages: list[Message]) -> Failures:
        """Brokers refuse a whole batch for its size, so halve it until the cause stands alone."""
        self._sent_at = time.monotonic()
        self._look_at = self._sent_at + _LOOK_SECONDS
        failures = self._producer.deliver(messages, self._wait) if messages else []
        large = [message for message, error in failures if isinstance(error, TooLarge)]
        if not large:
            return failures
        if len(messages) > 1:
            others = [failure for failure in failures if not isinstance(failure[1], TooLarge)]
            middle = len(large) // 2
            return others + self._send(large[:middle]) + self._send(large[middle:])
        [message] = large
        if message.topic == self._settings.dead_letter_topic and (message.key or message.value):
            return self._send([_halved(message)])
        return failures

    def _wait(self) -> None:
        """Stay alive while the brokers are slow. Sending again would only add duplicates."""
        self._health.beat()
        if time.monotonic() < self._look_at:
            return
        if (waited := time.monotonic() - self._sent_at) > _SLOW_SECONDS:
            with self._health.guard(Trouble.PUBLISHING):
                raise BrokerError(f"the brokers have not answered for {waited:.0f} seconds")
            if self._health.stopping:
                raise Undelivered
        if not self._health.has(Trouble.UNREACHABLE):
            with suppress(BrokerError):  # The clients would wait for a deleted topic to come back.
                for topic in (self._settings.alerts_topic, self._settings.dead_letter_topic):
                    create_if_missing(self._admin, topic)
        self._look_at = time.monotonic() + _LOOK_SECONDS


def _halved(letter: Message) -> Message:
    """A dead letter cut to half its size. Its headers still say where the whole record is."""
    topic, key, value, headers = letter
    longest = max(len(key or b""), len(value or b"")) // 2
    headers = headers if _TRUNCATED in headers else [*headers, _TRUNCATED]
    return Message(topic, key and key[:longest], value and value[:longest], headers)
