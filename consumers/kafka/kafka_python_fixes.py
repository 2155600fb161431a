"""Mends what kafka-python 3.0 gets wrong on Apache Kafka, through its public names."""

import random
import socket
from typing import Any

from kafka.net.compat import KafkaNetClient
from kafka.net.inet import KafkaNetSocket
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.record.default_records import DefaultRecordBatch

_LIBRARYS_BYTES, _RECEIVED_BYTES = 4096, 1 << 16


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    def least_loaded_node(self) -> Any:
        """With all the brokers that it last knew gone, the library would never look for others."""
        node = super().least_loaded_node()
        return random.choice(self.cluster.bootstrap_brokers()).node_id if node is None else node

    def maybe_raise_auth_failure(self, node_id: object) -> None:
        """After one refusal, such as of an expired token, it would never try that broker again."""


class NetClient(KafkaNetClient):  # type: ignore[misc]
    """For the option `kafka_client`."""

    def __init__(self, **options: object) -> None:
        selector = NetworkSelector(**options)
        super().__init__(selector, _Connections(selector, **options))
        # The option of this name never gets here, so a deleted topic would be made anew.
        self.cluster.config["allow_auto_create_topics"] = False


class _Socket(socket.socket):
    def recv(self, size: int, flags: int = 0, /) -> bytes:
        """The library drains a socket 4 kB at a time, and each call waits for the interpreter."""
        return super().recv(_RECEIVED_BYTES if size == _LIBRARYS_BYTES else size, flags)


def _new_socket(_: KafkaNetSocket, *kind: int) -> _Socket:
    return _Socket(*kind)


def _has_producer_id(batch: DefaultRecordBatch) -> bool:
    """Compaction leaves empty control batches, in which the consumer must not seek a marker."""
    is_emptied_marker = batch.is_control_batch and not batch.records_count
    return batch.producer_id > batch.NO_PRODUCER_ID and not is_emptied_marker


KafkaNetSocket.socket = _new_socket
DefaultRecordBatch.has_producer_id = _has_producer_id
