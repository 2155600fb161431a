"""The published form of an incident, the same on the topic and in a file."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import BaseModel

from ..detection.alerts import Shared

Kind: TypeAlias = Literal["player", "ring", "economy"]
Measure: TypeAlias = Literal["amount", "repeats", "crowd"]

MAX_LISTED = 100
"""An incident counts all of its players and alerts, and lists the ids of this many."""
_MAJOR_DOLLARS = 1000
"""Added for a bot, a large ring or an exploit, which does more harm than the money so far."""
_EVEN_ODDS = 1e-6
"""The p-value at which about half of incidents are abuse."""


class Money(BaseModel):
    """What an incident's events moved in one currency. Neither sum is negative."""

    currency: str | None
    money_in: float
    """From players to the game: payments and sinks."""
    money_out: float
    """From the game to players: reversals, payouts and sources."""
    traded: float
    """From one player to another."""
    shortfall: float = 0.0
    """How much less than usual changed hands, where an amount moved down."""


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
    of_flow: bool = False
    """Whether `expected` is the whole flow's, as for an item too new to have its own."""
    role: str | None
    measure: Measure
    start: datetime | None
    end: datetime | None
    players: int
    events: int
    total: float
    """These five are of the events that took part, flagged or not."""
    actual: float
    expected: float
    """For `amount`, the mean amount for one unit, and the usual one. For `repeats`, the most events
    of one player in ten minutes, and the usual number. For `crowd`, the most players in one hour,
    and the most that the hour usually has."""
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
    major: bool = False
    """An exploit, a ring that chance does not explain, or a player with twenty alerts."""
    at_stake: float
    """The largest of the four sums of `Money`, in US dollars. It leaves out money with no rate."""
    priority: float = 0.0
    """`at_stake`, plus money with no rate at 0.1 for the usual amount of one event."""
    money: list[Money]
    p_value: float
    """The smallest of its evidence: the lower, the more certain."""
    player_ids: list[str]
    alert_ids: list[str]
    shared: list[Shared] = []
    """For a ring, the cards, devices and partners that tie its accounts together."""
    movement: Movement | None = None
    """For an economy incident, its main movement."""
    movements: int = 0
    """How many flows and items moved in it."""
    merged: list[str] = []
    """The ids of the incidents that became part of this one. Earlier alerts still carry them."""
    merged_into: str | None = None
    """Set on the last message of an incident that became part of another, which counts it all."""
    part: int = 0
    """Each worker reports the part of a ring or economy incident that is on its partitions."""
    revision: int = 0
    """Of two messages with one `incident_id` and `part`, the higher revision is the later."""


def urgency(incident: Incident) -> float:
    """What to rank by: the money at stake, times the chance that the incident is abuse.

    Each alert adds a dollar, so that incidents which moved no money are ranked too.
    """
    stake = incident.priority + incident.alerts + _MAJOR_DOLLARS * incident.major
    return stake / (1 + incident.p_value / _EVEN_ODDS)
