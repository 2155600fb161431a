"""Keeps the store current. It runs in a process of its own, so that it cannot slow the pages."""

import logging
import multiprocessing
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from threading import Thread
from typing import TypeAlias

from stream_gmm.decoding import Decoder
from stream_gmm.detection.alerts import Alert
from stream_gmm.detection.feedback import Feedback
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.durations import MINUTE
from stream_gmm.incidents.incident import Incident
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, open_group

from ..schemas import topic_deserializer
from ..sinks.logging import configure_logging
from .store.database import Database, connect, fact, set_fact
from .store.erasure import apply_erasures
from .store.forecasts import replace_forecasts
from .store.retention import expire
from .store.writing import write_alerts, write_events, write_feedback, write_incidents
from .topics import Model, Steps, follow, parsed, publish_verdicts

log = logging.getLogger(__name__)

Job: TypeAlias = Callable[[Database], Steps]

_RETRY_SECONDS = 3
_FOLDER_SECONDS = 5
"""How often the snapshot folder is checked for erasures and new snapshots."""
_FORECAST_SECONDS = 15 * MINUTE


def feed(settings: Settings) -> None:
    """Run until the parent process ends or kills this one, which is safe at any moment."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    configure_logging()
    causes: dict[str, str] = {}
    for purpose, job in _jobs(settings).items():
        Thread(target=_keep_running, args=(settings, purpose, job, causes), daemon=True).start()
    parent = multiprocessing.parent_process()
    with connect(settings.console.store, bulk=True) as db:
        while parent and parent.is_alive():
            if (troubles := _in_words(dict(causes))) != fact(db, "troubles"):
                set_fact(db, "troubles", troubles)
            parent.join(0.5)


def _jobs(settings: Settings) -> dict[str, Job]:
    kafka, console = settings.kafka, settings.console
    days = console.retention_days

    def reader(
        topic: str, model: type[Model], write: Callable[[Database, list[Model]], None]
    ) -> Job:
        return partial(follow, settings, topic, partial(parsed, model), write, days)

    jobs: dict[str, Job] = {
        "read incidents": reader(kafka.incidents_topic, Incident, write_incidents),
        "read alerts": reader(kafka.alerts_topic, Alert, write_alerts),
        "read verdicts": reader(kafka.feedback_topic, Feedback, write_feedback),
        "publish verdicts": partial(publish_verdicts, kafka),
        "read erasures": partial(_erase, settings),
        "remove old data": partial(_expire, settings),
    }
    if settings.events.player and settings.events.time:
        jobs["read segments and churn"] = partial(_forecast, settings)
        if console.event_retention_days:
            jobs["read players' events"] = partial(_follow_events, settings)
    return jobs


def _keep_running(settings: Settings, purpose: str, job: Job, causes: dict[str, str]) -> None:
    """Start a job again whenever it fails, and keep the cause where the pages will show it."""
    while True:
        try:
            with connect(settings.console.store, bulk=True) as db:
                for rest in job(db):
                    causes.pop(purpose, None)
                    time.sleep(rest)
        except Exception as error:
            expected = isinstance(error, StreamGMMError)
            log.error(f"cannot {purpose}", extra={"cause": str(error)}, exc_info=not expected)
            causes[purpose] = str(error) if expected else "an error that is in the console's log"
            time.sleep(_RETRY_SECONDS)


def _in_words(causes: dict[str, str]) -> list[str]:
    """One sentence for each distinct cause, since a broker that is down stops many jobs."""
    stopped = defaultdict(list)
    for purpose, cause in sorted(causes.items()):
        stopped[cause].append(purpose)
    return [f"The console cannot {' or '.join(jobs)}: {cause}" for cause, jobs in stopped.items()]


def _follow_events(settings: Settings, db: Database) -> Steps:
    decoder = Decoder(settings, deserializer=topic_deserializer(settings.schemas))
    return follow(
        settings,
        settings.kafka.topic,
        lambda records: decoder.decode(records).events,
        partial(write_events, settings=settings),
        settings.console.event_retention_days,
        db,
    )


def _expire(settings: Settings, db: Database) -> Steps:
    while True:
        yield 0.01 if expire(db, settings.console) else MINUTE


def _erase(settings: Settings, db: Database) -> Steps:
    """Apply any `forget` that ran on another machine, or before this store was made."""
    store = SnapshotStore(settings.snapshots.directory, writable=False)
    while True:
        apply_erasures(db, store.erasures())
        yield _FOLDER_SECONDS


def _forecast(settings: Settings, db: Database) -> Steps:
    store = SnapshotStore(settings.snapshots.directory, writable=False)
    while True:
        newest = [header.id for header in store.headers()[:1]]
        if newest and newest != fact(db, "snapshot"):
            replace_forecasts(db, open_group(store, settings, for_export=True))
            set_fact(db, "snapshot", newest)
            yield _FORECAST_SECONDS
        yield _FOLDER_SECONDS
