"""Deletes rows that are past their retention, and empties the store for a rebuild."""

import time

from stream_gmm.events.durations import DAY
from stream_gmm.settings.console import ConsoleSettings

from .database import Database, transaction

_OF_INCIDENTS = ("incidents", "parts", "merges", "alerts", "mentions", "forecasts", "labels")
_OF_EVENTS = ("events", "flows", "links")
_AT_ONCE = 2000


def expire(db: Database, settings: ConsoleSettings) -> bool:
    """Delete some expired rows, so as not to hold the lock for long. Return whether any were."""
    days = dict.fromkeys((*_OF_INCIDENTS, "verdicts"), settings.retention_days)
    days |= dict.fromkeys(_OF_EVENTS, settings.event_retention_days)
    before = db.total_changes
    for table, kept in days.items():
        # A verdict that the workers have not been told is never dropped.
        due = "stored < ?1 AND delivered" if table == "verdicts" else "stored < ?1"
        oldest = f"SELECT stored FROM {table} WHERE {due} ORDER BY stored LIMIT {_AT_ONCE}"
        db.execute(
            f"DELETE FROM {table} WHERE {due} AND stored <= (SELECT max(stored) FROM ({oldest}))",
            [time.time() - kept * DAY],
        )
    return db.total_changes > before


def clear(db: Database) -> None:
    """Delete everything but the verdicts and the list of erasures, which may exist nowhere else."""
    with transaction(db):
        for table in (*_OF_INCIDENTS, *_OF_EVENTS):
            db.execute(f"DELETE FROM {table}")
        db.execute("DELETE FROM facts WHERE name != 'origin'")
