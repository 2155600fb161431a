"""Each story is given to `promtool test rules`, and names every alert that it should raise."""

import json
import subprocess

import numpy as np
import pytest
import yaml

from support.command import ROOT
from support.programs import program

RULES = ROOT / "config/prometheus/rules.yml"
HOUR, DAY = 60, 1440
P_VALUES = 1e-11, 1e-9, 1e-7


class Worker:
    """One healthy worker's series, a sample a minute, for a story to spoil. NaN is no sample."""

    def __init__(self, events_a_minute=6000, minutes=2 * HOUR, alert_rate=0.001, seed=0):
        random = np.random.default_rng(seed)
        self.now = 60.0 * np.arange(minutes + 1)
        rhythm = 1 + 0.8 * np.sin(2 * np.pi * self.now / 86400)
        events = random.poisson(events_a_minute * rhythm)
        # Calibration may be off by a factor of two, and any producer sends a few bad records.
        self.counts = {
            "events_total": events,
            "anomalies_total": random.binomial(events, 2 * alert_rate),
            'rejected_events_total{reason="malformed"}': random.binomial(events, 0.002),
            "skipped_events_total": 0,
            "drifted_events_total": 0,
            **{f'anomaly_p_value_bucket{{le="{edge}"}}': 0 for edge in P_VALUES},
            'incidents_total{kind="economy"}': 0,
            **{
                f'major_incidents_total{{kind="{kind}"}}': 0
                for kind in ("economy", "ring", "player")
            },
            "history_gaps_total": 0,
            "damaged_snapshots_total": 0,
        }
        self.gauges = {
            "up": 1,
            "ready": 1,
            "topic_unkeyed": 0,
            'topic_unusable{topic="incidents"}': 0,
            "start_time_seconds": 0,
            "alert_rate_ratio": alert_rate,
            "snapshot_interval_seconds": 60,
            "last_snapshot_timestamp_seconds": self.now,
            "warmup_progress_ratio": 1,
            'consumer_lag_events{partition="0"}': events // 30,
            'segment_players{segment="1"}': 50 * events_a_minute,
            'segment_spend{segment="1"}': 9000,
            'segment_churn_ratio{segment="1"}': 0.2,
            'segment_players{segment="2"}': 100 * events_a_minute,
            'segment_spend{segment="2"}': 0,
            'segment_churn_ratio{segment="2"}': 0.9,
        }
        self.scraped = slice(None)

    def set(self, name, value, start=0, stop=None):
        """Give a gauge this value, or a counter this much a minute, over these minutes."""
        table, key = next(
            (table, key)
            for table in (self.counts, self.gauges)
            for key in table
            if key.startswith(name)
        )
        table[key] = self._spread(table[key])
        table[key][start:stop] = self._spread(value)[start:stop]
        return self

    def silent(self, start, stop=None):
        for name in self.counts:
            self.set(name, 0, start, stop)
        return self.set("consumer_lag", 0, start, stop)

    def flags(self, p_value, minute):
        for edge in P_VALUES:
            self.set(f'anomaly_p_value_bucket{{le="{edge}"}}', p_value <= edge, minute, minute + 1)
        return self

    def spare(self):
        self.silent(0).set("consumer_lag", np.nan).set("last_snapshot", 0)
        return self.set("warmup", np.nan)

    def discovered(self, start, stop=None):
        self.scraped = slice(start, stop)
        return self.set("start_time", 60 * start)

    def _spread(self, value):
        return np.broadcast_to(value, self.now.shape).astype(float)

    def series(self, instance):
        counts = {name: self._spread(value) for name, value in self.counts.items()}
        read = sum(counts[name] for name in counts if name.startswith(("events", "rej", "skip")))
        arrivals = np.where(counts["events_total"] > 0, self.now, 0)
        samples = {
            **{name: value.cumsum() for name, value in counts.items()},
            **{name: self._spread(value) for name, value in self.gauges.items()},
            "records_total": read.cumsum(),
            "last_event_timestamp_seconds": np.maximum.accumulate(arrivals),
        }
        for key, values in samples.items():
            name, _, labels = key.rstrip("}").partition("{")
            name = name if name == "up" else f"stream_gmm_{name}"
            scraped = self._spread(np.nan)
            scraped[self.scraped] = values[self.scraped]
            yield {
                "series": f'{name}{{job="stream-gmm",instance="{instance}",{labels}}}',
                "values": " ".join(f"{value:.10g}" for value in scraped).replace("nan", "_"),
            }


