"""Sends a CSV log through three brokers during a rolling restart, and compares with a replay."""

import argparse
import csv
import gzip
import json
import sys
import threading
import time
from pathlib import Path

from .kafka_rig import CLIENTS, apache_kafka, producer, rig, wait_for
from .measure import table

PATIENCE_SECONDS = 300


def records_of(path, player):
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        return [(row[player].encode(), json.dumps(row).encode()) for row in csv.DictReader(file)]


def restart_while_sending(cluster, broker, records):
    """Records flow while each broker stops, and while it starts again."""
    writer = producer(broker, enable_idempotence=True)
    steps = [step for n in cluster.nodes for step in ((cluster.stop, n), (cluster.start, n))]
    share = -(-len(records) // len(steps))
    for number, (action, node) in enumerate(steps):
        change = threading.Thread(target=action, args=[node])
        change.start()
        for count, (key, value) in enumerate(records[number * share : (number + 1) * share]):
            writer.produce(broker.topic, value, key)
            if count % 100 == 0 and change.is_alive():
                time.sleep(0.1)
        change.join()
    assert not writer.flush(PATIENCE_SECONDS)


def run(cluster, client, records, player):
    """One partition with three replicas has one order, so the alerts must be the replay's."""
    with rig(cluster, partitions=1) as (broker, group):
        group.settings |= {"kafka__client": client, "events__player": player}
        replayed, totals = group.replay(records)
        worker = group.start()
        wait_for(worker.ready, PATIENCE_SECONDS)
        restart_while_sending(cluster, broker, records)
        wait_for(broker.caught_up, PATIENCE_SECONDS)
        judged = int(worker.metric("events_total"))
        worker.stop()
        alerts = group.alerts()
        same = sum(alert in alerts for alert in replayed)
        others = sum(alert not in replayed for alert in alerts)
        holds = (judged, same, others, group.totals()) == (len(records), len(replayed), 0, totals)
        row = client, f"{judged:,} of {len(records):,}", f"{same} of {len(replayed)}", others
        return (*row, len(alerts) - same - others), holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="with columns timestamp and amount, in time order")
    parser.add_argument("--player", default="customer_id", help="the player's column")
    arguments = parser.parse_args()
    records = records_of(arguments.log, arguments.player)
    with apache_kafka(3) as cluster:
        results = [run(cluster, client, records, arguments.player) for client in CLIENTS]
    headers = ["Client", "Rows judged", "The replay's alerts", "Other alerts", "Repeated alerts"]
    table(headers, [row for row, _ in results])
    sys.exit(not all(holds for _, holds in results))


if __name__ == "__main__":
    main()
