"""Fills a store from an engine in the same process, for `replay --console` and the demo."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_gmm.engine import Engine
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.settings import Settings

from .store.database import Database, connect, prepare, set_fact, transaction
from .store.forecasts import replace_forecasts
from .store.retention import clear
from .store.verdicts import deliver
from .store.writing import write_alerts, write_events, write_incidents

_FORECAST_SECONDS = 10


@contextmanager
def replay_store(path: Path, source: str) -> Iterator[Database]:
    """Open a store and empty it, except for the verdicts given on an earlier replay into it."""
    prepare(path, "replay")
    with connect(path, bulk=True) as db:
        clear(db)
        set_fact(db, "source", source)
        yield db


class Recorder:
    """A sink that stores events, alerts and incidents, and at the end each player's forecast."""

    def __init__(self, db: Database, engine: Engine, settings: Settings) -> None:
        self._db, self._engine, self._settings = db, engine, settings

    def __call__(self, outcome: Outcome) -> None:
        with transaction(self._db):
            for verdicts in outcome.verdicts:
                write_events(self._db, verdicts.events, self._settings)
                write_alerts(self._db, list(verdicts.alerts))
            write_incidents(self._db, outcome.incidents)
        if outcome.decoded is None:
            self._forecast()

    def _forecast(self) -> None:
        if self._settings.events.player and self._settings.events.time:
            replace_forecasts(self._db, self._engine)


class LiveRecorder(Recorder):
    """For an endless stream. It renews the forecasts, and passes new verdicts to the engine."""

    def __init__(self, db: Database, engine: Engine, settings: Settings) -> None:
        super().__init__(db, engine, settings)
        self._next_forecast = 0.0
        set_fact(db, "verdicts_are_sent", True)

    def __call__(self, outcome: Outcome) -> None:
        super().__call__(outcome)
        deliver(self._db, self._engine.apply_feedback)
        if time.monotonic() >= self._next_forecast and not self._engine.segments.obstacle:
            self._forecast()
            self._next_forecast = time.monotonic() + _FORECAST_SECONDS
