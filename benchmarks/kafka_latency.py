"""Time from producing an event to consuming its alert, beside a bare relay on kafka-python."""

import argparse
import json
import threading
import time
from itertools import islice, product

import numpy as np
from confluent_kafka import Consumer, TopicPartition

from .kafka_rig import apache_kafka, peer, produce, producer, rig, transactions, wait_for
from .measure import table

WARM_UP = 20_000
PROBES_A_SECOND = 10


def probe(number, like):
    """An event that is sure to be flagged."""
    fields = {"event_id": f"probe-{number}", "player_id": f"probe-{number}", "amount": 1e7 + number}
    return json.dumps({"probe": True} | json.loads(like) | fields).encode()


def latencies(cluster, start, records, rate, seconds):
    """In milliseconds. The events come in bursts a hundredth of a second apart, or singly."""
    sent, arrived = {}, {}
    with rig(cluster, partitions=4) as (broker, group):
        broker.create(broker.alerts)
        produce(broker, records[:WARM_UP])
        process = start(broker, group)
        writer = producer(broker, linger_ms=1)  # With none, a burst would be dozens of requests.
        consumer = Consumer({"bootstrap.servers": broker.address, "group.id": "unused"})
        consumer.assign([TopicPartition(broker.alerts, 0, 0)])
        done = threading.Event()

        def listen():
            while not done.is_set():
                if (message := consumer.poll(0.2)) is not None and not message.error():
                    arrived[json.loads(message.value())["event_id"]] = time.perf_counter()

        listener = threading.Thread(target=listen)
        listener.start()
        try:
            wait_for(broker.caught_up, 120)
            bursts, stream = min(rate, 100), iter(records[WARM_UP:])
            began = time.perf_counter()
            for burst in range(bursts * seconds):
                time.sleep(max(0, began + burst / bursts - time.perf_counter()))
                for count, (key, value) in enumerate(islice(stream, rate // bursts)):
                    if count == 0 and burst % (bursts // PROBES_A_SECOND) == 0:
                        key, value = b"probe-%d" % burst, probe(burst, value)
                        sent[key.decode()] = time.perf_counter()
                    writer.produce(broker.topic, value, key)
                writer.poll(0)
            writer.flush()
            wait_for(broker.caught_up, 120)
            wait_for(lambda: sent.keys() <= arrived.keys(), 10)
        finally:
            done.set()
            listener.join()
            consumer.close()
            process.kill()
            process.wait()
    return 1000 * np.array([arrived[name] - sent[name] for name in sent])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="for each row")
    seconds = parser.parse_args().seconds
    records = transactions(WARM_UP + 10_000 * seconds, players=140_000, abuse=0.004)
    pipelines = {
        "relay": lambda broker, group: peer("relay", broker, group),
        "`run` on kafka-python": lambda _, group: group.start().process,
        "`run` on librdkafka": lambda _, group: group.start(kafka__client="librdkafka").process,
    }
    rows, relay = [], {}
    with apache_kafka(java_options=["-Xmx1g"]) as cluster:
        # Java compiles the broker as it runs, which would count against whoever came first.
        latencies(cluster, pipelines["relay"], records, 10_000, min(seconds, 10))
        for rate, (name, start) in product((10, 10_000), pipelines.items()):
            median, p99 = np.percentile(latencies(cluster, start, records, rate, seconds), [50, 99])
            beyond = p99 - relay.setdefault(rate, p99)
            rows.append((f"{rate:,}", name, *(f"{each:.1f}" for each in (median, p99, beyond))))
    milliseconds = ["Median, ms", "99th percentile, ms", "Beyond the relay's, ms"]
    table(["Events a second", "Pipeline", *milliseconds], rows)


if __name__ == "__main__":
    main()
