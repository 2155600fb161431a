import signal
from contextlib import suppress

import pytest
from kafka import KafkaConsumer
from kafka.errors import FencedInstanceIdError

from support.workers import both_clients, transactions

ALL = {0, 1, 2, 3}


def feed(broker, worker, records):
    broker.produce(records)
    worker.until(broker.caught_up)


def join_a_working_group(broker, group, records):
    """One worker reads these, and then shares with a second. Give the first's member id too."""
    broker.create(partitions=4)
    first = group.start()
    feed(broker, first, records)
    members = broker.members()
    group.settle(first, second := group.start())
    return first, second, members


def model_of(worker):
    means = worker.samples("component_mean")
    return sorted((sorted(sample.labels.items()), sample.value) for sample in means)


@both_clients
def test_players_follow_their_partitions_as_workers_join_and_leave(broker, group, client):
    records = transactions(6000)
    group.settings["kafka__client"] = client
    first, second, _ = join_a_working_group(broker, group, records[:2000])
    feed(broker, first, records[2000:4000])
    counted = first.metric("events_total")
    first.stop()
    group.settle(second)
    feed(broker, second, records[4000:])
    assert counted + second.metric("events_total") == len(records)
    group.finish(second)
    assert group.totals() == group.replay(records)[1]
    ids = [alert["alert_id"] for alert in group.alerts()]
    assert len(ids) == len(set(ids)) > 0


@both_clients
def test_a_worker_that_wakes_after_losing_its_partitions_spoils_nothing(broker, group, client):
    records = transactions(6000)
    group.settings["kafka__client"] = client
    sleeper, other, sleeping = join_a_working_group(broker, group, records[:2000])
    sleeper.process.send_signal(signal.SIGSTOP)
    broker.produce(records[2000:4000])
    broker.expel(sleeping)
    group.settle(other)
    feed(broker, other, records[4000:5000])

    sleeper.process.send_signal(signal.SIGCONT)
    group.settle(sleeper, other)
    feed(broker, other, records[5000:])
    group.finish(sleeper, other)
    assert group.totals() == group.replay(records)[1]


def test_a_dead_workers_partitions_are_caught_up_by_the_survivor(broker, group):
    records = transactions(5000)
    dying, survivor, dead = join_a_working_group(broker, group, records[:2000])
    feed(broker, dying, records[2000:4000])
    counted = dying.metric("events_total")
    dying.kill()
    broker.expel(dead)
    feed(broker, survivor, records[4000:])
    assert counted + survivor.metric("events_total") == len(records)
    group.finish(survivor)
    assert group.totals() == group.replay(records)[1]


def test_without_shared_storage_a_newcomer_gets_the_model_and_rebuilds_the_players(broker, group):
    records = transactions(3000)
    broker.create(partitions=4)
    first = group.start()
    feed(broker, first, records[:2900])
    group.settings["snapshots__directory"] = group.directory / "elsewhere"
    second = group.start(detection__warmup_events=100_000)
    group.settle(first, second)
    first.stop()
    feed(broker, second, records[2900:])
    assert second.metric("events_total") == 100
    group.finish(second)
    assert group.totals() == group.replay(records)[1]


def test_workers_share_a_model_though_the_leader_is_idle_and_a_revert_holds(broker, group):
    records = [(key, value, 3) for key, value in transactions(9000)]
    group.settings |= {"snapshots__interval_seconds": 0.5, "snapshots__keep": 1000}
    group.settings["detection__warmup_events"] = 2000  # Or the two could agree on a passing model.
    broker.create(partitions=4)
    one, two = group.start_two()
    feed(broker, one, records[:2000])
    early = one.until(lambda: model_of(one) == model_of(two) and model_of(one))
    saves = len(one.logged("saved a snapshot"))
    saved = one.until(lambda: one.logged("saved a snapshot")[saves + 1 :])[0]["snapshot"]
    feed(broker, one, records[2000:])
    one.until(lambda: model_of(one) == model_of(two) != early)

    alerts = group.alerts()
    group.command("snapshots", "revert", saved)
    one.until(lambda: model_of(one) == model_of(two) == early)
    group.finish(one, two)
    later = group.start()
    assert later.until(lambda: model_of(later)) == early
    assert group.alerts() == alerts
    assert group.totals() == group.replay(records)[1]


@pytest.mark.parametrize("key", [lambda n: None, lambda n: b"event-%d" % n], ids=["none", "event"])
def test_one_worker_reads_all_of_a_topic_that_is_not_keyed_by_player(broker, group, key):
    records = [(key(n), value, n % 4) for n, (_, value) in enumerate(transactions(4000))]
    broker.create(partitions=4)
    workers = one, _ = group.start_two()
    feed(broker, one, records[:3000])
    [leader] = [worker for worker in workers if worker.partitions() == ALL]
    [spare] = set(workers) - {leader}
    assert leader.logged("players do not keep to one partition")
    spare.until(lambda: spare.ready() and not spare.partitions())
    group.finish(leader)
    feed(broker, spare, records[3000:])
    group.finish(spare)
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_players_keep_their_history_when_added_partitions_move_them(broker, group, client):
    records = transactions(5000)
    broker.create(partitions=2)
    group.settings["kafka__client"] = client
    workers = one, _ = group.start_two()
    feed(broker, one, records[:3000])
    with broker.admin() as admin:
        admin.create_partitions({broker.topic: 3})
    feed(broker, one, records[3000:])
    [leader] = one.until(lambda: [each for each in workers if each.partitions() == {0, 1, 2}])
    group.finish(*sorted(workers, key=lambda each: each is leader))
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_a_worker_that_is_fenced_once_joins_again(broker, group, client):
    records = transactions(3000)
    group.settings |= {"kafka__client": client, "kafka__instance_id": "only"}
    broker.create()
    broker.produce(records[:2000])
    worker = group.run_to_the_end()
    with (
        KafkaConsumer(
            broker.topic,
            bootstrap_servers=broker.address,
            group_id=broker.group,
            group_instance_id="only",
            enable_auto_commit=False,
        ) as stray,
        suppress(FencedInstanceIdError),
    ):
        worker.until(lambda: stray.poll(2000) or stray.assignment())
    broker.produce(records[2000:])
    worker.until(lambda: "has fenced" in worker.log and broker.caught_up() and worker.ready())
    worker.stop()
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_of_two_workers_with_one_instance_id_the_older_ends_and_says_why(broker, group, client):
    group.settings |= {"kafka__client": client, "kafka__instance_id": "twin"}
    broker.create(partitions=4)
    older = group.start()
    group.settle(older)
    newer = group.start()
    older.stop(expect=1, how=None)
    group.settle(newer)
    assert "kafka.instance_id" in older.log
