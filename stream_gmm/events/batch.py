"""Events as columns, and the records that did not become events."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..columns.arrays import Bools, Floats, Ints
from ..columns.columnar import Columnar
from ..columns.texts import Texts


@dataclass(frozen=True, eq=False)
class EventBatch(Columnar):
    """Clean events in stream order. An absent number is NaN, an absent text is empty."""

    row: Ints
    """The record's place in a replayed log, from 0. On a topic, its offset."""
    partition: Ints
    offset: Ints
    """With `partition`, the record's place in its topic. In a plain log, `row` in partition 0."""
    event_id: Texts
    player: Texts
    time: Floats
    """Seconds since the epoch."""
    type: Texts
    currency: Texts
    amount: Floats
    """In whole units of the event's own currency."""
    dollars: Floats
    """The amount on one scale for all currencies. It equals `amount` until the engine converts."""
    numeric: Floats
    """Shape (events, fields), in the order of `events.numeric`."""
    categorical: tuple[Texts, ...]
    """In the order of `events.categorical`."""

    item: Texts
    quantity: Floats
    """How many of the item. The amount is for all of them."""
    counterparty: Texts
    links: tuple[Texts, ...]
    """In the order of `events.links`."""
    carry: tuple[Texts, ...]
    """In the order of `events.carry`."""
    record_time: Floats
    """The Kafka record's own timestamp, in seconds since the epoch."""
    role: Ints
    """A `Role`. It is 0 until the engine assigns it."""

    def __len__(self) -> int:
        return len(self.row)


class Reject(NamedTuple):
    """A record that could not be used."""

    reason: str
    """One of a small fixed set, fit for a metric's label."""
    detail: str
    """The cause in words, with the field and its value where there is one."""
    partition: int
    offset: int
    raw: bytes | None
    """The record as it arrived; None for a tombstone."""
    key: bytes | None = None
    place: str = ""
    """Where a person finds it in a log, such as `sales.csv line 12`."""


@dataclass(frozen=True, eq=False)
class Decoded:
    """What became of some records: each is an event, a reject, or skipped by the filter."""

    events: EventBatch
    rejects: list[Reject] = field(default_factory=list)
    skipped: int = 0
    labels: Bools | None = None
    """For a backtest, which events are known abuse. The engine is given `events` alone."""
    reordered: bool = False
    """Whether the log was sorted by time, so that rows do not come in their order."""

    @property
    def read(self) -> int:
        return len(self.events) + len(self.rejects) + self.skipped
