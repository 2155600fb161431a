"""`stream-gmm run`: the daemon."""

import argparse
import logging
import os
import signal
import threading
from contextlib import closing

from stream_gmm.monitoring.metrics import DaemonStatus
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, of_topic

from ...daemon.connections import Connections
from ...daemon.health import Health, Trouble
from ...daemon.outbox import Undelivered
from ...daemon.partitioning import PartitioningCheck
from ...daemon.worker import Worker
from ...http import Monitor

log = logging.getLogger(__name__)

_CLOSING_SECONDS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To scale out, start another with the same settings and its own http.port."


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    status = DaemonStatus()
    monitor = Monitor(settings, daemon=status)
    health = Health(status, monitor.beat)
    _stop_on_signals(health)
    store = SnapshotStore(settings.snapshots.directory, writable=True)
    with monitor:
        if connected := _connect(settings, store, health):
            kafka, partitioning = connected
            with (
                closing(kafka),
                closing(Worker(settings, kafka, store, partitioning, health, monitor)) as worker,
            ):
                _work(worker)


def _work(worker: Worker) -> None:
    """Afterwards only the clients are left to close, and one may wait for a broker for ever."""
    failure = ""
    try:
        worker.run()
    except Undelivered:
        log.warning("stopped with alerts undelivered; the next start raises them again")
    except Exception as error:
        failure = repr(error)
        raise
    finally:
        deadline = threading.Timer(_CLOSING_SECONDS, _abandon_clients, [failure])
        deadline.daemon = True
        deadline.start()


def _abandon_clients(failure: str) -> None:
    details = {"stopped_by": failure or "a signal"}
    log.warning("the Kafka clients did not close in time; ending without them", extra=details)
    os._exit(1 if failure else 0)


def _stop_on_signals(health: Health) -> None:
    def stop(number: int, _: object) -> None:
        health.stop()
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)


def _connect(
    settings: Settings, store: SnapshotStore, health: Health
) -> tuple[Connections, PartitioningCheck] | None:
    """Wait for the store and the brokers. None if told to stop meanwhile."""
    kafka = settings.kafka
    details = {"brokers": kafka.bootstrap_servers, "topic": kafka.topic, "group": kafka.group}
    log.info("connecting", extra=details)
    while not health.stopping:
        with health.guard(Trouble.STARTING):
            saved = of_topic(store.headers(), kafka.topic, kafka.group)
            return Connections(kafka), PartitioningCheck(saved[0].keyed_for if saved else None)
        health.pause()
    return None
