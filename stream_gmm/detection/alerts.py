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
