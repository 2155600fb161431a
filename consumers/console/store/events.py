"""What players did, flagged or not, and which cards, devices and partners they used."""

import json
import time
from collections.abc import Iterable
from datetime import datetime
from itertools import repeat
from math import inf
from sqlite3 import Row

import msgspec
from pydantic import BaseModel

from stream_gmm.detection.alerts import Alert
from stream_gmm.events.batch import EventBatch
from stream_gmm.events.durations import DAY
from stream_gmm.monitoring.report.wording import moment
from stream_gmm.settings import Settings

from .database import Database, scalar
from .flows import add_to_flows

PARTNER = "counterparty"
"""The field under which trading partners are kept among the links."""
_ITS_ALERT = """SELECT rowid FROM alerts INDEXED BY alerts_by_record
    WHERE (partition, offset, player) = (events.partition, events.offset, events.player)
    AND ifnull(item, '') = events.item AND amount IS events.amount
    AND abs(time - events.time) < 0.001"""
"""SQL for an event's alert. The offset is not enough, since a record may hold several events."""


class Event(BaseModel):
    time: datetime
    event_id: str | None
    type: str | None
    amount: float | None
    currency: str | None
    item: str | None
    quantity: float | None
    counterparty: str | None
    fields: dict[str, str | float]
    """Its links, categories, numbers and carried fields, by name."""
    alert_id: str | None = None
    incident_id: str | None = None
    """Both are set if the event was flagged."""


def add_events(db: Database, events: EventBatch, settings: Settings) -> None:
    names, now = settings.events, time.time()
    if not (names.player and names.time):
        return
    players, times, partners = list(events.player), events.time.tolist(), list(events.counterparty)
    links = dict(zip(names.links, map(list, events.links), strict=True))
    fields: dict[str, Iterable[str | float]] = {
        **dict(zip(names.categorical, events.categorical, strict=True)),
        **links,
        **dict(zip(names.carry, events.carry, strict=True)),
        **dict(zip(names.numeric, events.numeric.T.tolist(), strict=True)),
    }
    documents = (
        msgspec.json.encode(dict(zip(fields, values, strict=True))).decode()
        for _, *values in zip(players, *fields.values(), strict=True)
    )
    rows = zip(
        *(players, times, (each or None for each in events.event_id), events.type),
        events.amount.tolist(),  # SQLite stores NaN as NULL.
        (each or settings.currencies.default for each in events.currency),
        *(events.item, events.quantity.tolist(), partners, documents),
        *(events.partition.tolist(), events.offset.tolist(), repeat(now)),
        strict=False,
    )
    last = scalar(db, "SELECT ifnull(max(rowid), 0) FROM events")
    db.executemany(f"INSERT OR IGNORE INTO events VALUES ({', '.join('?' * 13)})", rows)
    add_to_flows(db, last)
    for field, values in {**links, PARTNER: partners}.items():
        firsts = dict(zip(zip(values[::-1], players[::-1], strict=True), times[::-1], strict=True))
        # A link in daily use is written once a day, which is enough to keep it from expiring.
        db.executemany(
            f"""INSERT INTO links VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET first = min(first, excluded.first), stored = excluded.stored
            WHERE excluded.first < first OR excluded.stored > stored + {DAY}""",
            [(value, field, player, at, now) for (value, player), at in firsts.items() if value],
        )


def events_of(
    db: Database,
    player: str,
    limit: int,
    *,
    skip: int = 0,
    since: float = -inf,
    before: float = inf,
    latest_first: bool = True,
) -> list[Event]:
    """A player's events. If none are stored for the span, the flagged ones come from the alerts."""
    span = "player = ? AND time >= ? AND time < ?"
    order = f"ORDER BY time {'DESC' if latest_first else 'ASC'} LIMIT ? OFFSET ?"
    values = player, since, before
    if not scalar(db, f"SELECT 1 FROM events WHERE {span}", *values):
        query = f"SELECT incident_id, document FROM alerts WHERE {span} {order}"
        return list(map(_flagged_event, db.execute(query, (*values, limit, skip))))
    query = f"""SELECT events.*, alert_id, incident_id
        FROM (SELECT rowid AS id FROM events WHERE {span} {order}) JOIN events ON events.rowid = id
        LEFT JOIN alerts ON alerts.rowid = ({_ITS_ALERT})"""
    return list(map(_event, db.execute(query, (*values, limit, skip))))


def first_seen(db: Database, player: str) -> datetime | None:
    first = scalar(db, "SELECT min(time) FROM events WHERE player = ?", player)
    return None if first is None else moment(first)


def _event(row: Row) -> Event:
    fields = {k: v for k, v in json.loads(row["fields"]).items() if v not in ("", None)}
    known = {name: None if value == "" else value for name, value in dict(row).items()}
    return Event.model_validate(known | {"time": moment(row["time"]), "fields": fields})


def _flagged_event(row: Row) -> Event:
    alert = Alert.model_validate_json(row["document"])
    others = {"time": alert.timestamp, "fields": alert.links | alert.carry}
    return Event.model_validate(vars(alert) | others | {"incident_id": row["incident_id"]})
