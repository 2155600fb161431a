"""Whether what the console shows is current."""

from pydantic import BaseModel

from ..store.database import Database, Origin, fact, scalar
from ..store.verdicts import undelivered


class StatusView(BaseModel):
    origin: Origin
    source: str
    """Where the contents come from, in words."""
    troubles: list[str]
    lag: int
    """Records on the topics that have not been read yet."""
    verdicts_are_sent: bool
    """False for a replay's results, where there is no engine to tell."""
    undelivered_verdicts: int
    incidents_received: int
    """It grows when a new incident comes."""


def status_view(db: Database) -> StatusView:
    sent = fact(db, "verdicts_are_sent", False)
    return StatusView(
        origin=fact(db, "origin"),
        source=fact(db, "source", ""),
        troubles=fact(db, "troubles", []),
        lag=scalar(db, "SELECT total(value) FROM facts WHERE name LIKE 'lag of %'"),
        verdicts_are_sent=sent,
        undelivered_verdicts=undelivered(db) if sent else 0,
        incidents_received=scalar(db, "SELECT ifnull(max(number), 0) FROM incidents"),
    )
