"""What is usual for a player, worked out from their stored events."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, tzinfo
from statistics import median

from pydantic import BaseModel

from ..store.events import Event

SAMPLE = 1000
"""Habits come from at most this many of a player's events, the latest."""
_COMMONEST = 4


class Flow(BaseModel):
    """Events of one type in one currency. The amounts are without their signs."""

    type: str | None
    currency: str | None
    events: int
    median: float
    largest: float
    total: float


class Habits(BaseModel):
    events: int
    since: datetime
    until: datetime
    flows: list[Flow]
    hours: list[int]
    """Events in each hour of the day, in the reader's time zone."""
    fields: dict[str, dict[str, int]]
    """For each field of text, its commonest values and how many events had them."""


def habits(events: Sequence[Event], zone: tzinfo) -> Habits | None:
    if not events:
        return None
    amounts: defaultdict[tuple[str | None, str | None], list[float]] = defaultdict(list)
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for event in events:
        if event.amount is not None:
            amounts[event.type, event.currency].append(abs(event.amount))
        for name, value in event.fields.items():
            if isinstance(value, str):
                values[name][value] += 1
    flows = [
        Flow(
            type=kind,
            currency=currency,
            events=len(each),
            median=median(each),
            largest=max(each),
            total=sum(each),
        )
        for (kind, currency), each in amounts.items()
    ]
    hours = Counter(event.time.astimezone(zone).hour for event in events)
    return Habits(
        events=len(events),
        since=min(event.time for event in events),
        until=max(event.time for event in events),
        flows=sorted(flows, key=lambda flow: -flow.events),
        hours=[hours[hour] for hour in range(24)],
        fields={name: dict(counts.most_common(_COMMONEST)) for name, counts in values.items()},
    )
