import resource

import pytest

from support.proxy import COMMIT, PRODUCE, Proxy
from support.workers import both_clients, distinct, transactions


@pytest.fixture
def proxy(broker, group):
    broker.require_own_process()
    with Proxy(broker.address) as proxy:
        group.settings["kafka__bootstrap_servers"] = proxy.address
        yield proxy


@pytest.fixture
def records(broker):
    """The first half is on the topic."""
    records = transactions(4000)
    broker.create()
    broker.produce(records[:2000])
    return records


@both_clients
def test_rides_out_a_broker_that_is_killed_and_restarted(broker, group, records, client):
    worker = group.start(kafka__client=client)
    worker.until(broker.caught_up)
    broker.kill()
    worker.until(lambda: worker.unready_for("cannot reach"))
    assert worker.get("/-/healthy")[0] == 200
    broker.start()
    broker.produce(records[2000:])
    worker.until(lambda: broker.caught_up() and worker.ready())
    assert worker.metric("events_total") == len(records)
    assert worker.metric("history_gaps_total") == 0

    broker.kill()
    worker.stop()
    broker.start()
    assert (distinct(group.alerts()), group.totals()) == group.replay(records)


@both_clients
def test_never_commits_or_saves_past_an_undelivered_alert(broker, group, records, proxy, client):
    group.settings |= {"kafka__client": client, "snapshots__interval_seconds": 0.1}
    alerts, totals = group.replay(records)
    first_lost = min(alert["offset"] for alert in alerts if alert["offset"] >= 2000)
    worker = group.start()
    worker.until(broker.caught_up)
    proxy.failing.add(PRODUCE)
    broker.produce(records[2000:])
    worker.until(lambda: proxy.failed[PRODUCE] and worker.metric("consumer_lag_events"))
    worker.stop()
    assert worker.logged("cannot publish")
    assert broker.committed()[0] <= first_lost
    assert max(each["offsets"]["0"] for each in worker.logged("saved a snapshot")) <= first_lost

    proxy.failing.clear()
    worker = group.start()
    worker.until(broker.caught_up)
    worker.stop()
    assert (group.alerts(), group.totals()) == (alerts, totals)


@both_clients
def test_resumes_unaided_once_alerts_are_no_longer_refused(broker, group, records, client):
    broker.create(broker.alerts, configs={"max.message.bytes": "100"})
    worker = group.start(kafka__client=client)
    worker.until(lambda: worker.unready_for("cannot publish"))
    assert broker.committed() == {}
    broker.delete(broker.alerts)
    worker.until(lambda: broker.caught_up() and worker.ready())
    assert distinct(group.alerts()) == group.replay(records[:2000])[0]


@both_clients
def test_slow_acknowledgements_are_waited_for_and_repeat_nothing(broker, group, proxy, client):
    broker.create()
    broker.produce([(b"k", b"torn {")])
    proxy.delays[PRODUCE] = 6
    worker = group.start(kafka__client=client)
    worker.until(broker.caught_up)
    assert len(broker.read(broker.rejects)) == 1


@both_clients
def test_failing_commits_repeat_no_alert(broker, group, records, proxy, client):
    proxy.failing.add(COMMIT)
    worker = group.start(kafka__client=client)
    worker.until(lambda: proxy.failed[COMMIT] >= 2)
    broker.produce(records[2000:])
    assert broker.committed() == {}
    proxy.failing.clear()
    worker.until(lambda: broker.caught_up() and worker.ready())
    assert group.alerts() == group.replay(records)[0]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits another process's files")
def test_goes_on_judging_with_a_full_disk_and_saves_when_there_is_room(broker, group, records):
    worker = group.start(snapshots__interval_seconds=0.5)
    worker.until(broker.caught_up)
    limits = resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (30_000, limits[1]))
    worker.until(lambda: worker.unready_for("cannot save snapshots"))
    broker.produce(records[2000:])
    worker.until(broker.caught_up)
    assert worker.metric("snapshot_failures_total") > 0
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, limits)
    worker.until(worker.ready)
    worker.stop()
    assert (group.alerts(), group.totals()) == group.replay(records)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits another process's files")
def test_a_worker_that_could_not_save_is_ready_once_it_stands_by(broker, group):
    broker.create()
    worker = group.start(snapshots__interval_seconds=0.5)
    worker.until(worker.ready)
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    broker.produce(transactions(900))
    worker.until(lambda: worker.unready_for("cannot save snapshots"))
    group.start(kafka__options__client_id="a")  # The first by name gets the only partition.
    worker.until(lambda: worker.ready() and not worker.partitions())
