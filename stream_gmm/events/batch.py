"""Events as columns, and the records that did not become events."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Selection, State
from ..columns.texts import Texts


@dataclass(frozen=True, eq=False)
class EventBatch:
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

    def __len__(self) -> int:
        return len(self.row)

    def take(self, selection: Selection) -> Self:
        return type(self)(*(_take(column, selection) for column in self._columns()))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        if len(batches) == 1:
            return batches[0]
        return cls(*map(_join, zip(*(batch._columns() for batch in batches), strict=True)))

    def state(self) -> State:
        return {column.name: _plain(getattr(self, column.name)) for column in fields(self)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        columns: State = {
            name: Texts.of(v) if isinstance(v, list) else v
            for name, v in state.items()
            if name != "categorical"
        }
        return cls(**columns, categorical=tuple(map(Texts.of, state["categorical"])))

    def _columns(self) -> list[Any]:
        return [getattr(self, column.name) for column in fields(self)]


def _take(column: Any, selection: Selection) -> Any:
    if isinstance(column, tuple):
        return tuple(texts.take(selection) for texts in column)
    return column.take(selection) if isinstance(column, Texts) else column[selection]


def _join(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], tuple):
        return tuple(map(_join, zip(*parts, strict=True)))
    if isinstance(parts[0], Texts):
        return Texts.of([text for part in parts for text in part])
    return np.concatenate(parts)


def _plain(column: Any) -> Any:
    if isinstance(column, tuple):
        return [list(texts) for texts in column]
    return list(column) if isinstance(column, Texts) else column.copy()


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

    @property
    def read(self) -> int:
        return len(self.events) + len(self.rejects) + self.skipped