def many(count=3, **options):
    return [Worker(seed=seed, **options) for seed in range(1, count + 1)]


def warming(events_a_minute, minutes, stop=None):
    worker = Worker(events_a_minute, minutes)
    if stop:
        worker.silent(stop)
    return worker.set("warmup", np.cumsum(worker.counts["events_total"]) / 1000)


def restarted(times):
    worker = Worker()
    for minute in range(30, 30 + 4 * times, 4):
        worker.set("start_time", 60 * minute, minute).set("up", 0, minute - 1, minute)
    return worker


def churning(rate, events_a_minute=6000):
    worker = Worker(events_a_minute, 9 * DAY)
    return worker.set('segment_churn_ratio{segment="1"}', rate, 7 * DAY)


QUIET = {
    "one busy worker": lambda: [Worker(minutes=DAY)],
    "three busy workers and a spare": lambda: [*many(), Worker().spare()],
    "a stream of ten events a minute": lambda: [Worker(10, 2 * DAY)],
    "a stream of three events an hour": lambda: [Worker(0.05, 3 * DAY)],
    "a high alert rate that is met": lambda: many(alert_rate=0.05),
    "one odd player on a small stream": lambda: [Worker(10).set("anomalies", 3, 30, 34)],
    "an odd event among 100,000": lambda: [Worker(1000).flags(1e-8, 100)],
    "an odder event among millions": lambda: [*many(), Worker().flags(1e-10, 100)],
    "one partition falls silent": lambda: [*many(), Worker().silent(30)],
    "a pause of five minutes": lambda: [Worker().silent(60, 65)],
    "a slow warm-up": lambda: [warming(0.5, 8 * HOUR)],
    "a backlog that is soon read": lambda: [Worker().set("consumer_lag", 1e6, 30, 38)],
    "a rolling deploy": lambda: [Worker().discovered(0, 61), Worker().discovered(60)],
    "one worker on a topic with no keys": lambda: [Worker().set("topic_unkeyed", 1)],
    "a bot": lambda: [Worker().set('major_incidents_total{kind="player"}', 1, 60, 61)],
    "few flags among few events": lambda: [Worker(10, DAY).set("anomalies", 0)],
    "a large state that is saved every 15 minutes": lambda: [
        Worker().set("last_snapshot", 900 * (np.arange(2 * HOUR + 1) // 15))
    ],
    "one restart": lambda: [restarted(1)],
    "a short broker outage": lambda: [Worker().silent(60, 63).set("ready", 0, 60, 63)],
    "hourly snapshots": lambda: [
        Worker(minutes=4 * HOUR)
        .set("snapshot_interval", 3600)
        .set("last_snapshot", 3600 * (np.arange(4 * HOUR + 1) // 60))
    ],
    "no snapshot while no event comes": lambda: [
        Worker(0.05).silent(30).set("last_snapshot", 1800, 30)
    ],
    "dormant players pile up": lambda: [
        churning(0.2).set('segment_players{segment="2"}', 1e7, 7 * DAY)
    ],
    "churn jumps among a few players": lambda: [churning(0.4, events_a_minute=2)],
}

EXPLOIT, RING = (f'major_incidents_total{{kind="{kind}"}}' for kind in ("economy", "ring"))

LOUD = {
    "Exploit": {
        "on one of many workers": lambda: [*many(), Worker().set(EXPLOIT, 1, 60, 61)],
        "before the first scrape": lambda: [
            Worker(),
            Worker().discovered(60).set(EXPLOIT, 1, 60, 61),
        ],
    },
    "Ring": {"stolen cards": lambda: [Worker().set(RING, 1, 60, 61)]},
    "EconomyMoved": {"a sale": lambda: [Worker().set("incidents", 1, 60, 61)]},
    "TooFewFlagged": {
        "a busy stream goes blind": lambda: [Worker(minutes=10 * HOUR).set("anomalies", 0, HOUR)],
        "a small stream flags nothing": lambda: [Worker(50, 3 * DAY).set("anomalies", 0)],
    },
    "TopicUnusable": {"denied": lambda: [Worker().set("topic_unusable", 1, 30)]},
    "AnomalySurge": {
        "one worker": lambda: [Worker().set("anomalies", 100, 60)],
        "a small stream": lambda: [Worker(10).set("anomalies", 8, 60, 65)],
        "spread thinly": lambda: [w.set("anomalies", 1, 60) for w in many(4, events_a_minute=10)],
    },
    "ExtremeEvent": {
        "among a thousand": lambda: [Worker(10).flags(1e-8, 100)],
        "among 100,000": lambda: [Worker(1000).flags(1e-10, 100)],
        "among millions": lambda: [*many(), Worker().flags(1e-12, 100)],
        "before the first scrape": lambda: [Worker(), Worker().discovered(60).flags(1e-12, 60)],
    },
    "Drift": {"between two scrapes": lambda: [*many(), Worker().set("drifted", 5000, 60, 61)]},
    "ChurnRising": {"among spenders": lambda: [churning(0.3)]},
    "Rejects": {
        "a twentieth": lambda: [Worker().set("rejected", 300, 60)],
        "on a topic mostly skipped": lambda: [Worker(10).set("skipped", 1e5).set("rejected", 5)],
    },
    "Silent": {
        "a busy stream": lambda: [worker.silent(100) for worker in many()],
        "a small stream": lambda: [Worker(0.05, 2 * DAY).silent(DAY // 2)],
    },
    "WarmupStuck": {"twenty events": lambda: [warming(1, 3 * HOUR, stop=20)]},
    "TopicUnkeyed": {"two workers": lambda: [Worker().set("topic_unkeyed", 1), Worker().spare()]},
    "Down": {"every target gone": lambda: [worker.discovered(0, 60) for worker in many()]},
    "Down WorkerDown": {"the only worker": lambda: [Worker().set("up", 0, 60)]},
    "WorkerDown": {"one of many": lambda: [*many(), Worker().set("up", 0, 60)]},
    "Restarting": {"a crash loop": lambda: [restarted(5)]},
    "NotReady": {"one of many": lambda: [*many(), Worker().set("ready", 0, 60)]},
    "Lag": {
        "a slow worker": lambda: [*many(), Worker().set("consumer_lag", 1e5, 60)],
        "a stuck worker": lambda: [Worker(), Worker(10).silent(60).set("consumer_lag", 300, 60)],
    },
    "SnapshotsStale": {
        "saving stops": lambda: [*many(), Worker().set("last_snapshot", 3600, 60)],
        "saving never works": lambda: [Worker().set("last_snapshot", 0)],
    },
    "SnapshotDamaged": {
        "at a rebalance": lambda: [Worker().set("damaged", 1, 90, 91)],
        "at start-up": lambda: [Worker().set("damaged", 1, 0, 1)],
    },
    "HistoryGap": {
        "while running": lambda: [Worker().set("history_gaps", 1, 90, 91)],
        "at start-up": lambda: [Worker().set("history_gaps", 1, 0, 1)],
    },
}


def check(workers, alerts, folder):
    """Exactly these alerts fire at some time in the story."""
    minutes = len(workers[0].now) - 1
    step = max(1, minutes // (3 * HOUR))
    fired = f'group by (alertname) (count_over_time(ALERTS{{alertstate="firing"}}[{minutes}m]))'
    expected = [{"labels": f'{{alertname="StreamGMM{name}"}}', "value": 1} for name in alerts]
    story = {
        "interval": "1m",
        "input_series": [s for i, worker in enumerate(workers) for s in worker.series(f"w{i}")],
        "promql_expr_test": [{"expr": fired, "eval_time": f"{minutes}m", "exp_samples": expected}],
    }
    test = {"rule_files": [str(RULES)], "evaluation_interval": f"{step}m", "tests": [story]}
    (folder / "story.yml").write_text(json.dumps(test))
    command = [program("promtool"), "test", "rules", folder / "story.yml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("story", QUIET)
def test_a_healthy_stream_raises_nothing(story, tmp_path):
    check(QUIET[story](), [], tmp_path)


@pytest.mark.parametrize(("alerts", "story"), [(a, story) for a in LOUD for story in LOUD[a]])
def test_a_fault_raises_its_own_alert_and_no_other(alerts, story, tmp_path):
    check(LOUD[alerts][story](), alerts.split(), tmp_path)


def test_every_alert_has_a_story_a_severity_a_summary_and_a_runbook_entry():
    groups = yaml.safe_load(RULES.read_text())["groups"]
    alerts = {rule["alert"]: rule for group in groups for rule in group["rules"] if "alert" in rule}
    runbook = (ROOT / "docs/runbook.md").read_text()
    entries = dict(entry.split("\n", 1) for entry in runbook.split("\n### ")[1:])

    assert set(alerts) == set(entries) == {f"StreamGMM{a}" for key in LOUD for a in key.split()}
    for name, rule in alerts.items():
        assert entries[name].strip().lower().startswith(f"**{rule['labels']['severity']}.**")
        assert rule["annotations"]["summary"]
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
