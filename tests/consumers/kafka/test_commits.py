from contextlib import closing

import pytest

from stream_gmm.consumers.kafka import client_for
from stream_gmm.consumers.kafka.client import BrokerError
from stream_gmm.settings.kafka import KafkaSettings
from support.command import wait_for
from support.proxy import COMMIT, Proxy
from support.workers import CLIENTS, both_clients


def member(broker, client, address=None):
    keys = {"topic": broker.topic, "group": broker.group}
    settings = KafkaSettings(client=client, bootstrap_servers=address or broker.address, **keys)
    return closing(client_for(settings).Member(settings))


@both_clients
def test_either_client_tells_a_workers_commit_from_an_operators(broker, client):
    broker.create(partitions=2)
    broker.reset({1: 3})
    with member(broker, client) as writer:
        wait_for(lambda: writer.poll(lambda: None))
        writer.commit({0: 7})
    stored = broker.ask(lambda admin: admin.list_group_offsets(broker.group))[broker.group]
    assert stored[broker.topic, 0].metadata == "stream-gmm\0"
    for other in CLIENTS:
        with member(broker, other) as reader:
            wait_for(lambda reader=reader: reader.poll(lambda: None))
            found = reader.committed([0, 1])
        assert {p: (c.offset, c.is_a_workers) for p, c in found.items()} == {
            0: (7, True),
            1: (3, False),
        }


@both_clients
def test_a_commit_that_gets_no_answer_fails_instead_of_waiting(broker, client):
    broker.require_own_process()
    broker.create()
    with Proxy(broker.address) as proxy, member(broker, client, proxy.address) as writer:
        wait_for(lambda: writer.poll(lambda: None))
        proxy.delays[COMMIT] = 8  # Longer than a question waits, and shorter than the libraries do.
        with pytest.raises(BrokerError):
            writer.commit({0: 7})
