import signal
from contextlib import suppress

import pytest
from kafka import KafkaConsumer
from kafka.errors import FencedInstanceIdError

from support.workers import both_clients, transactions

ALL = {0, 1, 2, 3}


def settle(*workers, partitions=ALL):
    """Wait until they share all partitions out, each holding some."""

    def settled():
        held = [worker.partitions() for worker in workers]
        return all(held) and sorted(p for each in held for p in each) == sorted(partitions)

    workers[0].until(settled)


def start_two(group, partitions=ALL):
    """One after the other: the test broker can lose track of joins that arrive together."""
    one = group.start()
    settle(one, partitions=partitions)
    two = group.start()
    settle(one, two, partitions=partitions)
    return one, two


def feed(broker, worker, records):
    broker.produce(records)
    worker.until(broker.caught_up)


def finish(*workers):
    for worker in workers:
        worker.until(lambda w=worker: not w.metric("consumer_lag_events"))
        worker.stop()


def model_of(worker):
    means = worker.samples("component_mean")
    return sorted((sorted(sample.labels.items()), sample.value) for sample in means)


@both_clients
def test_players_follow_their_partitions_as_workers_join_and_leave(broker, group, client):
    records = transactions(6000)
    group.settings["kafka__client"] = client
    broker.create(partitions=4)
    first = group.start()
    feed(broker, first, records[:2000])
    second = group.start()
    settle(first, second)
    feed(broker, first, records[2000:4000])
    counted = first.metric("events_total")
    first.stop()
    settle(second)
    feed(broker, second, records[4000:])
    assert counted + second.metric("events_total") == len(records)
    finish(second)
    assert group.totals() == group.replay(records)[1]
    ids = [alert["alert_id"] for alert in group.alerts()]
    assert len(ids) == len(set(ids)) > 0


@both_clients
def test_a_worker_that_wakes_after_losing_its_partitions_spoils_nothing(broker, group, client):
    records = transactions(6000)
    group.settings["kafka__client"] = client
    broker.create(partitions=4)
    sleeper = group.start()
    feed(broker, sleeper, records[:2000])
    sleeping = broker.members()
    other = group.start()
    settle(sleeper, other)
    sleeper.process.send_signal(signal.SIGSTOP)
    broker.produce(records[2000:4000])
    broker.expel(sleeping)
    settle(other)
    feed(broker, other, records[4000:5000])

    sleeper.process.send_signal(signal.SIGCONT)
    settle(sleeper, other)
    feed(broker, other, records[5000:])
    finish(sleeper, other)
    assert group.totals() == group.replay(records)[1]


def test_a_dead_workers_partitions_are_caught_up_by_the_survivor(broker, group):
    records = transactions(5000)
    broker.create(partitions=4)
    dying = group.start()
    feed(broker, dying, records[:2000])
    dead = broker.members()
    survivor = group.start()
    settle(dying, survivor)
    feed(broker, dying, records[2000:4000])
    counted = dying.metric("events_total")
    dying.kill()
    broker.expel(dead)
    feed(broker, survivor, records[4000:])
    assert counted + survivor.metric("events_total") == len(records)
    finish(survivor)
    assert group.totals() == group.replay(records)[1]


def test_without_shared_storage_a_newcomer_gets_the_model_and_rebuilds_the_players(broker, group):
    records = transactions(3000)
    broker.create(partitions=4)
    first = group.start()
    feed(broker, first, records[:2900])
    group.settings["snapshots__directory"] = group.directory / "elsewhere"
    second = group.start(detection__warmup_events=100_000)
    settle(first, second)
    first.stop()
    feed(broker, second, records[2900:])
    assert second.metric("events_total") == 100
    finish(second)
    assert group.totals() == group.replay(records)[1]


def test_workers_share_a_model_though_the_leader_is_idle_and_a_revert_holds(broker, group):
    records = [(key, value, 3) for key, value in transactions(9000)]
    group.settings |= {"snapshots__interval_seconds": 0.5, "snapshots__keep": 1000}
    broker.create(partitions=4)
    one, two = start_two(group)
    feed(broker, one, records[:2000])
    early = one.until(lambda: model_of(one) == model_of(two) and model_of(one))
    saves = len(one.logged("saved a snapshot"))
    saved = one.until(lambda: one.logged("saved a snapshot")[saves + 1 :])[0]["snapshot"]
    feed(broker, one, records[2000:])
    one.until(lambda: model_of(one) == model_of(two) != early)

    alerts = group.alerts()
    group.command("snapshots", "revert", saved)
    one.until(lambda: model_of(one) == model_of(two) == early)
    finish(one)
    two.until(lambda: two.partitions() == ALL)  # Nobody leaves during a rebalance.
    finish(two)
    later = group.start()
    assert later.until(lambda: model_of(later)) == early
    assert group.alerts() == alerts
    assert group.totals() == group.replay(records)[1]


@pytest.mark.parametrize("key", [lambda n: None, lambda n: b"event-%d" % n], ids=["none", "event"])
def test_one_worker_reads_all_of_a_topic_that_is_not_keyed_by_player(broker, group, key):
    records = [(key(n), value, n % 4) for n, (_, value) in enumerate(transactions(4000))]
    broker.create(partitions=4)
    workers = one, _ = start_two(group)
    feed(broker, one, records[:3000])
    [leader] = [worker for worker in workers if worker.partitions() == ALL]
    [spare] = set(workers) - {leader}
    assert leader.logged("players do not keep to one partition")
    spare.until(lambda: spare.ready() and not spare.partitions())
    finish(leader)
    feed(broker, spare, records[3000:])
    finish(spare)
    assert group.totals() == group.replay(records)[1]


@both_clients
def test_players_keep_their_history_when_added_partitions_move_them(broker, group, client):
    records = transactions(5000)
    broker.create(partitions=2)
    group.settings["kafka__client"] = client
    workers = one, _ = start_two(group, {0, 1})
    feed(broker, one, records[:3000])
    with broker.admin() as admin:
        admin.create_partitions({broker.topic: 3})
    feed(broker, one, records[3000:])
    [leader] = one.until(lambda: [each for each in workers if each.partitions() == {0, 1, 2}])
    finish(*sorted(workers, key=lambda each: each is leader))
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
    settle(older)
    newer = group.start()
    older.stop(expect=1, how=None)
    settle(newer)
    assert "kafka.instance_id" in older.log
