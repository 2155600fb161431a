"""Events per CPU-second through `run` on Apache Kafka, for the same events in each format."""

import argparse
import json
from contextlib import closing

from support.registry import Registry
from support.serializers import serializer

from .kafka import WARM_UP, rate
from .kafka_rig import apache_kafka, transactions
from .measure import table


def compare(cluster, registry, arguments):
    count = WARM_UP + arguments.events * arguments.rounds
    records, rows = transactions(count, players=140_000, abuse=0.004), []
    streams = {"JSON": records}
    for name in ("Avro", "Protobuf"):
        write = serializer(registry, name.lower())
        streams[name] = [(key, write(json.loads(line))[0]) for key, line in records]
    for client in arguments.clients:
        rates = {}
        for name, stream in streams.items():
            settings = {"kafka__client": client}
            settings |= {} if name == "JSON" else {"schemas__registry_url": registry.url}

            def start(broker, group, settings=settings):
                return group.start(**settings).process

            rates[name] = rate(cluster, start, stream, arguments.rounds)
            rows.append((client, name, f"{rates[name]:,.0f}", f"{rates[name] / rates['JSON']:.2f}"))
    table(["Client", "Format", "Events per CPU-second", "Times as fast as JSON"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", nargs="+", default=["kafka-python", "librdkafka"])
    with apache_kafka() as cluster, closing(Registry()) as registry:
        compare(cluster, registry, parser.parse_args())


if __name__ == "__main__":
    main()
