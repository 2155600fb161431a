import json
import tomllib

from kafka import KafkaProducer

from support.serializers import FORMATS, serializer
from support.workers import both_clients, transactions

RECORDS = transactions(2000)


def produce(broker, writers, records):
    """Each stretch of the topic is in another format or framing."""
    size = len(records) // len(writers) + 1
    with KafkaProducer(bootstrap_servers=broker.address, linger_ms=50) as producer:
        for at, (key, line) in enumerate(records):
            value, headers = writers[at // size](json.loads(line))
            producer.send(broker.topic, value, key, headers)


@both_clients
def test_a_worker_waits_for_the_registry_and_judges_every_format_as_json(
    broker,
    group,
    registry,
    client,
):
    writers = [serializer(registry, it, in_header=how) for it in FORMATS for how in (False, True)]
    broker.create()
    produce(broker, writers, RECORDS)
    broker.produce([(b"k", b"\0\0\0\0\7\2")])
    settings = {"schemas__registry_url": registry.url, "kafka__client": client}
    registry.failure = 503
    worker = group.start(**settings)
    worker.until(lambda: worker.unready_for("waiting for a schema"))
    assert registry.url in worker.logged("waiting for a schema")[0]["cause"]
    registry.failure = None
    worker.until(broker.caught_up)
    worker.until(worker.ready)
    assert group.alerts() == group.replay(RECORDS)[0] != []
    assert [record.key for record in broker.read(broker.rejects)] == [b"k"]

    log, alerts = group.directory / "recorded.jsonl", group.directory / "replayed.jsonl"
    group.command("record", "--output", log, **settings)
    registry.failure = 503
    group.command("replay", log, "--alerts", alerts)
    assert group.alerts() == list(map(json.loads, alerts.read_text().splitlines()))


def test_init_takes_its_sample_from_the_topic(broker, group, registry):
    broker.create()
    produce(broker, [serializer(registry, "protobuf")], RECORDS[:300])
    result = group.command("init", "--from-topic", schemas__registry_url=registry.url)
    events = tomllib.loads(result.stdout)["events"]
    assert [events[key] for key in ("player", "time", "amount")] == [
        "player_id",
        "timestamp",
        "amount",
    ]
    assert broker.committed() == {}
