"""Whichever fields a stream has, it is judged, explained, saved, exported and drawn."""

import json
from itertools import product

import numpy as np
import pytest

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.consumers.loop import pump
from stream_gmm.monitoring.metrics import Metrics
from stream_gmm.monitoring.report import Report, render
from stream_gmm.simulation import Economy
from stream_gmm.snapshots import dumps, loads
from support.batches import alerts, column

LINES = b"".join(Economy(players=300, days=20, abuse=0.02).json_lines()).splitlines()
EVENTS = [json.loads(line) | {"level": number % 40} for number, line in enumerate(LINES)]

CHOICES = {
    "player": ["player_id", False],
    "time": ["timestamp", False],
    "amount": ["amount", False],
    "numeric": [[], ["level"]],
    "categorical": [[], ["country"]],
}
SHAPES = [dict(zip(CHOICES, each, strict=True)) for each in product(*CHOICES.values())]


@pytest.mark.parametrize("shape", [s for s in SHAPES if s["amount"] or s["numeric"]], ids=str)
def test_a_stream_of_this_shape_goes_through_every_part(shape):
    settings = Settings(events=shape, detection={"alert_rate": 0.02}, churn={"horizon_days": 4})
    decoder, engine, resumed = Decoder(settings), Engine(settings), Engine(settings)
    report, metrics = Report(settings), Metrics(settings, None, lambda: True)
    pump([decoder.decode_objects(EVENTS[:2000])], engine, [report, metrics])
    metrics.show(engine.status())
    assert '<section id="incidents">' in render(report.freeze(engine.status()), show_players=True)
    assert metrics.registry.get_sample_value("stream_gmm_events_total") == 2000

    resumed.restore(loads(dumps(engine.state())))
    resumed.merge(engine.model(), 0)
    rest = decoder.decode_objects(EVENTS[2000:]).events
    unbroken, restarted = engine.process(rest), resumed.process(rest)
    assert np.isfinite(column(unbroken, "score")).all()
    assert column(restarted, "score") == pytest.approx(column(unbroken, "score"))
    for alert in alerts(unbroken):
        assert sum(reason.share for reason in alert.reasons) == pytest.approx(1)
        assert "nan" not in alert.model_dump_json().lower()
