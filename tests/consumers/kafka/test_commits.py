from contextlib import closing

from stream_gmm.consumers.kafka import client_for
from stream_gmm.settings.kafka import KafkaSettings
from support.command import wait_for
from support.workers import CLIENTS, both_clients


@both_clients
def test_either_client_tells_a_workers_commit_from_an_operators(broker, client):
    def member(client):
        keys = {"bootstrap_servers": broker.address, "topic": broker.topic, "group": broker.group}
        settings = KafkaSettings(client=client, **keys)
        return closing(client_for(settings).Member(settings))

    broker.create(partitions=2)
    broker.reset({1: 3})
    with member(client) as writer:
        wait_for(lambda: writer.poll(lambda: None))
        writer.commit({0: 7})
    stored = broker.ask(lambda admin: admin.list_group_offsets(broker.group))[broker.group]
    assert stored[broker.topic, 0].metadata == "stream-gmm\0"
    for other in CLIENTS:
        with member(other) as reader:
            wait_for(lambda reader=reader: reader.poll(lambda: None))
            found = reader.committed([0, 1])
        assert {p: (c.offset, c.is_a_workers) for p, c in found.items()} == {
            0: (7, True),
            1: (3, False),
        }
