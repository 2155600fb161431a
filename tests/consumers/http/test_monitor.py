import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.http import Monitor, server
from stream_gmm.consumers.http import monitor as module
from stream_gmm.consumers.loop import pump
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.metrics import DaemonStatus
from support.batches import make_events
from support.command import wait_for
from support.http import get, samples, total

SETTINGS = Settings(http={"port": 0}, detection={"warmup_events": 200})


@pytest.fixture(autouse=True)
def refresh_at_every_batch(monkeypatch):
    monkeypatch.setattr(module, "REFRESH_SECONDS", 0)


def score(monitor, events):
    engine = Engine(SETTINGS)
    monitor.show(engine)
    pump([Decoded(events)], engine, [monitor])


def metric(monitor, name):
    return total(get(f"{monitor.url}/metrics")[1], name)


def connect(monitor, request):
    address = urlsplit(monitor.url)
    client = socket.create_connection((address.hostname, address.port), timeout=60)
    client.sendall(request)
    return client


def test_it_listens_on_loopback_and_leaves_nothing_behind():
    before = set(threading.enumerate())
    with Monitor(SETTINGS) as monitor:
        assert monitor.url.startswith("http://127.0.0.1:")
        assert get(f"{monitor.url}/-/ready") == (200, "ready\n")
        assert get(f"{monitor.url}/elsewhere")[0] == 404

    wait_for(lambda: set(threading.enumerate()) <= before)
    with Monitor(Settings(http={"port": urlsplit(monitor.url).port})) as again:
        assert again.url == monitor.url


def test_a_port_in_use_is_an_error_that_names_the_setting():
    with Monitor(SETTINGS) as first:
        port = urlsplit(first.url).port
        with pytest.raises(StreamGMMError, match=rf"127.0.0.1:{port}: .* in use.*http\.port"):
            Monitor(Settings(http={"port": port})).__enter__()


def test_a_daemon_in_trouble_is_healthy_but_not_ready():
    daemon = DaemonStatus(not_ready="cannot reach Kafka")
    with Monitor(SETTINGS, daemon=daemon) as monitor:
        assert get(f"{monitor.url}/-/healthy") == (200, "healthy\n")
        assert get(f"{monitor.url}/-/ready") == (503, "not ready: cannot reach Kafka\n")
        assert metric(monitor, "ready") == 0
        monitor.show(Engine(SETTINGS))
        assert "Cannot reach Kafka" in get(monitor.url)[1]

        daemon.not_ready = ""
        assert get(f"{monitor.url}/-/ready")[0] == 200
        assert metric(monitor, "ready") == 1


def test_a_stalled_loop_is_unhealthy_until_it_runs_again():
    with Monitor(SETTINGS) as monitor:
        monitor._last_beat -= module.STALLED_SECONDS + 1
        assert get(f"{monitor.url}/-/healthy")[0] == get(f"{monitor.url}/-/ready")[0] == 503
        assert metric(monitor, "ready") == 0

        monitor.beat()
        assert get(f"{monitor.url}/-/healthy")[0] == 200


def test_twenty_events_and_then_silence_show_as_warm_up_progress(monkeypatch):
    monkeypatch.setattr(module, "REFRESH_SECONDS", 0.1)
    with Monitor(SETTINGS) as monitor:
        score(monitor, make_events(20))
        wait_for(lambda: monitor.beat() or metric(monitor, "warmup_progress_ratio") == 0.1)
        assert get(monitor.url)[0] == 200


def test_a_worker_that_gave_up_its_partitions_keeps_its_counters_and_shows_no_players():
    with Monitor(SETTINGS, daemon=DaemonStatus(not_ready="")) as monitor:
        score(monitor, make_events(300))
        assert metric(monitor, "players") == 300

        monitor.show(None)
        assert not samples(get(f"{monitor.url}/metrics")[1], "players")
        assert metric(monitor, "events_total") == 300
        assert "Standing by" in get(monitor.url)[1]


@pytest.mark.parametrize("show_players", [False, True])
def test_the_page_names_players_only_when_asked_to(show_players):
    amounts = [1 + i % 9 for i in range(2000)] + [987_654]
    with Monitor(SETTINGS, show_players=show_players) as monitor:
        score(monitor, make_events(amount=amounts, player=[f"who-{i}" for i in range(2001)]))
        status, page = get(monitor.url)
    assert status == 200
    assert ("who-" in page) == show_players


def test_only_the_scoring_thread_touches_the_engine(monkeypatch):
    callers, status = set(), Engine.status
    monkeypatch.setattr(
        Engine, "status", lambda self: callers.add(threading.current_thread()) or status(self)
    )
    with Monitor(SETTINGS) as monitor:
        score(monitor, make_events(300))
        assert get(monitor.url)[0] == get(f"{monitor.url}/metrics")[0] == 200
    assert callers == {threading.current_thread()}


def test_a_page_that_is_slow_to_draw_holds_up_neither_scoring_nor_other_requests(monkeypatch):
    drawing, finish = threading.Event(), threading.Event()

    def draw(*_, **__):
        drawing.set()
        finish.wait(60)
        return "the charts"

    monkeypatch.setattr(module, "render_sections", draw)
    with Monitor(SETTINGS) as monitor, ThreadPoolExecutor(1) as browser:
        monitor.show(Engine(SETTINGS))
        first = browser.submit(get, monitor.url)
        assert drawing.wait(60)

        assert {get(monitor.url)[0] for _ in range(2 * server.THREADS)} == {200}
        score(monitor, make_events(300))
        assert metric(monitor, "events_total") == 300

        finish.set()
        assert "the charts" in first.result()[1]


def test_stuck_clients_hold_no_thread_and_hold_up_nothing(monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 600)
    monkeypatch.setattr(module, "render_sections", lambda *_, **__: "x" * 200_000)
    silent, unfinished, never_reading = b"", b"GET /metrics HT", b"GET / HTTP/1.1\r\n\r\n" * 400
    with Monitor(SETTINGS) as monitor, ExitStack() as clients:
        monitor.show(Engine(SETTINGS))
        assert get(monitor.url)[0] == 200
        threads = threading.active_count()
        for request in [silent, unfinished, never_reading] * 20:
            clients.enter_context(connect(monitor, request))
        assert get(f"{monitor.url}/-/healthy")[0] == 200
        assert threading.active_count() <= threads

        score(monitor, make_events(300))
        assert metric(monitor, "events_total") == 300


def test_stuck_clients_are_dropped_and_make_room_for_others(monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 1)
    monkeypatch.setattr(server, "CONNECTIONS", 10)
    with Monitor(SETTINGS) as monitor, ExitStack() as clients:
        stuck = [clients.enter_context(connect(monitor, b"GET /")) for _ in range(10)]
        assert get(f"{monitor.url}/-/healthy")[0] == 200
        assert stuck[0].recv(1) == b""
