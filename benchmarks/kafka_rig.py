"""What the benchmarks that need a broker share. They use the tests' broker and workers."""

import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from confluent_kafka import Producer

from support.broker import Broker
from support.clusters import ApacheKafka
from support.command import wait_for
from support.workers import CLIENTS, Group, transactions

__all__ = [
    "CLIENTS",
    "apache_kafka",
    "peer",
    "produce",
    "producer",
    "rig",
    "transactions",
    "wait_for",
]


@contextmanager
def apache_kafka(brokers=1, **options):
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(ApacheKafka(Path(directory), brokers, **options)) as cluster,
    ):
        yield cluster


@contextmanager
def rig(cluster, partitions, directory=None):
    """An empty input topic, and a group of no workers yet on default settings."""
    with (
        tempfile.TemporaryDirectory() as temporary,
        closing(Broker(cluster)) as broker,
        closing(Group(broker, directory or Path(temporary))) as group,
    ):
        del group.settings["detection__alert_rate"]
        broker.create(partitions=partitions)
        yield broker, group


def producer(broker, **options):
    """On librdkafka, which takes little of the processor. Options are as in `linger_ms=0`."""
    common = {"bootstrap.servers": broker.address, "partitioner": "murmur2_random", "log_level": 0}
    return Producer(common | {name.replace("_", "."): value for name, value in options.items()})


def produce(broker, records):
    """Write keys and values to the input topic, in batches of up to 128 kB."""
    writer = producer(broker, batch_size=2**17, linger_ms=50, queue_buffering_max_messages=0)
    for key, value in records:
        writer.produce(broker.topic, value, key)
    assert not writer.flush(120)


def peer(kind, broker, group, python=sys.executable):
    """Start one of the baselines."""
    address = group.settings["kafka__bootstrap_servers"]
    # Not on the path, or this folder's kafka.py would hide the library.
    script = ["-P", Path(__file__).with_name("kafka_peers.py")]
    return subprocess.Popen(
        [python, *script, kind, address, broker.topic, broker.alerts],
        cwd=group.directory,
        stderr=subprocess.DEVNULL,
    )
