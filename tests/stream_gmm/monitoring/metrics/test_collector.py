import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client import generate_latest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.loop import pump
from stream_gmm.decoding import Decoder
from stream_gmm.decoding.reasons import RejectReason
from stream_gmm.detection.status import Component, ModelStatus
from stream_gmm.detection.verdicts import Verdicts
from stream_gmm.events.batch import Decoded, Reject
from stream_gmm.events.currencies import Unit
from stream_gmm.events.roles import Role
from stream_gmm.incidents.counts import IncidentCounts
from stream_gmm.monitoring.metrics import DaemonStatus, Metrics, collector
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.monitoring.status import Status
from stream_gmm.segments.descriptions import Segment
from support.batches import START, make_events
from support.command import ROOT
from support.http import samples, total
from support.programs import program

GOLDEN = Path(__file__).with_name("metrics.prom")

COMPONENTS = (
    Component(0, 0.75, {"amount": 4.99}, None),
    Component(7, 0.25, {"amount": 49.5}, None),
)
SEGMENTS = (
    Segment(1, "regulars", 30.5, 900.0, {"spend": 29.5}, 0.125),
    Segment(4, "newcomers", 9.5, 47.5, {"spend": 5.0}, None),
)
INCIDENTS = IncidentCounts(Counter(player=3, ring=1), Counter(ring=1), Counter(player=2, ring=1))
STATUS = Status(
    warmup_progress=1.0,
    model=ModelStatus(-3.5, 14.25, 0.0625, COMPONENTS),
    segments=SEGMENTS,
    unit=Unit("USD", 1.0),
    players=40,
    evictions=100,
    partition_changes=200,
    unsure_types={"trade": 3},
)


def scrape(metrics):
    return generate_latest(metrics.registry).decode()


def showing(status):
    metrics = Metrics(Settings(), None, lambda: True)
    metrics.show(status)
    return metrics


@pytest.fixture
def busy(monkeypatch):
    """A daemon's metrics, each with something in it."""
    monkeypatch.setattr(collector, "time", SimpleNamespace(time=lambda: START))
    daemon = DaemonStatus(lag={0: 12, 3: 0}, last_snapshot=START, history_gaps=1, rebalances=2)
    daemon.unusable_topics = {"stream-gmm.models": False}
    daemon.latency.observe(0.03125)
    metrics = Metrics(Settings(), daemon, lambda: True)
    p_value = np.array([0.5, 0.25, 2.0**-11, 2.0**-45])
    flagged, drifted = p_value < 0.001, np.array([False, True, True, True])
    events, ids = make_events(4, amount=2.5, currency="USD", role=Role.PAYMENT), np.ones(2)
    judged = Verdicts(
        events, -np.log(p_value), p_value, flagged, drifted, "ab", ids, ids, ids, "ab"
    )
    reject = Reject(RejectReason.BAD_TIME, "", 0, 0, b"")
    metrics(Outcome(Decoded(make_events(5), [reject], skipped=3), 1, [judged], 2.0**-9))
    metrics.show(STATUS, restored=True)
    metrics.show(replace(STATUS, evictions=106, partition_changes=207, incidents=INCIDENTS))
    return metrics


def test_a_scrape_matches_the_golden_file(busy, tmp_path):
    ours = "".join(line for line in scrape(busy).splitlines(True) if "stream_gmm_" in line)
    (copy := tmp_path / GOLDEN.name).write_text(ours)
    assert ours == GOLDEN.read_text(), f"if the change is meant: cp {copy} {GOLDEN}"


