"""Incidents that became part of another, as when a player turns out to belong to a ring."""

import time

from .database import Database, scalar

FAMILY = """(
    WITH RECURSIVE family (id) AS (
        SELECT :incident UNION SELECT incident_id FROM merges JOIN family ON into_id = id
    ) SELECT id FROM family
)"""
"""SQL for the ids of an incident and of all that were merged into it."""


def shown_as(db: Database, incident_id: str) -> str:
    """The incident that this one is now a part of, or else itself."""
    while into := scalar(db, "SELECT into_id FROM merges WHERE incident_id = ?", incident_id):
        incident_id = into
    return incident_id


def merge(db: Database, incident_id: str, into_id: str) -> bool:
    """Move an incident's alerts to another, and return whether it is now merged.

    Two workers may each merge one ring into the other. The second merge is then refused.
    """
    if shown_as(db, incident_id) != incident_id:
        return True
    if (target := shown_as(db, into_id)) == incident_id:
        return False
    db.execute("INSERT INTO merges VALUES (?, ?, ?)", (incident_id, target, time.time()))
    db.execute("UPDATE alerts SET incident_id = ? WHERE incident_id = ?", (target, incident_id))
    db.execute(
        """INSERT INTO mentions SELECT value, ?, member, stored FROM mentions WHERE incident_id = ?
        ON CONFLICT DO UPDATE SET member = max(member, excluded.member)""",
        (target, incident_id),
    )
    for table in ("incidents", "mentions"):
        db.execute(f"DELETE FROM {table} WHERE incident_id = ?", [incident_id])
    return True
