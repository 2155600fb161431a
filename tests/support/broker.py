"""A test's topics and group, on a cluster that it may have to share.

The cluster is noida-db, or Apache Kafka under `--apache-kafka`, or STREAM_GMM_TEST_BROKERS.
"""

import os
import time
import uuid
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.admin import MemberToRemove
from kafka.errors import KafkaError

from support.clusters import ApacheKafka, SmallBroker
from support.command import wait_for

OWN_BROKERS = os.environ.get("STREAM_GMM_TEST_BROKERS")


class Broker:
    """Its topics and group have names of their own. `cluster` is None for the user's brokers."""

    def __init__(self, cluster):
        self.cluster, self.address = cluster, cluster.address if cluster else OWN_BROKERS
        self.topic = self.group = f"stream-gmm-test-{uuid.uuid4().hex[:12]}"
        self.alerts, self.rejects = f"{self.topic}.alerts", f"{self.topic}.rejects"
        self._admin = None

    @property
    def settings(self):
        """For `support.command`."""
        return {
            "kafka__bootstrap_servers": self.address,
            "kafka__topic": self.topic,
            "kafka__group": self.group,
            "kafka__alerts_topic": self.alerts,
            "kafka__dead_letter_topic": self.rejects,
            "kafka__feedback_topic": f"{self.topic}.feedback",
        }

    def require_own_process(self):
        if not self.cluster:
            pytest.skip("this test interferes with the broker")

    def start(self):
        self.cluster.start()

    def kill(self):
        self.require_own_process()
        self.cluster.kill()

    def close(self):
        """Leave the cluster as it was found."""
        self._hang_up()
        if isinstance(self.cluster, SmallBroker):
            return
        if self.cluster:
            self.cluster.start()
        with self.admin() as admin:
            names = admin.list_topics()
            ours = [n for n in names if n.startswith(self.topic) or (self.cluster and n[0] != "_")]
            if ours:
                admin.delete_topics(ours, raise_errors=False)

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address, request_timeout_ms=15_000)

    def create(self, topic=None, partitions=1, configs=None, **shape):
        shape |= {"num_partitions": partitions, "configs": configs or {}}
        with self.admin() as admin:
            admin.create_topics({topic or self.topic: shape}, wait_for_metadata=True)
        self.ends(topic)

    def delete(self, topic):
        with self.admin() as admin:
            admin.delete_topics([topic])

    def topics(self):
        with self.admin() as admin:
            return admin.list_topics()

    def recreate(self, partitions=1):
        self.delete(self.topic)
        wait_for(lambda: self.topic not in self.topics())
        self.create(partitions=partitions)

    def produce(self, records, topic=None, **options):
        """Write tuples of key, value, and optionally partition and time, to the input topic."""
        options = {"linger_ms": 50, "batch_size": 2**17, "max_request_size": 2**24, **options}
        with KafkaProducer(bootstrap_servers=self.address, **options) as producer:
            sent = [
                producer.send(topic or self.topic, value, key, None, *rest)
                for key, value, *rest in records
            ]
            producer.flush()
        assert all(future.succeeded() for future in sent)

    @contextmanager
    def transactions(self):
        """A function that writes records in a transaction, and commits, aborts or leaves it."""
        with KafkaProducer(bootstrap_servers=self.address, transactional_id=self.group) as producer:
            producer.init_transactions()

            def write(records, end="commit"):
                producer.begin_transaction()
                for key, value in records:
                    producer.send(self.topic, value, key)
                producer.flush()
                if end:
                    getattr(producer, f"{end}_transaction")()
                return producer

            yield write

    def read(self, topic):
        """All that a topic holds now, as kafka-python's records."""
        records = []
        with KafkaConsumer(bootstrap_servers=self.address, auto_offset_reset="earliest") as reader:
            ends = {TopicPartition(topic, each): end for each, end in self.ends(topic).items()}
            reader.assign(list(ends))
            while any(reader.position(place) < end for place, end in ends.items()):
                for part in reader.poll(200, 10_000).values():
                    records += part
        return records

    def ends(self, topic=None):
        topic = topic or self.topic

        def ends(admin):
            partitions = admin.describe_topics([topic])[0]["partitions"] or [{"partition_index": 0}]
            places = {TopicPartition(topic, each["partition_index"]): -1 for each in partitions}
            return admin.list_partition_offsets(places)

        return {place.partition: each.offset for place, each in self.ask(ends).items()}

    def committed(self):
        found = self.ask(lambda admin: admin.list_group_offsets(self.group)[self.group])
        return {place.partition: each.offset for place, each in found.items() if each.offset > 0}

    def caught_up(self):
        """Whether the group has committed the whole input topic."""
        return self.committed() == {each: end for each, end in self.ends().items() if end}

    def reset(self, offsets):
        """Set the group's offsets, as `kafka-consumer-groups.sh --reset-offsets` does."""
        places = {
            TopicPartition(self.topic, p): OffsetAndMetadata(at, "", -1)
            for p, at in offsets.items()
        }
        self.ask(lambda admin: admin.alter_group_offsets(self.group, places))
        assert self.committed() == {partition: at for partition, at in offsets.items() if at}

    def expire(self, offsets):
        """Delete the records before these, as retention does."""
        places = {TopicPartition(self.topic, partition): at for partition, at in offsets.items()}
        self.ask(lambda admin: admin.delete_records(places))

    def _described(self):
        return self.ask(lambda admin: admin.describe_groups([self.group])[self.group])

    def is_rebalancing(self):
        return "Rebalance" in self._described()["group_state"]

    def members(self, instance_id=None):
        found = self._described()["members"]
        return {m["member_id"] for m in found if instance_id in (None, m["group_instance_id"])}

    def expel(self, members):
        """Do at once what the group's time-out does to dead members."""
        with self.admin() as admin:
            admin.remove_group_members(self.group, [MemberToRemove(each) for each in members])

    def ask(self, question):
        """Put a question to an admin client, again and again while no leader answers."""
        deadline = time.monotonic() + 90
        while True:
            try:
                self._admin = self._admin or self.admin()
                return question(self._admin)
            except KafkaError:
                self._hang_up()
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _hang_up(self):
        if self._admin:
            self._admin.close()
        self._admin = None


def pytest_addoption(parser):
    parser.addoption("--apache-kafka", action="store_true", help="run the broker tests on it alone")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """With the option, run only what needs a broker. Without, only what noida-db can serve."""
    on_apache_kafka, chosen, others = config.getoption("apache_kafka"), [], []
    for item in items:
        needs_it = "tests/kafka/" in item.path.as_posix()
        can_use_it = needs_it or "broker" in getattr(item, "fixturenames", ())
        (chosen if (can_use_it if on_apache_kafka else not needs_it) else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = chosen


@pytest.fixture(scope="session")
def apache_kafka(tmp_path_factory):
    """One broker, which a test process shares among its tests."""
    with closing(ApacheKafka(tmp_path_factory.mktemp("kafka"))) as cluster:
        yield cluster


@pytest.fixture
def cluster(request, tmp_path):
    if OWN_BROKERS:
        yield None
    elif request.config.getoption("apache_kafka"):
        yield request.getfixturevalue("apache_kafka")
    else:
        with closing(SmallBroker(tmp_path / "broker")) as cluster:
            yield cluster


@pytest.fixture
def broker(cluster):
    with closing(Broker(cluster)) as broker:
        yield broker
