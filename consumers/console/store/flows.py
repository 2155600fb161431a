"""Hourly totals of each flow and item, to chart an economy incident beside ordinary days."""

from datetime import datetime

from pydantic import BaseModel

from stream_gmm.events.durations import HOUR
from stream_gmm.incidents.incident import Movement
from stream_gmm.monitoring.report.wording import moment

from .database import Database

_MOST_OF_A_PLAYER = 2000


class Hour(BaseModel):
    start: datetime
    events: int
    total: float


def add_to_flows(db: Database, after_row: int) -> None:
    """Count the events that were stored after this row, by item and for the flow as a whole."""
    for item, which in (("''", "TRUE"), ("item", "item != ''")):
        db.execute(
            f"""INSERT INTO flows SELECT type, currency, {item}, CAST(time / {HOUR} AS INTEGER),
                count(*), total(abs(amount)), max(stored)
            FROM events WHERE rowid > ? AND {which} GROUP BY 1, 2, 3, 4
            ON CONFLICT DO UPDATE SET events = events + excluded.events,
                total = total + excluded.total, stored = excluded.stored""",
            [after_row],
        )


def hours_of(db: Database, movement: Movement, since: float, until: float) -> list[Hour]:
    query = """SELECT hour, events, total FROM flows
        WHERE (type, currency, item) = (?, ?, ?) AND hour BETWEEN ? AND ? ORDER BY hour"""
    rows = db.execute(query, (*_key(movement), since // HOUR, until // HOUR))
    return [Hour(start=moment(hour * HOUR), events=n, total=total) for hour, n, total in rows]


def total_of_player(
    db: Database, movement: Movement, player: str, since: float, until: float
) -> tuple[int, float]:
    """How many events of the flow or item a player had in a span of time, and their sum."""
    query = """SELECT count(*), total(abs(amount)) FROM (
            SELECT * FROM events WHERE player = ? AND time BETWEEN ? AND ? LIMIT ?
        ) WHERE (type, currency) = (?, ?) AND ? IN (item, '')"""
    events, total = db.execute(
        query, (player, since, until, _MOST_OF_A_PLAYER, *_key(movement))
    ).fetchone()
    return events, total


def _key(movement: Movement) -> tuple[str, str, str]:
    return movement.type or "", movement.currency or "", movement.item or ""
