"""Stores what the topics or a replay bring, leaving out erased players."""

from collections.abc import Sequence
from itertools import chain

from stream_gmm.detection.alerts import Alert
from stream_gmm.detection.feedback import Feedback
from stream_gmm.events.batch import EventBatch
from stream_gmm.incidents.incident import Incident
from stream_gmm.settings import Settings

from .database import Database
from .erasure import erase_again, without_erased
from .events import add_events
from .incidents import add_alerts, add_incidents
from .verdicts import add_feedback


def write_events(db: Database, events: EventBatch, settings: Settings) -> None:
    add_events(db, events, settings)
    erase_again(db, chain(events.player, events.counterparty))


def write_alerts(db: Database, alerts: Sequence[Alert]) -> None:
    add_alerts(db, alerts)
    erase_again(db, (name for each in alerts for name in (each.player_id, each.counterparty)))


def write_incidents(db: Database, parts: Sequence[Incident]) -> None:
    add_incidents(db, parts)
    partners = (shared.value for part in parts for shared in part.shared)
    erase_again(db, chain(partners, *(part.player_ids for part in parts)))


def write_feedback(db: Database, records: Sequence[Feedback]) -> None:
    add_feedback(db, filter(None, (without_erased(db, each) for each in records)))
