"""`stream-gmm console` as a process, on a broker and on a replay's results."""

import json

import pytest
from kafka import KafkaProducer

from stream_gmm.consumers.console.topics import parsed
from stream_gmm.consumers.kafka.reading import records_of
from stream_gmm.detection.feedback import Feedback
from stream_gmm.incidents.incident import Incident
from support.command import free_port, stream_gmm, wait_for
from support.console import make_incident
from support.console_process import running
from support.serializers import serializer
from support.workers import transactions


def of_a_player(incidents):
    return next((each for each in incidents if each["kind"] == "player"), None)


def test_a_record_that_is_no_incident_costs_only_itself():
    good = make_incident("good").model_dump_json().encode()
    values = [b"{", None, b"[]", good.replace(b"100.0", b"NaN"), good]
    records = records_of(values, values, *[range(5)] * 3)
    assert parsed(Incident, records) == [make_incident("good")]


def test_it_follows_a_worker_and_a_verdict_outlives_an_outage_and_the_store(broker, group):
    records = transactions(4000)
    group.settings |= {
        f"kafka__{n}_topic": f"{broker.topic}.{n}" for n in ("incidents", "feedback")
    }
    broker.create()
    broker.produce(records)
    worker = group.start(detection__warmup_events=500)
    worker.until(lambda: worker.metric("events_total") == len(records))
    worker.stop()
    settings = {"cwd": group.directory, **group.settings}

    with running(**settings) as console:
        incident = wait_for(lambda: of_a_player(console.queue()))
        player = f"player?id={incident['player_ids'][0]}"
        count = sum(key.decode() == incident["player_ids"][0] for key, _ in records)
        wait_for(lambda: (console.get(player)["habits"] or {}).get("events") == count)
        assert wait_for(lambda: console.get(player)["forecast"])["segment_name"]
        page = f"incidents/{incident['incident_id']}"
        wait_for(lambda: console.get(page)["accounts"]["items"][0]["alerts"] == incident["alerts"])
        assert console.get("status")["troubles"] == []

    with running(**settings | {"kafka__bootstrap_servers": f"127.0.0.1:{free_port()}"}) as console:
        console.judge(incident, "abuse")
        assert "cannot" in wait_for(lambda: console.get("status")["troubles"])[0]
        assert console.get("status")["undelivered_verdicts"] == 1

    with running("--rebuild", **settings) as console:
        wait_for(lambda: not console.get("status")["undelivered_verdicts"])
    published = broker.read(group.settings["kafka__feedback_topic"])
    assert [each.key.decode() for each in published] == incident["player_ids"] * incident["alerts"]
    assert Feedback.model_validate_json(published[0].value).verdict == "abuse"

    with running(**settings, console__store="another.db") as console:
        [judged] = wait_for(lambda: console.queue("abuse"))
        assert judged["incident_id"] == incident["incident_id"]
        assert [each["author"] for each in judged["verdicts"]] == ["kim"]

        assert console.get(player)["incidents"]
        group.command("forget", *incident["player_ids"], cwd=group.directory)
        wait_for(lambda: "error" in console.get(player))


def test_events_in_avro_are_read_once_the_registry_answers(broker, group, registry):
    [(key, line)] = transactions(1)
    value, headers = serializer(registry, "avro", in_header=True)(json.loads(line))
    broker.create()
    with KafkaProducer(bootstrap_servers=broker.address) as producer:
        producer.send(broker.topic, value, key, headers)
    registry.failure = 503
    with running(
        cwd=group.directory, **group.settings, schemas__registry_url=registry.url
    ) as console:
        wait_for(lambda: "players' events" in str(console.get("status")["troubles"]))
        registry.failure = None
        assert (
            wait_for(lambda: console.get(f"player?id={key.decode()}").get("habits"))["events"] == 1
        )


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    (folder / "log.jsonl").write_bytes(b"\n".join(line for _, line in transactions(6000)))
    outputs = ["--console", "log.db", "--alerts", "a.jsonl", "--incidents", "i.jsonl"]

    def replay():
        stream_gmm("replay", "log.jsonl", *outputs, cwd=folder, detection__alert_rate=0.003)
        return folder

    replay()
    return folder, replay


def test_a_replays_results_open_whole_and_keep_their_verdicts_through_another_replay(replay):
    folder, again = replay
    written = (folder / "i.jsonl").read_text().splitlines()
    with running("log.db", cwd=folder) as console:
        assert console.get("incidents")["totals"]["open"]["incidents"] == len(written) > 3
        incident = of_a_player(console.queue())
        player = console.get(f"incidents/{incident['incident_id']}")["player"]
        assert player["forecast"]["segment_name"]
        assert sum(bool(each["alert_id"]) for each in player["during"]) > 0
        console.judge(incident, "honest")
        again()
        assert [each["incident_id"] for each in console.queue("honest")] == [
            incident["incident_id"]
        ]


def test_a_replays_files_of_incidents_and_alerts_open_too(replay):
    folder, _ = replay
    with running("--incidents", "i.jsonl", "--alerts", "a.jsonl", cwd=folder) as console:
        assert console.get(f"incidents/{of_a_player(console.queue())['incident_id']}")["alert"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.db"], 2, "there is no file missing.db"),
        (["log.jsonl"], 2, "replay LOG --console"),
        (["--incidents", "a.jsonl"], 1, "a.jsonl line 1 is no Incident"),
    ],
)
def test_the_wrong_file_is_refused_with_the_cause(replay, arguments, status, message):
    assert message in stream_gmm("console", *arguments, cwd=replay[0], expect=status).stderr
