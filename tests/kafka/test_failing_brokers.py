"""Three brokers, some of them down. Each test runs a group on either client at the same time."""

from contextlib import ExitStack, closing

import pytest

from support.broker import Broker
from support.clusters import ApacheKafka
from support.workers import CLIENTS, Group, distinct, transactions

pytestmark = [pytest.mark.xdist_group("three brokers"), pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(ApacheKafka(tmp_path_factory.mktemp("three"), brokers=3)) as cluster:
        yield cluster


@pytest.fixture
def pairs(cluster, tmp_path):
    """A broker and a group for each client."""
    with ExitStack() as exits:
        pairs = []
        for client in CLIENTS:
            (tmp_path / client).mkdir()
            broker = exits.enter_context(closing(Broker(cluster)))
            group = exits.enter_context(closing(Group(broker, tmp_path / client)))
            group.settings |= {"kafka__client": client, "kafka__instance_id": "only"}
            pairs.append((broker, group))
        yield pairs


def test_a_rolling_restart_gives_the_alerts_of_a_replay(cluster, pairs):
    records = transactions(8000)
    for broker, group in pairs:
        broker.create()
        broker.produce(records[:2000])
        group.start()
    for broker, group in pairs:
        group.workers[0].until(broker.caught_up)
    for node in cluster.nodes:
        cluster.stop(node)
        for broker, _ in pairs:
            broker.produce(records[node * 2000 : (node + 1) * 2000])
        cluster.start()
    replayed = pairs[0][1].replay(records)
    for broker, group in pairs:
        [worker] = group.workers
        worker.until(lambda b=broker, w=worker: b.caught_up() and w.ready())
        assert worker.metric("events_total") == len(records)
        assert worker.metric("history_gaps_total") == 0
        worker.stop()
        assert (distinct(group.alerts()), group.totals()) == replayed


def test_a_partition_with_no_leader_costs_no_event_and_holds_up_no_other(cluster, pairs):
    records = [(key, value, int(key[-1:], 16) % 3) for key, value in transactions(6000)]
    healthy, stranded = ([r for r in records[2000:] if (r[2] < 2) == up] for up in (True, False))

    def healthy_are_committed(broker):
        ends = {p: sum(each[2] == p for each in written) for p in (0, 1)}
        return ends.items() <= broker.committed().items()

    for broker, group in pairs:
        broker.create(partitions=-1, assignments={0: [1], 1: [2], 2: [3]})
        broker.produce(records[:2000])
        group.start(snapshots__interval_seconds=1)
    for broker, group in pairs:
        group.workers[0].until(broker.caught_up)
    cluster.stop(3)
    written = records[:2000]
    for more in (healthy[:1000], healthy[1000:]):  # For a running worker, and then a new one.
        written += more
        for broker, _ in pairs:
            broker.produce(more)
        for broker, group in pairs:
            worker = group.workers[-1]
            worker.until(lambda b=broker: healthy_are_committed(b))
            worker.until(lambda w=worker: w.unready_for("no broker serves"))
            worker.kill()
            group.start(snapshots__interval_seconds=1)
    for _, group in pairs:
        group.workers[-1].until(lambda g=group: g.workers[-1].logged("saved a snapshot"))

    cluster.start()
    totals = pairs[0][1].replay(records)[1]
    for broker, group in pairs:
        worker = group.workers[-1]
        broker.produce(stranded)
        worker.until(lambda b=broker, w=worker: b.caught_up() and w.ready())
        worker.stop()
        assert not any(each.logged("there is a gap") for each in group.workers)
        assert group.totals() == totals
