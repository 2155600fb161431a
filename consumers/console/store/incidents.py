"""Incidents and their alerts, which may arrive in any order and more than once."""

import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from stream_gmm.detection.alerts import Alert
from stream_gmm.incidents.combining import combine
from stream_gmm.incidents.incident import Incident, urgency

from .database import Database, column, scalar
from .merges import merge, shown_as
from .verdicts import update_verdict


def add_incidents(db: Database, parts: Sequence[Incident]) -> None:
    now = time.time()
    db.executemany(
        """INSERT INTO parts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET revision = excluded.revision, document = excluded.document, stored = excluded.stored
        WHERE excluded.revision >= revision""",
        [(p.incident_id, p.part, p.revision, p.model_dump_json(), now) for p in parts],
    )
    for incident_id in dict.fromkeys(part.incident_id for part in parts):
        index_incident(db, incident_id)


def index_incident(db: Database, incident_id: str) -> None:
    """Bring the queue up to date with an incident's parts."""
    if not (whole := incident(db, incident_id)):
        return  # Its parts have just expired, and its row in the queue is about to.
    if whole.merged_into and merge(db, incident_id, whole.merged_into):
        update_verdict(db, shown_as(db, incident_id))
        return
    # A ring is named after what it shares, so one that was merged may come back on its own.
    db.execute("DELETE FROM merges WHERE incident_id = ?", [incident_id])
    times = _seconds(whole.start) or 0, _seconds(whole.end) or 0
    stored = scalar(db, "SELECT max(stored) FROM parts WHERE incident_id = ?", incident_id)
    keys = whole.kind, *times, whole.at_stake, urgency(whole), whole.summary, stored
    db.execute(
        """INSERT INTO incidents (kind, start, latest, money, urgency, summary, stored,
            incident_id) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
        (kind, start, latest, money, urgency, summary, stored) = (?1, ?2, ?3, ?4, ?5, ?6, ?7)""",
        (*keys, incident_id),
    )
    item = whole.movement.item if whole.movement else None
    others = [incident_id, item, *(shared.value for shared in whole.shared)]
    _mention(db, incident_id, whole.player_ids, others, stored)
    update_verdict(db, incident_id)


def add_alerts(db: Database, alerts: Iterable[Alert]) -> None:
    now, touched = time.time(), set()
    for alert in alerts:
        touched.add(shown := shown_as(db, alert.incident_id))
        ids = alert.alert_id, shown, alert.incident_id
        event = alert.player_id, _seconds(alert.timestamp), alert.item, alert.amount, alert.score
        db.execute(
            "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*ids, *event, alert.partition, alert.offset, now, alert.model_dump_json()),
        )
        others = [alert.event_id, alert.counterparty, alert.item, *alert.links.values()]
        _mention(db, shown, [alert.player_id], others, now)
    for incident_id in touched:
        update_verdict(db, incident_id)


def incident(db: Database, incident_id: str) -> Incident | None:
    """An incident, combined from the part that each worker published."""
    documents = column(db, "SELECT document FROM parts WHERE incident_id = ?", incident_id)
    return combine(list(map(Incident.model_validate_json, documents))) if documents else None


def alerts_of(db: Database, incident_id: str, limit: int, skip: int = 0) -> list[Alert]:
    """An incident's alerts, the earliest first."""
    query = "SELECT rowid FROM alerts WHERE incident_id = ? ORDER BY time LIMIT ? OFFSET ?"
    return _alerts(db, f"rowid IN ({query}) ORDER BY time, rowid", incident_id, limit, skip)


def alert_of(db: Database, incident_id: str, alert_id: str) -> Alert | None:
    """The alert with this id if the incident has it, and otherwise its most unlikely alert."""
    named = _alerts(db, "alert_id = ? AND +incident_id = ?", alert_id, incident_id)
    strongest = "SELECT rowid FROM alerts WHERE incident_id = ? ORDER BY score DESC LIMIT 1"
    return next(iter(named or _alerts(db, f"rowid = ({strongest})", incident_id)), None)


def count_alerts(db: Database, incident_id: str, player: str | None = None) -> int:
    if player is None:
        return int(scalar(db, "SELECT count(*) FROM alerts WHERE incident_id = ?", incident_id))
    query = "SELECT count(*) FROM alerts WHERE player = ? AND +incident_id = ?"
    return int(scalar(db, query, player, incident_id))


def alert_times(db: Database, incident_id: str, limit: int) -> list[float]:
    query = "SELECT time FROM alerts WHERE incident_id = ? AND time NOT NULL ORDER BY time LIMIT ?"
    return column(db, query, incident_id, limit)


def members(db: Database, incident_id: str, limit: int, skip: int = 0) -> list[str]:
    query = "SELECT value FROM mentions WHERE incident_id = ? AND member = 1 LIMIT ? OFFSET ?"
    return column(db, query, incident_id, limit, skip)


def _alerts(db: Database, condition: str, *parameters: object) -> list[Alert]:
    documents = column(db, f"SELECT document FROM alerts WHERE {condition}", *parameters)
    return list(map(Alert.model_validate_json, documents))


def _mention(
    db: Database,
    incident_id: str,
    players: Collection[str | None],
    others: Iterable[str | None],
    stored: float,
) -> None:
    """Let a search for any of these players, or other ids, find the incident."""
    db.executemany(
        """INSERT INTO mentions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET member = max(member, excluded.member), stored = max(stored, excluded.stored)""",
        [(value, incident_id, value in players, stored) for value in {*players, *others} if value],
    )


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
