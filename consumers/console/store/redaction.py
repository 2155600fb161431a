"""Takes an erased player's id out of what is kept for others: shared incidents, and notes."""

import json
import re
from string import punctuation
from typing import Any

from .database import Database, scalar
from .incidents import index_incident
from .merges import FAMILY

ERASED = "(erased)"
_SENTENCES = ("summary", "text")
_IDS = ("counterparty", "value", "actual", "typical")
"""These and `_SENTENCES` are the keys of an incident or an alert that may name another player."""


def words_of(text: str) -> set[str]:
    """The words of a note, with and without inner punctuation. Any may be a player's id."""
    return {word.strip(punctuation) for word in text.split()} | {*re.findall(r"[\w-]+", text)}


def redacted(text: str, player: str) -> str:
    """Replace the id where it is a whole word, and not a part of a number.

    >>> redacted("Player 7 paid 7.50 to 77.", "7")
    'Player (erased) paid 7.50 to 77.'
    """
    word = rf"(?<!\d[.,]){player}(?![.,]\d)" if player.isdigit() else re.escape(player)
    return re.sub(rf"(?<!\w){word}(?!\w)", ERASED, text)


def redact_notes(db: Database, player: str) -> None:
    for table in ("verdicts", "labels"):
        query = f"SELECT rowid, note FROM {table} WHERE instr(note, ?)"
        notes = [(redacted(note, player), row) for row, note in db.execute(query, [player])]
        db.executemany(f"UPDATE OR REPLACE {table} SET note = ? WHERE rowid = ?", notes)


def redact_incident(db: Database, incident_id: str, player: str) -> None:
    """Call it once the player's own alerts have been deleted."""
    values = {"incident": incident_id, "player": player}
    for table in ("parts", "alerts"):
        query = f"SELECT rowid, document FROM {table} WHERE incident_id IN {FAMILY}"
        for row, document in db.execute(query, values).fetchall():
            if (after := _without(player, before := json.loads(document))) != before:
                db.execute(
                    f"UPDATE {table} SET document = ? WHERE rowid = ?", (json.dumps(after), row)
                )
    # The cards, devices and event ids that only the deleted alerts held go too.
    db.execute(
        """DELETE FROM mentions WHERE incident_id = :incident AND (value = :player OR NOT member
            AND value NOT IN (SELECT atom FROM alerts, json_tree(document)
                WHERE alerts.incident_id = :incident AND type = 'text'))""",
        values,
    )
    if scalar(db, "SELECT 1 FROM incidents WHERE incident_id = ?", incident_id):
        index_incident(db, incident_id)


def _without(player: str, value: Any, key: str = "") -> Any:
    """A copy of parsed JSON that does not name the player."""
    if isinstance(value, dict):
        return {name: _without(player, each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_without(player, each) for each in value if key != "player_ids" or each != player]
    if key in _SENTENCES:
        return redacted(value, player)
    return ERASED if key in _IDS and value == player else value
