"""Fills a store without a broker: from an engine as it runs, or from the files of a replay."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stream_gmm.engine import Engine
from stream_gmm.errors import StreamGMMError
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.settings import Settings

from .store.database import Database, connect, prepare, set_fact, transaction
from .store.forecasts import replace_forecasts
from .store.retention import clear
from .store.verdicts import deliver
from .store.writing import write_alerts, write_events, write_incidents

Model = TypeVar("Model", bound=BaseModel)

_AT_ONCE = 5000
_FORECAST_SECONDS = 10


@contextmanager
def replay_store(path: Path, source: str) -> Iterator[Database]:
    """An empty store, but for the verdicts that were given on an earlier replay into it."""
    prepare(path, "replay")
    with connect(path, bulk=True) as db:
        clear(db)
        set_fact(db, "source", source)
        yield db


class Recorder:
    """A sink."""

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
    """For a stream with no end, whose engine is given the verdicts of a console that is open."""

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


def load(
    db: Database, path: Path, model: type[Model], write: Callable[[Database, list[Model]], None]
) -> None:
    """Store a file of JSON Lines."""

    def parse(number: int, line: str) -> Model:
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
            raise StreamGMMError(f"{path} line {number} is no {model.__name__}: {cause}") from None

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        records = (parse(*each) for each in enumerate(file, 1) if each[1].strip())
        while some := list(islice(records, _AT_ONCE)):
            with transaction(db):
                write(db, some)
