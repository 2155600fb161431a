"""Each player's segment and churn risk, as `stream-gmm players` would export them."""

import csv
import time
from itertools import islice
from tempfile import TemporaryFile

from pydantic import BaseModel

from stream_gmm.engine import Engine

from ...sinks.player_export import write_players
from .database import Database, scalar, transaction

_AT_ONCE = 5000


class Forecast(BaseModel):
    """A field is None until the engine knows it."""

    segment_name: str | None = None
    churn_probability: float | None = None
    revenue_at_risk: float | None = None
    spend: float | None = None
    currency: str | None = None
    transactions: int | None = None
    tenure_days: float | None = None


def replace_forecasts(db: Database, engine: Engine) -> None:
    """Store every player's forecast, in short transactions so that no verdict waits for long."""
    now = time.time()
    with TemporaryFile("w+", encoding="utf-8", newline="") as export:
        write_players(engine, export)
        export.seek(0)
        rows = (_row(line, now) for line in csv.DictReader(export))
        while some := list(islice(rows, _AT_ONCE)):
            with transaction(db):
                db.executemany("REPLACE INTO forecasts VALUES (?, ?, ?)", some)
    db.execute("DELETE FROM forecasts WHERE stored < ?", [now])


def forecast_of(db: Database, player: str) -> Forecast | None:
    document = scalar(db, "SELECT document FROM forecasts WHERE player = ?", player)
    return Forecast.model_validate_json(document) if document else None


def _row(line: dict[str, str], now: float) -> tuple[str, str, float]:
    # The export guards spreadsheets with one leading apostrophe.
    cells = {name: cell.removeprefix("'") for name, cell in line.items() if cell}
    return cells["player_id"], Forecast.model_validate(cells).model_dump_json(), now
