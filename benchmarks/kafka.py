"""Events per CPU-second through `run`, beside a loop that only polls and beside Quix Streams."""

import argparse
import os
import signal
from pathlib import Path

from .kafka_rig import apache_kafka, peer, produce, rig, transactions, wait_for
from .measure import table

WARM_UP = 20_000


def cpu_seconds_of(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def rate(cluster, start, records, rounds):
    """The best of some rounds. Each is a backlog that gathers while the process is paused."""
    with rig(cluster, partitions=4) as (broker, group):
        produce(broker, records[:WARM_UP])
        process, rates = start(broker, group), []
        try:
            wait_for(broker.caught_up, 120)
            size = (len(records) - WARM_UP) // rounds
            for first in range(WARM_UP, WARM_UP + size * rounds, size):
                process.send_signal(signal.SIGSTOP)
                produce(broker, records[first : first + size])
                before = cpu_seconds_of(process)
                process.send_signal(signal.SIGCONT)
                wait_for(broker.caught_up, 300)
                rates.append(size / (cpu_seconds_of(process) - before))
        finally:
            process.kill()
            process.wait()
    return max(rates)


def daemon(client):
    return lambda broker, group: group.start(kafka__client=client).process


def spoiled(records):
    return [(key, value if n % 10 else value[:-9]) for n, (key, value) in enumerate(records)]


def compare(cluster, arguments):
    records = transactions(
        WARM_UP + arguments.events * arguments.rounds, players=140_000, abuse=0.004
    )
    rates, rows = {}, []

    def measure(name, start, baseline=None, stream=records):
        rates[name] = rate(cluster, start, stream, arguments.rounds)
        ratio = f"{rates[name] / rates[baseline]:.2f} x {baseline}" if baseline in rates else ""
        rows.append((name, f"{rates[name]:,.0f}", ratio))

    measure("polling only", lambda broker, group: peer("poll", broker, group))
    if arguments.quix:
        measure("Quix Streams", lambda broker, group: peer("quix", broker, group, arguments.quix))
    for client, baseline in (("kafka-python", "polling only"), ("librdkafka", "Quix Streams")):
        name = f"`run` on {client}"
        measure(name, daemon(client), baseline)
        measure(f"{name}, 10% rejected", daemon(client), name, spoiled(records))
    table(["Pipeline", "Events per CPU-second", "Ratio"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=300_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quix", metavar="PYTHON", help="an interpreter that has quixstreams")
    arguments = parser.parse_args()
    with apache_kafka() as cluster:
        compare(cluster, arguments)


if __name__ == "__main__":
    main()
