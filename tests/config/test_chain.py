"""From the broker to a webhook, through the daemon, Prometheus and Alertmanager.

The shipped files are used with other addresses and shorter waits, and no other change.
"""

import json
import subprocess
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from urllib.error import URLError
from urllib.parse import urlencode

import pytest
import yaml

from stream_gmm.consumers.http.server import serving
from stream_gmm.incidents.combining import Latest
from stream_gmm.incidents.incident import Incident
from stream_gmm.simulation import Economy, Gameplay, Profile
from support.command import ROOT, free_port, wait_for
from support.http import get
from support.programs import program

SETTINGS = {"detection__alert_rate": 0.001, "churn__horizon_days": 7}
GAME = Profile(sale_day=26, gameplay=Gameplay(sessions_a_day=0.1, launch_day=26))
ECONOMY = Economy(players=600, days=24, abuse=0, profile=GAME)


def shipped(path):
    return yaml.safe_load((ROOT / "config" / path).read_text())


@contextmanager
def running(binary, config, folder, *options):
    """Give the address of a Prometheus or an Alertmanager that is ready."""
    address, file = f"127.0.0.1:{free_port()}", folder / "config.yml"
    file.write_text(yaml.safe_dump(config))
    command = [binary, f"--config.file={file}", f"--web.listen-address={address}", *options]

    def ready():
        assert process.poll() is None, "it ended: see the captured output"
        with suppress(URLError):
            return get(f"http://{address}/-/ready")[0] == 200

    with subprocess.Popen(command) as process:
        try:
            wait_for(ready)
            yield address
        finally:
            process.kill()


def alertmanager(folder, webhook):
    binary = program("prometheus-alertmanager", "alertmanager")
    config = shipped("alertmanager/alertmanager.yml")
    config["route"]["group_wait"] = "0s"
    for receiver in config["receivers"]:
        receiver["webhook_configs"][0]["url"] = f"{webhook}/{receiver['name']}"
    return running(binary, config, folder, f"--storage.path={folder}", "--cluster.listen-address=")


def prometheus(folder, router, workers):
    rules = shipped("prometheus/rules.yml")
    for rule in rules["groups"][0]["rules"]:
        if "for" in rule:
            rule["for"] = "1s"
    (folder / "rules.yml").write_text(yaml.safe_dump(rules))

    config = shipped("prometheus/prometheus.yml")
    config["global"] = dict.fromkeys(config["global"], "1s")
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [router]}]
    del config["scrape_configs"][0]["dns_sd_configs"]
    config["scrape_configs"][0]["static_configs"] = [{"targets": workers}]
    return running(program("prometheus"), config, folder, f"--storage.tsdb.path={folder}")


@pytest.fixture
def received():
    """What the webhooks were sent, by the alert's name."""
    return {}


@pytest.fixture
def router(received, tmp_path_factory):
    def webhook(request, respond):
        for alert in json.load(request["wsgi.input"])["alerts"]:
            received[alert["labels"]["alertname"]] = alert | {"to": request["PATH_INFO"]}
        respond("200 OK", [])
        return []

    folder = tmp_path_factory.mktemp("alertmanager")
    with serving(webhook, "127.0.0.1", 0, "http") as url, alertmanager(folder, url) as address:
        yield address


@pytest.fixture
def query(router, group, broker, tmp_path_factory):
    """Asks a Prometheus that watches two workers, and gives the values that are numbers."""

    def query(promql):
        status, text = get(f"http://{address}/api/v1/query?{urlencode({'query': promql})}")
        assert status == 200, f"{promql}: {text}"
        values = (series["value"][1] for series in json.loads(text)["data"]["result"])
        return [float(value) for value in values if value != "NaN"]

    broker.create(partitions=2)
    ports = [free_port(), free_port()]
    targets = [f"127.0.0.1:{port}" for port in ports]
    with prometheus(tmp_path_factory.mktemp("prometheus"), router, targets) as address:
        for port in ports:
            worker = group.start(
                http__port=port, kafka__incidents_topic=f"{broker.topic}.incidents", **SETTINGS
            )
            worker.until(worker.ready)
        owners = "count by (instance) (stream_gmm_consumer_lag_events)"
        worker.until(lambda: query(owners) == [1, 1])
        yield query


