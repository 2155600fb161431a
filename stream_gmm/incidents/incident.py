"""The published form of an incident, the same on the topic and in a file."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import BaseModel

from ..detection.alerts import Shared

Kind: TypeAlias = Literal["player", "ring", "economy"]
Measure: TypeAlias = Literal["amount", "events"]

MAX_LISTED = 100
"""An incident counts all of its players and alerts, and lists the ids of this many."""


class Money(BaseModel):
    """What an incident's events moved in one currency. Neither sum is negative."""

    currency: str | None
    money_in: float
    """From players to the game: payments and sinks."""
    money_out: float
    """From the game to players: reversals, payouts and sources."""
    traded: float
    """From one player to another."""


class Point(BaseModel):
    """A movement's measure over one span of event time."""

    start: datetime
    end: datetime
    events: int
    actual: float
    expected: float


class Movement(BaseModel):
    """What moved in an economy incident: a flow, which is a type and a currency, or one item."""

    type: str | None
    currency: str | None
    item: str | None
    role: str | None
    measure: Measure
    """Whether the amount of one event changed, or the number of events."""
    events: int
    """How many events took part, flagged or not."""
    actual: float
    expected: float
    """Both are the typical amount of one event, or else the number of events since the start."""
    series: list[Point] = []


class Incident(BaseModel):
    """Alerts that have one cause. It is published when it opens, and again as it changes."""

    incident_id: str
    kind: Kind
    open: bool
    start: datetime | None
    end: datetime | None
    """The event times of its first and latest events; None in a stream without times."""
    players: int
    alerts: int
    summary: str
    at_stake: float
    """The largest of money in, money out and money traded, in US dollars, to rank by."""
    money: list[Money]
    p_value: float
    """The smallest of its evidence: the lower, the more certain."""
    player_ids: list[str]
    alert_ids: list[str]
    shared: list[Shared] = []
    """For a ring, the cards, devices and partners that tie its accounts together."""
    movement: Movement | None = None
    """Set for an economy incident."""
    merged_into: str | None = None
    """Set on the last message of an incident that became part of another, which counts it all."""
    part: int = 0
    """Each worker reports the part of a ring or economy incident that is on its partitions."""
    revision: int = 0
    """Of two messages with one `incident_id` and `part`, the higher revision is the later."""
