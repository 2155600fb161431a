import json
import sys

from support.command import free_port
from support.workers import both_clients, transactions


@both_clients
def test_raises_the_alerts_of_a_replay_and_stops_cleanly(broker, group, client):
    records = transactions(4000)
    broker.create()
    for part, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        broker.produce(records[part * 1000 : (part + 1) * 1000], compression_type=codec)
    worker = group.start(kafka__client=client)
    alerts, totals = group.replay(records)
    worker.until(lambda: worker.metric("events_total") == len(records))
    assert worker.ready()
    assert worker.metric("anomalies_total") == len(alerts) > 0
    worker.until(lambda: worker.partitions() == {0} and not worker.metric("consumer_lag_events"))
    worker.stop()
    assert broker.caught_up()
    assert broker.members() == set()
    assert group.alerts() == alerts
    assert group.totals() == totals
    assert not [line for line in worker.log.splitlines() if json.loads(line)["level"] == "error"]


@both_clients
def test_rejects_keep_their_bytes_and_origin_even_if_too_large(broker, group, client):
    huge = b"x" * 1_500_000
    bad = [(b"k", b'{"amount": \xff'), (b"k", None), (None, b""), (b"k", b"y" * 9000), (b"k", huge)]
    broker.create(configs={"max.message.bytes": "4000000"})
    broker.create(broker.rejects, configs={"max.message.bytes": "5000"})
    broker.produce([*bad, *transactions(20)])
    worker = group.start(kafka__client=client, detection__warmup_events=10)
    worker.until(broker.caught_up)
    assert worker.metric("rejected_events_total") == len(bad)
    assert worker.metric("events_total") == 20
    letters = {int(dict(each.headers)["offset"]): each for each in broker.read(broker.rejects)}
    assert sorted(letters) == list(range(len(bad)))
    for offset, (key, value) in enumerate(bad):
        letter, headers = letters[offset], dict(letters[offset].headers)
        assert (headers["topic"].decode(), headers["partition"]) == (broker.topic, b"0")
        assert headers["reason"] and headers["detail"]
        assert letter.key == key
        if offset < 3:
            assert letter.value == (value or b"") and "truncated" not in headers
        else:
            assert letter.value and value.startswith(letter.value) and "truncated" in headers


def test_twenty_events_then_silence_show_as_warm_up_and_outlast_a_stop(broker, group):
    records = transactions(2000)
    broker.create()
    broker.produce(records[:20])
    worker = group.start(detection__warmup_events=1000)
    worker.until(lambda: any(entry["events"] == 20 for entry in worker.logged("warming up")))
    worker.until(lambda: worker.metric("warmup_progress_ratio") == 0.02)
    worker.stop()
    assert broker.committed() == {}

    broker.produce(records[20:])
    worker = group.start(detection__warmup_events=1000)
    worker.until(broker.caught_up)
    assert worker.logged("took partitions")[0]["offsets"] == {"0": 20}
    assert worker.metric("events_total") == len(records)
    group.settings["detection__warmup_events"] = 1000
    assert group.alerts() == group.replay(records)[0]


@both_clients
def test_aborted_transactions_are_not_judged_and_leave_no_lag(broker, group, client):
    records = transactions(40)
    broker.create()
    with broker.transactions() as write:
        write(records[:20], "abort")
        write(records[20:])
    worker = group.start(kafka__client=client, detection__warmup_events=10)
    worker.until(broker.caught_up)
    assert worker.metric("events_total") == 20


@both_clients
def test_a_missing_input_topic_is_named_and_not_created(broker, group, client):
    assert broker.topic in group.command("run", expect=1, kafka__client=client).stderr
    assert broker.topic not in broker.topics()


def test_waits_for_brokers_that_are_not_there_yet_and_can_be_stopped(group):
    worker = group.start(kafka__bootstrap_servers=f"127.0.0.1:{free_port()}")
    worker.until(lambda: worker.unready_for("cannot start"))
    assert worker.get("/-/healthy")[0] == 200
    worker.stop()


HANGS_WHILE_CLOSING = """
import sys, threading
from stream_gmm.consumers import cli
from stream_gmm.consumers.cli.commands import run
from stream_gmm.consumers.kafka import kafka_python
run._CLOSING_SECONDS = 1
kafka_python.Member.close = lambda _: threading.Event().wait()
sys.exit(cli.main())
"""


def test_a_client_that_never_closes_does_not_keep_a_stopped_worker_alive(broker, group):
    records = transactions(1500)
    broker.create()
    broker.produce(records)
    worker = group.start(command=[sys.executable, "-c", HANGS_WHILE_CLOSING])
    worker.until(broker.caught_up)
    worker.stop()
    assert worker.logged("the Kafka clients did not close")
    assert group.totals() == group.replay(records)[1]
