"""All that is asked of a Kafka client library. An adapter translates, and decides nothing."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from stream_gmm.decoding import Records
from stream_gmm.errors import SettingsError, StreamGMMError
from stream_gmm.settings.kafka import KafkaSettings

CLIENT_ID = "stream-gmm"
REQUEST_SECONDS = 5
"""How long a question waits for a broker. Publishing waits for `kafka.timeout_seconds`."""
SESSION_SECONDS = 30
"""How long the group waits for a silent worker before it gives its partitions to others."""
HEARTBEAT_SECONDS = 1
METADATA_SECONDS = 5
"""How soon added partitions and returning brokers are noticed."""
BATCH_BYTES = 8 << 20
"""The memory that a batch of records may take, once they are decompressed."""
FETCH_WAIT_SECONDS = 0.1
"""How long a fetch for idle partitions may hold up the next, which may be for a busy one."""
WAITING_SECONDS = 0.25
"""How often a producer calls back while it waits for acknowledgements."""
SIGNATURE = "stream-gmm"
"""The metadata of a worker's commits. A commit without it is an operator's reset.

On the wire a zero byte follows it. confluent-kafka adds one, and reads on until it finds one.
"""

Offsets: TypeAlias = dict[int, int]
"""For each partition, the offset of the next record."""


class BrokerError(StreamGMMError):
    """A request failed. It may succeed later."""


class OutOfRange(BrokerError):
    """The topic no longer holds the offset that is to be read next."""


class TooLarge(BrokerError):
    """The topic takes no message of this size."""


class Fenced(StreamGMMError):
    def __init__(self) -> None:
        super().__init__("another worker has this kafka.instance_id: give each one its own")


class UnusableSecurity(SettingsError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"cannot load the kafka.ssl files with kafka.ssl_key_password: {cause}")


class UnusableOptions(SettingsError):
    def __init__(self, cause: object, settings: KafkaSettings) -> None:
        text = str(cause)
        for secret in settings.options.values():  # A library may quote the value that it refuses.
            text = re.sub(rf"(?<!\w){re.escape(secret.get_secret_value())}(?!\w)", "***", text)
        super().__init__(f"kafka.options: {text}")


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


Failures: TypeAlias = list[tuple[Message, BrokerError]]


class Commit(NamedTuple):
    offset: int
    metadata: str | None

    @property
    def is_a_workers(self) -> bool:
        return (self.metadata or "").startswith(SIGNATURE)


@dataclass(frozen=True)
class Topic:
    name: str
    id: str
    """It differs for a topic made anew. Empty from brokers older than Kafka 2.8."""
    leaders: dict[int, int | None]
    """For each partition, the broker that serves it, if any does."""

    def __post_init__(self) -> None:
        if not self.leaders or self.partitions != list(range(len(self.leaders))):
            raise BrokerError(f"a broker listed only some partitions of {self.name!r}")

    @property
    def partitions(self) -> list[int]:
        return sorted(self.leaders)


OLDEST, NEWEST = -2, -1


def complete(found: Offsets, partitions: Collection[int], at: int) -> Offsets:
    """Refuse a partial answer: a library may omit an offset, or make one up, with no error."""
    lowest = -1 if at >= 0 else 0
    if missing := [each for each in partitions if found.get(each, lowest - 1) < lowest]:
        raise BrokerError(f"no broker gave the offsets of partitions {missing}")
    return found


class Admin(Protocol):
    """Any thread may use it."""

    def describe(self, topic: str) -> Topic | None:
        """None if there is no such topic. Asking never creates one."""

    def create(self, topic: str, partitions: int, configs: Mapping[str, str]) -> None:
        """-1 partitions is the brokers' default. It is no error if the topic exists."""

    def offsets(
        self, topic: str, partitions: Collection[int], at: int, *, uncommitted: bool = False
    ) -> Offsets:
        """At `OLDEST`, `NEWEST`, or a time in milliseconds (-1 where nothing is that late).

        It fails unless it has them all. `NEWEST` stops at an open transaction, unless
        `uncommitted`.
        """

    def close(self) -> None: ...


class Reader(Protocol):
    """Reads one topic outside any group, leaving out aborted transactions.

    A failure may drop records that were already fetched, so seek again after one.
    """

    def seek(self, offsets: Offsets) -> None:
        """Read these partitions alone, from these offsets."""

    def pause(self, partitions: set[int]) -> None:
        """Fetch nothing for these partitions, and go on with all others."""

    def read_schema_headers(self) -> None:
        """From now on, put a schema's id that is in a record's headers in front of its value."""

    def poll(self, seconds: float, budget: int = BATCH_BYTES) -> Records:
        """Whatever has arrived, as soon as there is any, up to about `budget` bytes."""

    def positions(self) -> Offsets:
        """The next offset of each partition, where known. It moves past transaction markers too."""

    def close(self) -> None: ...


class Member(Protocol):
    """A place in the consumer group. It reads no records."""

    def poll(self, on_revoke: Callable[[], None]) -> list[int] | None:
        """Take part in a rebalance, if one is due. Give the partitions held: None until it ends.

        The callback runs before others can get those partitions, and must not call the member.
        """

    def committed(self, partitions: Collection[int]) -> dict[int, Commit]:
        """Partitions with no committed offset are left out."""

    def commit(self, offsets: Offsets) -> None:
        """With `SIGNATURE` as their metadata."""

    def close(self) -> None: ...


class Producer(Protocol):
    def deliver(
        self, messages: Sequence[Message], waiting: Callable[[], None] = lambda: None
    ) -> Failures:
        """Wait until all replicas have each message, or until it fails.

        Meanwhile `waiting` is called every `WAITING_SECONDS`. It may raise, to give up.
        """

    def close(self) -> None: ...


class Client(Protocol):
    """An adapter module."""

    @property
    def Admin(self) -> Callable[[KafkaSettings], Admin]: ...

    @property
    def Reader(self) -> Callable[[KafkaSettings, str], Reader]: ...

    @property
    def Member(self) -> Callable[[KafkaSettings], Member]: ...

    @property
    def Producer(self) -> Callable[[KafkaSettings], Producer]: ...
