"""The published form of an alert, the same on the topic and in a file."""

from datetime import datetime

from pydantic import BaseModel


class Reason(BaseModel):
    """One feature's part in making an event unlikely."""

    feature: str
    share: float
    """The shares of an alert's reasons sum to 1."""
    actual: float | str | None
    typical: float | str | None
    """Both in the user's units: money in the event's currency, seconds, counts, categories."""
    text: str
    signal: float = 0.0
    """The signal behind the reason, before calibration. Feedback hands it back."""


class AmountComponent(BaseModel):
    """One log-normal component of the mixture that an amount was judged by."""

    weight: float
    median: float
    """Without its sign, in the event's currency."""
    log_deviation: float
    """The standard deviation of the amount's natural logarithm."""


class Shared(BaseModel):
    """What the accounts of a ring have in common: a card, a device or a trading partner."""

    field: str
    value: str


class Alert(BaseModel):
    """A flagged event and why it was flagged."""

    alert_id: str
    """The same whenever this record is processed again."""
    incident_id: str
    """Shared by the alerts of one player's burst."""
    event_id: str | None
    player_id: str | None
    timestamp: datetime | None
    type: str | None
    amount: float | None
    currency: str | None
    score: float
    p_value: float
    summary: str
    """The main reason, as one plain sentence."""
    reasons: list[Reason]
    partition: int
    offset: int
    dollars: float | None = None
    """The amount in US dollars; None in a game's own currency."""
    role: str | None = None
    """What the event's type does with money; None if that is in doubt."""
    item: str | None = None
    quantity: float | None = None
    counterparty: str | None = None
    links: dict[str, str] = {}
    carry: dict[str, str] = {}
    """Both by field, as `events.links` and `events.carry` name them."""
    expected: list[AmountComponent] = []
    """The amounts that were expected, given the flow, the item and the player."""
    shared: Shared | None = None
    """Set if the event was flagged for what its account shares with others."""