def keyed(events):
    return [(event["player_id"].encode(), json.dumps(event).encode()) for event in events]


def abuse(like):
    """Two accounts try stolen cards, and another pays a million."""
    start = datetime.fromisoformat(like["timestamp"])
    payments = [(f"tester-{i % 2}", 0.99) for i in range(400)] + [("millionaire", 1e6)]
    for i, (player, amount) in enumerate(payments):
        when = (start + timedelta(seconds=i / 4)).isoformat()
        yield like | {"event_id": f"a{i}", "player_id": player, "amount": amount, "timestamp": when}


def exploit(like):
    """Thirty players each get a chest that pays 75 times too much."""
    start = datetime.fromisoformat(like["timestamp"]) + timedelta(minutes=5)
    for i in range(30):
        when = (start + timedelta(seconds=20 * i)).isoformat()
        chest = {"type": "reward", "item_id": "daily_chest", "amount": 9000, "currency": "GOLD"}
        yield {"event_id": f"x{i}", "player_id": f"finder-{i}", "timestamp": when, **chest}


def dashboard_queries():
    dashboard = shipped("grafana/dashboards/stream-gmm.json")
    for panel in dashboard["panels"]:
        for target in [] if panel["type"] == "row" else panel["targets"]:
            promql = target["expr"].replace("$job", "stream-gmm")
            yield promql.replace("$__rate_interval", "5m").replace("$__range", "1h")


def test_abuse_reaches_the_webhook_and_every_panel_has_data(broker, query, received):
    topic = f"{broker.topic}.incidents"
    lines = b"".join(ECONOMY.json_lines()).splitlines()
    honest = list(map(json.loads, lines))
    broker.produce(keyed(honest))
    wait_for(lambda: query("sum(stream_gmm_events_total)") == [len(honest)])
    (judged,) = query("vector(time())")
    wait_for(lambda: query(f"timestamp(job:stream_gmm_silence:seconds) > {judged + 2}"))
    assert not received

    purchase = {"type": "purchase", "currency": "USD", "timestamp": honest[-1]["timestamp"]}
    broker.produce(keyed(abuse(like=purchase)))
    wait_for(lambda: received.keys() >= {"StreamGMMAnomalySurge", "StreamGMMExtremeEvent"})
    assert received["StreamGMMAnomalySurge"]["to"] == "/pager"
    assert received["StreamGMMExtremeEvent"]["to"] == "/chat"
    assert "StreamGMMExploit" not in received
    summary = received["StreamGMMAnomalySurge"]["annotations"]["summary"]
    assert int(summary.split()[0]) > 100

    broker.produce(keyed(exploit(like=purchase)))
    wait_for(lambda: "StreamGMMExploit" in received)
    assert received["StreamGMMExploit"]["to"] == "/pager"

    def exploits():
        latest = Latest()
        latest.add(Incident.model_validate_json(it.value) for it in broker.read(topic))
        return [it for it in latest.rest() if it.movement and it.movement.item == "daily_chest"]

    wait_for(lambda: len(exploits()) == 1)
    assert '"daily_chest" paid 9,000 GOLD' in exploits()[0].summary

    for promql in dashboard_queries():
        try:
            wait_for(lambda promql=promql: query(promql))
        except AssertionError as error:
            pytest.fail(f"no data for {promql}: {error}")


def test_a_cause_silences_what_follows_from_it(router):
    amtool = [program("amtool"), f"--alertmanager.url=http://{router}", "alert"]
    raised = "Down:a WorkerDown:a NotReady:b Silent:b Lag:b Lag:c WarmupStuck:b AnomalySurge:b"
    for name, instance in (each.split(":") for each in raised.split()):
        labels = f"alertname=StreamGMM{name}", f"instance={instance}", "job=stream-gmm"
        subprocess.run([*amtool, "add", *labels], check=True)

    def heard():
        alerts = json.loads(subprocess.check_output([*amtool, "query", "--output=json"]))
        return {"{alertname}:{instance}".format(**alert["labels"]) for alert in alerts}

    expected = {f"StreamGMM{each}" for each in ("Down:a", "NotReady:b", "Lag:c", "AnomalySurge:b")}
    wait_for(lambda: heard() == expected)
