"""What Apache Kafka does to a topic and a group: cleaning, expiring, holding back, deleting."""

import re
from pathlib import Path

import pytest
from kafka.admin import ConfigResource
from kafka.record import MemoryRecords

from support.command import wait_for
from support.workers import both_clients, transactions


@pytest.fixture
def cluster(apache_kafka):
    return apache_kafka


def batches(cluster, topic):
    """As they lie on the broker's disk."""
    for segment in cluster.directory.glob(f"data-*/{topic}-0/*.log"):
        try:
            records = MemoryRecords(segment.read_bytes())
        except FileNotFoundError:
            continue
        yield from iter(records.next_batch, None)


@both_clients
def test_a_compacted_transactional_topic_is_read_to_its_end(broker, cluster, group, client):
    eager = {"segment.ms": "1", "delete.retention.ms": "0", "min.cleanable.dirty.ratio": "0"}
    broker.create(configs={"cleanup.policy": "compact", **eager})
    records = ((b"%d" % n, value) for n, (_, value) in enumerate(transactions(2000)))
    written = []

    def has_an_empty_marker():
        written.append(next(records))
        broker.produce(written[-1:])
        return len(written) >= 10 and any(
            b.is_control_batch and not b.records_count for b in batches(cluster, broker.topic)
        )

    with broker.transactions() as write:
        write([next(records)], end=None)
        with broker.transactions():  # A successor aborts it, with a marker that the cleaner keeps.
            wait_for(has_an_empty_marker)
    worker = group.run_to_the_end(kafka__client=client, detection__warmup_events=10)
    assert worker.metric("events_total") == len(written)


def test_records_that_expire_unread_are_a_counted_gap(broker, group):
    records = transactions(2000)
    broker.create()
    broker.produce(records[:1200])
    group.run_to_the_end().stop()
    broker.produce(records[1200:1500])
    for milliseconds, expired in (("1", True), ("-1", False)):
        change = ConfigResource("TOPIC", broker.topic, {"retention.ms": milliseconds})
        broker.ask(lambda admin, change=change: admin.alter_configs([change]))
        wait_for(lambda expired=expired: not expired or not broker.read(broker.topic))
    broker.produce(records[1500:])
    worker = group.run_to_the_end()
    assert "1200 to 1499" in worker.logged("there is a gap")[0]["partitions"]["0"]
    assert worker.metric("events_total") == 500


@both_clients
def test_records_behind_an_open_transaction_count_as_lag(broker, group, client):
    records = transactions(3000)
    broker.create()
    broker.produce(records[:1200])
    worker = group.run_to_the_end(kafka__client=client)
    with broker.transactions() as write:
        producer = write(records[1200:1201], end=None)
        broker.produce(records[1201:])
        worker.until(lambda: worker.metric("consumer_lag_events") == 1800)
        assert worker.metric("open_transaction_events") == 1800
        producer.commit_transaction()
    worker.until(lambda: broker.caught_up() and not worker.metric("consumer_lag_events"))
    assert worker.metric("events_total") == len(records)


def test_a_reset_to_latest_with_a_transaction_open_repeats_no_alert(broker, group):
    records = transactions(3000)
    broker.create()
    broker.produce(records[:2000])
    group.run_to_the_end().stop()
    alerts = group.alerts()
    with broker.transactions() as write:
        producer = write(records[2000:], end=None)
        broker.reset(broker.ends())
        worker = group.start()
        worker.until(worker.partitions)
        producer.commit_transaction()
    worker.until(lambda: broker.caught_up() and not worker.metric("consumer_lag_events"))
    assert worker.metric("history_gaps_total") == 0
    assert group.alerts() == alerts


@both_clients
def test_a_deleted_topic_is_not_made_anew_and_may_return_with_fewer_partitions(
    broker, group, client
):
    records = transactions(3000)
    broker.create(partitions=4)
    broker.produce(records[:2000])
    worker = group.run_to_the_end(kafka__client=client)
    broker.delete(broker.topic)
    worker.until(lambda: worker.metric("kafka_errors_total") >= 7)  # Each client has looked again.
    assert broker.topic not in broker.topics()

    broker.create(partitions=2)
    broker.produce(records[2000:2500])
    worker.until(lambda: broker.caught_up() and worker.ready())
    worker.stop()
    broker.produce(records[2500:])
    group.run_to_the_end(kafka__client=client).stop()
    assert group.totals() == group.replay(records)[1]
    [newest] = group.workers[-1].logged("saved a snapshot")[-1:]
    assert set(newest["offsets"]) == {"0", "1", "2", "3"}, "it holds the players of them all"


@both_clients
def test_a_dead_worker_expires_and_the_survivor_catches_up(broker, group, client):
    records = transactions(4000)
    broker.create(partitions=4)
    broker.produce(records[:2000])
    dying = group.run_to_the_end(kafka__client=client, kafka__options__session_timeout_ms=8000)
    survivor = group.start(kafka__client=client)
    survivor.until(lambda: len(survivor.partitions()) == len(dying.partitions()) == 2)
    dying.kill()
    broker.produce(records[2000:])
    survivor.until(lambda: len(survivor.partitions()) == 4 and broker.caught_up())
    survivor.stop()
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_large_records_that_compress_well_take_bounded_memory(broker, group, client):
    small = transactions(3000)
    padding = b',"note":"' + b"x" * 900_000 + b'"}'
    broker.create(partitions=3)
    broker.produce(small[:2000])
    for start in range(2000, 3000, 100):
        large = ((key, value[:-1] + padding) for key, value in small[start : start + 100])
        broker.produce(large, compression_type="zstd")
    worker = group.run_to_the_end(kafka__client=client)
    assert worker.metric("events_total") == len(small)
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 700_000


def test_the_model_topic_closes_its_segments_so_that_they_can_expire(broker, group):
    broker.create()
    worker = group.start()
    models = f"{broker.group}.models"
    worker.until(lambda: models in broker.topics())
    found = broker.ask(lambda admin: admin.describe_configs([ConfigResource("TOPIC", models)]))
    configs = {
        name: int(each["value"])
        for name, each in found["topic"][models].items()
        if name.endswith(".ms")
    }
    assert configs["segment.ms"] < configs["retention.ms"] == 3_600_000
