"""A worker needs the ACLs that the manual lists, and no more."""

import json
import re

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from support.clusters import PASSWORD
from support.command import ROOT
from support.workers import both_clients, transactions

MANUAL = (ROOT / "docs/connecting.md").read_text()
LISTED = re.findall(r"^\| (Group|Topic) \| `(.*?)` \| (.*?) \| (.*) \|$", MANUAL, re.M)


@pytest.fixture
def cluster(apache_kafka):
    return apache_kafka


@pytest.fixture
def restricted(cluster, group):
    group.settings |= {
        "kafka__bootstrap_servers": cluster.address_of("SASL_SSL"),
        "kafka__security_protocol": "SASL_SSL",
        "kafka__ssl_ca_file": cluster.directory / "authority.pem",
        "kafka__sasl_mechanism": "SCRAM-SHA-256",
        "kafka__sasl_username": "restricted",
        "kafka__sasl_password": PASSWORD,
    }
    return group


def allow(broker, rows, *, create):
    acls, named = [], broker.settings | {"kafka__incidents_topic": f"{broker.topic}.incidents"}
    for kind, name, operations, _ in rows:
        actual = re.sub(r"<?kafka\.(\w+)>?", lambda key: named[f"kafka__{key[1]}"], name)
        pattern = ResourcePattern(ResourceType[kind.upper()], actual)
        more = ["Create"] if create and kind == "Topic" and name != "kafka.topic" else []
        for operation in [*operations.split(", "), *more]:
            granted = ACLOperation[operation.upper()], ACLPermissionType.ALLOW
            acls.append(ACL("User:restricted", "*", *granted, pattern))
    assert not broker.ask(lambda admin: admin.create_acls(acls))["failed"]


def unusable(worker):
    return {s.labels["topic"] for s in worker.samples("topic_unusable") if s.value}


def test_two_workers_need_only_the_acls_of_the_manual(broker, restricted):
    records = [*transactions(4000), (b"k", b"torn {")]
    broker.create(partitions=2)
    allow(broker, LISTED, create=True)
    workers = [restricted.start(kafka__client=each) for each in ("kafka-python", "librdkafka")]
    workers[0].until(lambda: all(len(each.partitions()) == 1 for each in workers))
    broker.produce(records)
    workers[0].until(lambda: broker.caught_up() and broker.read(f"{broker.topic}.incidents"))
    for worker in workers:
        worker.until(lambda w=worker: w.ready() and not unusable(w))
    assert len(restricted.command("record").stdout.splitlines()) == len(records)
    for worker in workers:
        worker.stop()
        assert not re.search("authori[sz]", worker.log, re.I)
    assert restricted.alerts() and broker.read(broker.rejects)


@both_clients
def test_a_lone_worker_that_is_denied_the_optional_topics_is_ready_and_says_so(
    broker, restricted, client
):
    needed = [row for row in LISTED if row[3].startswith("The worker is not ready")]
    for topic in (broker.topic, broker.alerts, broker.rejects):
        broker.create(topic)
    allow(broker, needed, create=False)
    broker.produce(transactions(3000))
    worker = restricted.run_to_the_end(kafka__client=client)
    worker.until(
        lambda: unusable(worker) >= {f"{broker.group}.models", f"{broker.topic}.incidents"}
    )
    worker.until(worker.ready)
    assert restricted.alerts()

    allow(broker, [row for row in LISTED if row not in needed], create=True)
    worker.until(lambda: not unusable(worker))
    assert json.loads(broker.read(f"{broker.topic}.incidents")[0].value)["incident_id"]
