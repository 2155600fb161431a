import random
import sys
from itertools import pairwise

from support.workers import both_clients, distinct, transactions

# Runs the command, but hangs once a snapshot that holds offset 2000 is half written.
HANGING_IN_A_SNAPSHOT = """
import sys, threading
from stream_gmm.consumers.cli import main
from stream_gmm.snapshots import archive

def write(file, state, *rest, whole=archive.write):
    whole(file, state, *rest)
    if state.get("header", {}).get("offsets", {}).get("0", 0) > 2000:
        file.truncate(file.tell() // 2)
        print("half written", file=sys.stderr)
        threading.Event().wait()

archive.write = write
sys.exit(main())
"""


@both_clients
def test_kill_9_at_random_points_gives_the_alerts_of_a_replay(broker, group, client):
    records, draw = transactions(12_000), random.Random(client)
    cuts = [0, draw.randrange(1000), *sorted(draw.sample(range(1000, 11_000), 2))]
    settings = {"kafka__client": client, "kafka__instance_id": "only"}
    broker.create()
    for start, end in pairwise(cuts):
        middle = (start + end) // 2
        broker.produce(records[start:middle])
        worker = group.start(snapshots__interval_seconds=draw.choice([0.1, 60]), **settings)
        worker.until(lambda w=worker: w.logged("saved a snapshot"))
        broker.produce(records[middle:end])
        worker.kill()
    broker.produce(records[cuts[-1] :])
    group.run_to_the_end(**settings).stop()
    alerts, totals = group.replay(records)
    assert distinct(group.alerts()) == alerts
    assert group.totals() == totals


def test_a_snapshot_being_written_neither_holds_up_scoring_nor_minds_kill_9(broker, group):
    records = transactions(3000)
    group.settings |= {"kafka__instance_id": "only", "snapshots__interval_seconds": 0.1}
    broker.create()
    broker.produce(records[:2000])
    dying = group.start([sys.executable, "-c", HANGING_IN_A_SNAPSHOT])
    dying.until(lambda: any(e["offsets"] == {"0": 2000} for e in dying.logged("saved a snapshot")))
    broker.produce(records[2000:2500])
    dying.until(lambda: "half written" in dying.log)
    broker.produce(records[2500:])
    dying.until(broker.caught_up)
    dying.kill()

    worker = group.run_to_the_end()
    assert worker.logged("took partitions")[0]["offsets"] == {"0": 2000}
    assert worker.metric("damaged_snapshots_total") == 0
    assert distinct(group.alerts()) == group.replay(records)[0]


def test_a_damaged_snapshot_costs_a_catch_up_that_repeats_nothing(broker, group):
    records = [*transactions(3000), (b"k", b"torn {")]
    broker.create()
    broker.produce(records)
    first = group.run_to_the_end()
    first.stop()
    newest = group.snapshots / f"{first.logged('saved a snapshot')[-1]['snapshot']}.snapshot"
    for path in group.snapshots.iterdir():
        path.write_bytes(path.read_bytes()[:-50]) if path == newest else path.unlink()

    worker = group.run_to_the_end()
    assert worker.metric("damaged_snapshots_total") == 1
    assert worker.logged("passing over a damaged snapshot")
    assert worker.metric("events_total") == worker.metric("rejected_events_total") == 0
    worker.stop()
    assert (group.alerts(), group.totals()) == group.replay(records)
    assert len(broker.read(broker.rejects)) == 1


@both_clients
def test_a_snapshot_older_than_the_retention_is_a_counted_gap(broker, group, client):
    records = transactions(2500)
    broker.create()
    broker.produce(records[:1500])
    group.run_to_the_end(kafka__client=client).stop()
    broker.produce(records[1500:])
    broker.expire({0: 2000})

    worker = group.run_to_the_end(kafka__client=client)
    assert worker.metric("history_gaps_total") == 1
    assert "1500 to 1999" in worker.logged("there is a gap")[0]["partitions"]["0"]
    assert worker.metric("events_total") == 500


def test_a_topic_made_anew_is_noticed_after_it_has_outgrown_the_snapshot(broker, group):
    records = transactions(3500)
    broker.create()
    broker.produce(records[:1500])
    group.run_to_the_end().stop()
    broker.recreate()
    broker.produce(records[1500:])

    worker = group.run_to_the_end()
    assert worker.metric("history_gaps_total") == 1
    assert worker.metric("events_total") == 2000
    worker.stop()
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_a_topic_made_anew_under_a_running_worker_does_not_stall_it(broker, group, client):
    records = transactions(1600)
    broker.create()
    broker.produce(records[:1500])
    worker = group.run_to_the_end(kafka__client=client)
    broker.recreate()
    broker.produce(records[1500:])
    worker.until(lambda: worker.metric("events_total") == 1600 and broker.caught_up())
    assert worker.metric("history_gaps_total") == 1


def test_a_model_trained_by_replay_starts_the_daemon_warm(broker, group):
    records = transactions(2020)
    log = group.directory / "history.jsonl"
    log.write_bytes(b"\n".join(value for _, value in records[:2000]))
    group.command("replay", log, "--snapshots", group.snapshots)
    broker.create()
    broker.produce(records[2000:])
    assert group.run_to_the_end().metric("events_total") == 20