def test_promtool_finds_no_fault(busy):
    command = [program("promtool"), "check", "metrics"]
    result = subprocess.run(command, input=scrape(busy), capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_reference_lists_every_metric_as_it_is(busy):
    def row(family):
        name = family.name + "_total" * (family.type == "counter")
        labels = ", ".join(f"`{label}`" for label in family.samples[0].labels if label != "le")
        return f"| `{name}` | {family.type} | {labels} | {family.documentation} |"

    reference = (ROOT / "docs/metrics.md").read_text().splitlines()
    listed = {line for line in reference if line.startswith("| `stream_gmm_")}
    assert listed == set(map(row, busy.collect()))


@pytest.mark.parametrize("path", ["config/prometheus/rules.yml", "docs/runbook.md"])
def test_rules_and_runbook_name_only_metrics_that_exist(busy, path):
    named = set(re.findall(r"(?<![:\w])stream_gmm_\w+", (ROOT / path).read_text()))
    assert named
    assert named <= {sample.name for family in busy.collect() for sample in family.samples}


def test_every_counter_exists_from_zero(busy):
    def counters(metrics):
        families = [each for each in metrics.collect() if each.type != "gauge"]
        # These are labelled with the stream's own words, which cannot be known before it is read.
        families = [each for each in families if not each.name.endswith(("money", "role_events"))]
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    fresh = Metrics(Settings(), DaemonStatus(), lambda: False)
    assert counters(fresh) == dict.fromkeys(counters(busy), 0)


def test_retired_components_and_segments_leave_no_series():
    metrics = showing(STATUS)
    assert 'component="7"' in scrape(metrics) and 'segment="4"' in scrape(metrics)

    model = replace(STATUS.model, components=COMPONENTS[:1])
    metrics.show(replace(STATUS, model=model, segments=SEGMENTS[:1]))
    text = scrape(metrics)
    assert 'component="0"' in text and 'component="7"' not in text
    assert 'segment="1"' in text and 'segment="4"' not in text


def test_users_text_stays_text_in_labels():
    odd = 'gems"} 1\nstream_gmm_players{a="\\日本'
    model = replace(STATUS.model, components=(Component(0, 1.0, {odd: 2.0}, None),))
    text = scrape(showing(replace(STATUS, model=model, unit=Unit(odd, 1.0))))

    assert [s.labels["feature"] for s in samples(text, "component_mean")] == [odd]
    assert [s.labels["currency"] for s in samples(text, "currency_info")] == [odd]
    assert total(text, "players") == 40


def test_money_is_summed_by_currency_and_role_under_few_labels():
    settings = Settings(detection={"warmup_events": 10})
    metrics, junk = showing(None), [f"JUNK{i}" for i in range(500)]
    events = make_events(
        type=["reward", "spend", "spend", *["reward"] * 500, "refund"],
        amount=[120, -30, np.nan, *[1] * 500, 4.5],
        currency=["GOLD"] * 3 + junk + ["USD"],
    )
    batches = [Decoded(events.take(part)) for part in (slice(1), slice(1, -1), slice(-1, None))]
    pump([*batches, None], Engine(settings), [metrics])
    metrics.show(None)
    found = samples(scrape(metrics), "money_total")
    sums = {(s.labels["currency"], s.labels["role"]): s.value for s in found}
    assert (sums["GOLD", "source"], sums["GOLD", "sink"], sums["USD", "reversal"]) == (120, 30, 4.5)
    assert sum(sums.values()) == 654.5
    assert len({currency for currency, _ in sums}) < 50


def test_counts_that_come_with_a_snapshot_are_not_news():
    metrics = showing(STATUS)
    metrics.show(replace(STATUS, evictions=105))
    metrics.show(None, restored=True)
    metrics.show(replace(STATUS, evictions=70), restored=True)
    metrics.show(replace(STATUS, evictions=72))
    metrics.show(replace(STATUS, evictions=900), restored=True)
    assert total(scrape(metrics), "evicted_players_total") == 7


def test_every_record_is_accounted_for_and_no_player_is_named():
    settings = Settings(detection={"warmup_events": 50}, players={"max_players": 100})
    engine, metrics = Engine(settings), Metrics(settings, None, lambda: True)
    events = [
        {"event_id": i, "player_id": f"who-{i}", "timestamp": START + i, "amount": 1 + i % 9}
        for i in range(300)
    ]
    metrics.show(engine.status())
    pump([Decoder(settings).decode_objects([*events, *events[:7], {}, {}])], engine, [metrics])
    metrics.show(engine.status())

    text = scrape(metrics)
    names = "records", "events", "duplicate_events", "rejected_events", "evicted_players"
    assert [total(text, f"{name}_total") for name in names] == [309, 300, 7, 2, 200]
    assert "who-" not in text
