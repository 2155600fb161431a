"""Records that are read late: a backlog on several partitions, and those of a reset."""

import random

from support.workers import both_clients, distinct, transactions

START = 1_772_323_200_000


def without_origin(alerts):
    """A replay reads one file, and so gives other partitions and offsets."""
    return sorted((alert["event_id"], alert["score"]) for alert in alerts)


@both_clients
def test_a_backlog_on_unkeyed_partitions_is_judged_in_the_order_of_time(broker, group, client):
    draw = random.Random(0)
    records = [
        (None, value, draw.choices(range(6), [9, 5, 3, 1, 1, 0.1])[0], START + number)
        for number, (_, value) in enumerate(transactions(12_000))
    ]
    broker.create(partitions=7, configs={"retention.ms": "-1"})
    broker.produce(records)
    group.run_to_the_end(kafka__client=client).stop()
    alerts, totals = group.replay(records)
    assert without_origin(group.alerts()) == without_origin(alerts)
    assert group.totals() == totals


def test_after_a_wrong_mapping_a_reset_judges_the_rejected_records_once(broker, group):
    records = transactions(3000)
    broker.create()
    broker.produce(records[:1500])
    group.run_to_the_end().stop()
    broker.produce(records[1500:2500])
    wrong = group.run_to_the_end(events__amount="price")
    assert wrong.metric("rejected_events_total") == 1000
    wrong.stop()
    broker.produce(records[2500:])
    group.run_to_the_end().stop()

    broker.reset({0: 1500})
    worker = group.run_to_the_end()
    assert worker.logged("the group's offsets were reset")
    assert worker.metric("events_total") == 1500
    worker.stop()
    alerts, totals = group.replay(records)
    assert all(alert in distinct(group.alerts()) for alert in alerts)
    assert group.totals() == totals
