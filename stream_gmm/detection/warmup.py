"""Holds the first events back until there are enough to fit a model to."""

from collections.abc import Collection

import numpy as np

from ..columns.arrays import State
from ..events.batch import EventBatch


class Warmup:
    def __init__(self, size: int) -> None:
        self.size = size
        self._held: list[EventBatch] = []

    def __len__(self) -> int:
        return sum(map(len, self._held))

    def hold(self, events: EventBatch) -> None:
        if len(events):
            self._held.append(events)

    def release(self) -> list[EventBatch]:
        """Give up all that is held: first the window to fit, then whatever came after it."""
        if not self._held:
            return []
        events, self._held = EventBatch.join(self._held), []
        parts = events.take(slice(self.size)), events.take(slice(self.size, None))
        return [part for part in parts if len(part)]

    def first_offsets(self) -> dict[int, int]:
        """For each partition with events held, the offset of the first."""
        first: dict[int, int] = {}
        for events in self._held:
            for place in zip(events.partition.tolist(), events.offset.tolist(), strict=True):
                first.setdefault(*place)
        return first

    def state(self) -> State:
        return EventBatch.join(self._held).state() if self._held else {}

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        if state:
            events = EventBatch.from_state(state)
            if partitions is not None:
                events = events.take(np.isin(events.partition, list(partitions)))
            self.hold(events)
