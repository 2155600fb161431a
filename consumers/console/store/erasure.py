"""Erases players, and keeps the topics from bringing them back."""

import json
import math
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stream_gmm.columns.texts import Texts

from .database import Database, connect, scalar, transaction
from .events import PARTNER
from .incidents import index_incident
from .merges import FAMILY

ERASED = "(erased)"
_SENTENCES = ("summary", "text")
_IDS = ("counterparty", "value", "actual", "typical")


def forget(path: Path, players: Sequence[str]) -> None:
    """Erase all that the store at `path`, if there is one, holds of these players."""
    if not path.exists():
        return
    with connect(path) as db:
        with transaction(db):
            remember(db, dict.fromkeys(Texts.of(players).keys.tolist(), time.time()).items())
            for player in players:
                _erase(db, player, math.inf)
            # Until they are merged or emptied, the search index and the log hold deleted text.
            db.execute("INSERT INTO summaries (summaries) VALUES ('optimize')")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def remember(db: Database, erasures: Iterable[tuple[int, float]]) -> None:
    """Note who was erased when, each by the hash of their id."""
    db.executemany(
        "INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO UPDATE SET time = max(time, ?2)",
        [(int(np.uint64(key).view(np.int64)), when) for key, when in erasures],
    )


def erase_again(db: Database, players: Iterable[str | None]) -> None:
    """Call it in the transaction that stored records of these players.

    What a player does after the erasure is kept, or asking for one would hide an abuser for good.
    """
    for player, when in erased(db, players).items():
        _erase(db, player, when)


def erased(db: Database, players: Iterable[str | None]) -> dict[str, float]:
    """Those of these players who have been erased, and when."""
    if not scalar(db, "SELECT 1 FROM forgotten"):
        return {}
    named = [player for player in set(players) if player]
    by_key = dict(zip(Texts.of(named).keys.view(np.int64).tolist(), named, strict=True))
    query = "SELECT key, time FROM forgotten WHERE key IN (SELECT value FROM json_each(?))"
    return {by_key[key]: when for key, when in db.execute(query, [json.dumps(list(by_key))])}


def _erase(db: Database, player: str, before: float) -> None:
    values = {"player": player, "before": before, "partner": PARTNER, "erased": ERASED}
    for statement in (
        """UPDATE events SET counterparty = :erased WHERE counterparty = :player AND time <= :before
        AND player IN (SELECT player FROM links WHERE value = :player AND field = :partner)""",
        "DELETE FROM links WHERE value = :player AND field = :partner AND first <= :before",
        "DELETE FROM links WHERE player = :player AND first <= :before",
        "DELETE FROM events WHERE player = :player AND time <= :before",
        "DELETE FROM alerts WHERE player = :player AND ifnull(time, 0) <= :before",
        "DELETE FROM labels WHERE player = :player AND time <= :before",
        "DELETE FROM forecasts WHERE player = :player AND stored <= :before",
    ):
        db.execute(statement, values)
    query = """SELECT incident_id, member AND kind = 'player' FROM mentions
        LEFT JOIN incidents USING (incident_id) WHERE value = ? AND ifnull(start, 0) <= ?"""
    for incident_id, own in db.execute(query, (player, before)).fetchall():
        db.execute(
            "DELETE FROM mentions WHERE value = ? AND incident_id = ?", (player, incident_id)
        )
        if own:
            for table in ("incidents", "parts", "alerts", "mentions", "verdicts"):
                db.execute(f"DELETE FROM {table} WHERE incident_id = ?", [incident_id])
        else:
            _leave(db, incident_id, player)


def _leave(db: Database, incident_id: str, player: str) -> None:
    """Take a player's id out of an incident that is also about others."""
    word = re.compile(rf"(?<![\w.,]){re.escape(player)}(?!\w|[.,]\d)")

    def without(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: without(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [without(each) for each in value if name != "player_ids" or each != player]
        if name in _SENTENCES:
            return word.sub(ERASED, value)
        return ERASED if name in _IDS and value == player else value

    family = {"incident": incident_id}
    for table in ("parts", "alerts"):
        query = f"SELECT rowid, document FROM {table} WHERE incident_id IN {FAMILY}"
        for row, document in db.execute(query, family).fetchall():
            if (after := without(before := json.loads(document))) != before:
                db.execute(
                    f"UPDATE {table} SET document = ? WHERE rowid = ?", (json.dumps(after), row)
                )
    query = f"SELECT rowid, note FROM verdicts WHERE incident_id IN {FAMILY}"
    for row, note in db.execute(query, family).fetchall():
        db.execute("UPDATE verdicts SET note = ? WHERE rowid = ?", (word.sub(ERASED, note), row))
    if scalar(db, "SELECT 1 FROM incidents WHERE incident_id = ?", incident_id):
        index_incident(db, incident_id)
