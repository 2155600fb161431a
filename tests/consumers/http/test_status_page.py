"""The status page says first whether the process is doing its job."""

import json
import re
import signal
import subprocess
import sys
from html import unescape

import pytest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.http import Monitor, activity
from stream_gmm.consumers.http import monitor as module
from stream_gmm.consumers.loop import pump
from stream_gmm.events.batch import Decoded, Reject
from stream_gmm.monitoring.metrics import DaemonStatus
from support.batches import make_events
from support.command import COMMAND, environment, free_port, wait_for
from support.http import get
from support.workers import transactions

SETTINGS = Settings(http={"port": 0}, detection={"warmup_events": 200})


def vitals(html):
    """The words of the page's first section."""
    section = re.search('<section id="vitals".*?>(.*?)</section>', html, re.S)[1]
    return unescape(" ".join(re.sub("<.*?>", " ", section).split()))


@pytest.fixture
def daemon():
    return DaemonStatus(not_ready="")


@pytest.fixture
def monitor(daemon, monkeypatch):
    monkeypatch.setattr(module, "REFRESH_SECONDS", 0)
    with Monitor(SETTINGS, daemon=daemon) as monitor:
        yield monitor


@pytest.fixture
def feed(monitor):
    engine = Engine(SETTINGS)
    monitor.show(engine)

    def feed(size, **others):
        pump([Decoded(make_events(size), **others)], engine, [monitor])
        return vitals(get(monitor.url)[1])

    return feed


def test_a_worker_warms_up_and_is_then_healthy_with_the_time_of_its_last_event(feed):
    assert feed(0).startswith("No input")
    assert feed(50).startswith("Warming up: 25%")
    assert re.match("Healthy .* Last event happened 1 Mar 2026, 00:04:59 UTC .* ago", feed(300))


def test_silent_input_does_not_look_healthy(feed, monitor):
    feed(300)
    monitor._activity._last_read -= 420
    assert re.match("No input .* for 7 minutes", feed(0))


def test_many_rejects_are_named_with_their_cause_until_they_stop(feed, monkeypatch, monitor):
    feed(300)
    shown = feed(140, rejects=[Reject("bad_amount", "secret", 0, 0, b"")] * 1560)
    assert re.match("Rejecting records 78% .* bad amount", shown)
    assert "secret" not in shown
    for _ in range(activity._SAMPLES):
        pump([Decoded(make_events(1))], monitor._engine, [monitor])
    assert feed(1).startswith("Healthy")


def test_a_filter_that_passes_nothing_is_named(feed):
    assert feed(0, skipped=500).startswith("Skipping every record")


def test_lag_is_always_shown_and_leads_once_it_is_more_than_a_batch(feed, daemon):
    daemon.lag = {0: 3, 1: 4}
    assert re.match("Healthy .* Lag 7 records", feed(300))
    daemon.lag = {0: 30_000, 1: 4}
    assert feed(1).startswith("Behind 30,004 records")
    daemon.uncommitted = 2915
    assert "open transaction holds back 2,915" in feed(1)


def test_a_topic_that_the_worker_does_without_is_named(feed, daemon):
    daemon.unusable_topics = {"incidents": True, "feedback": False}
    assert re.match("Going on without a topic .* incidents cannot be used. [^:]* Last", feed(300))


def test_with_no_broker_the_page_names_the_product_and_the_broker(group):
    address = f"127.0.0.1:{free_port()}"
    worker = group.start(kafka__bootstrap_servers=address)
    worker.until(lambda: "no broker answers" in worker.get("/")[1])
    status, page = worker.get("/")
    assert (status, "<title>Not ready · stream-gmm status" in page) == (200, True)
    assert address in vitals(page)


# A worker that stops scoring for as long as a file exists.
HELD = """
import os, sys, time
from stream_gmm import Engine
from stream_gmm.consumers.cli import main
process = Engine.process
def held(self, events):
    while os.path.exists("hold"):
        time.sleep(0.05)
    return process(self, events)
Engine.process = held
sys.exit(main())
"""


def test_the_page_follows_a_worker_through_lag_a_rebalance_and_standby(broker, group):
    def shows(worker, state):
        return vitals(worker.get("/")[1]).startswith(state)

    records = transactions(4000)
    broker.create()
    broker.produce(records[:1000])
    first = group.start((sys.executable, "-c", HELD), detection__warmup_events=200)
    first.until(lambda: shows(first, "Healthy"))

    (group.directory / "hold").touch()
    broker.produce(records[1000:1001])
    broker.produce(records[1001:])
    first.until(lambda: shows(first, "Behind"))
    (group.directory / "hold").unlink()
    first.until(lambda: "Lag 0 records" in vitals(first.get("/")[1]))

    # There is one partition, so one of two workers has nothing to read.
    second = group.start(detection__warmup_events=200)
    second.until(lambda: second.ready() and first.ready())
    [spare] = second.until(lambda: [w for w in (first, second) if shows(w, "Standing by")])
    (first if spare is second else second).stop()
    broker.produce(transactions(300, seed=1))
    spare.until(lambda: shows(spare, "Healthy"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_writes_its_report(tmp_path, stop):
    log, report, port = tmp_path / "log.jsonl", tmp_path / "report.html", free_port()
    events = [json.loads(line) for _, line in transactions(600)]
    events[300:] = [event | {"timestamp": "2030-01-01T00:00:00Z"} for event in events[300:]]
    log.write_text("\n".join(map(json.dumps, events)))
    process = subprocess.Popen(
        [COMMAND, "replay", log, "--speed", "500000", "--report", report],
        env=environment(http__port=port, detection__warmup_events=200),
        stderr=subprocess.PIPE,
    )
    try:
        next(line for line in process.stderr if b"serving" in line)
        wait_for(lambda: vitals(get(f"http://127.0.0.1:{port}")[1]).startswith("Healthy"))
    finally:
        process.send_signal(stop)
    assert process.wait(60) == 1
    assert re.search("Stopped before the end.*Flags over time", report.read_text(), re.S)
