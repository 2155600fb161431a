"""Finding a topic and its offsets, making one, and filling one."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from stream_gmm.errors import StreamGMMError
from stream_gmm.settings.kafka import KafkaSettings

from . import client_for
from .client import NEWEST, OLDEST, REQUEST_SECONDS, Admin, BrokerError, Message, Topic


class Bounds(NamedTuple):
    """What a partition holds."""

    oldest: int
    stable: int
    """Reading stops here while a transaction is open."""
    end: int


KEPT_FOR_EVER = {"retention.ms": "-1"}
"""For feedback: verdicts are few, and the console is rebuilt from them."""


def input_topic(admin: Admin, settings: KafkaSettings) -> Topic:
    topic = admin.describe(settings.topic)
    if topic is None:
        raise StreamGMMError(
            f"there is no topic {settings.topic!r} at {settings.bootstrap_servers}: "
            "create it, or name yours in kafka.topic"
        )
    return topic


def existing(admin: Admin, name: str) -> Topic:
    """A broker that has just started may not know of a topic, so its absence may pass."""
    topic = admin.describe(name)
    if topic is None:
        raise BrokerError(f"there is no topic {name!r}")
    return topic


def bounds_of(admin: Admin, topic: Topic, partitions: Collection[int]) -> dict[int, Bounds]:
    """Partitions whose leaders do not answer are left out, and do not hold up the others."""

    def ask(some: list[int]) -> dict[int, Bounds]:
        oldest, stable = (admin.offsets(topic.name, some, at) for at in (OLDEST, NEWEST))
        end = admin.offsets(topic.name, some, NEWEST, uncommitted=True)
        return {each: Bounds(oldest[each], stable[each], end[each]) for each in some}

    led = [each for each in partitions if topic.leaders.get(each) is not None]
    leaders = {topic.leaders[each] for each in led}
    if len(leaders) > 1:
        with suppress(BrokerError):
            return ask(led)
    found: dict[int, Bounds] = {}
    for leader in leaders:
        with suppress(BrokerError):
            found |= ask([each for each in led if topic.leaders[each] == leader])
    return found


def create_if_missing(
    admin: Admin, topic: str, partitions: int = -1, configs: Mapping[str, str] | None = None
) -> None:
    # Look first: where topics are made by an administrator, a request to create one is refused.
    if admin.describe(topic) is not None:
        return
    try:
        admin.create(topic, partitions, configs or {})
    except BrokerError as error:
        raise BrokerError(f"cannot create the topic {topic!r}: {error}") from error
    deadline = time.monotonic() + REQUEST_SECONDS
    while time.monotonic() < deadline and not _is_served(admin, topic):
        time.sleep(0.1)


def _is_served(admin: Admin, name: str) -> bool:
    """The brokers hear of a new topic a moment after the controller has made it."""
    topic = admin.describe(name)
    return bool(topic and len(bounds_of(admin, topic, topic.partitions)) == len(topic.leaders))


def produce(
    settings: KafkaSettings, batches: Iterable[Sequence[tuple[bytes, bytes]]], partitions: int
) -> None:
    """Write keys and values to the input topic, which gets this many partitions if it is new."""
    client = client_for(settings)
    with closing(client.Admin(settings)) as admin:
        create_if_missing(admin, settings.topic, partitions)
    with closing(client.Producer(settings)) as producer:
        for batch in batches:
            if failures := producer.deliver([Message(settings.topic, *each) for each in batch]):
                _, error = failures[0]
                raise BrokerError(f"cannot write to the topic {settings.topic!r}: {error}")
