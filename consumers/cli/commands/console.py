"""`stream-gmm console`: the analysts' pages, over the topics or over a replay's results."""

import argparse
import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stream_gmm.detection.alerts import Alert
from stream_gmm.errors import SettingsError, StreamGMMError
from stream_gmm.incidents.incident import Incident
from stream_gmm.settings import Settings

from ...console.feeder import feed
from ...console.loading import load
from ...console.recorder import replay_store
from ...console.store.database import connect, prepare, set_fact
from ...console.store.retention import clear
from ...console.store.writing import write_alerts, write_incidents
from ...console.web.app import serving_console
from ...console.web.guards import check_exposure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no file, it follows the topics."
    add, choice = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    choice("results", nargs="?", type=Path, metavar="F.db", help="a file from replay --console")
    choice("--rebuild", action="store_true", help="read the topics again; verdicts are kept")
    choice("--incidents", type=Path, metavar="F.jsonl", help="a file from replay --incidents")
    add("--alerts", type=Path, metavar="F.jsonl", help="the same replay's file of alerts")


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    check_exposure(settings.console)
    if arguments.alerts and not arguments.incidents:
        raise SettingsError("--alerts goes with --incidents")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if arguments.results or arguments.incidents:
            store = _results(arguments.results) if arguments.results else _load(arguments)
            _serve(store, settings, threading.Event().wait)
        else:
            _follow(settings, rebuild=arguments.rebuild)


def _results(path: Path) -> Path:
    try:
        if not path.is_file():
            raise StreamGMMError(f"there is no file {path}")
        prepare(path, "replay")
    except StreamGMMError as error:
        raise SettingsError(
            f"{error}\nTo write a log's results: replay LOG --console F.db"
        ) from None
    return path


def _load(arguments: argparse.Namespace) -> Path:
    """Read the files into a store beside them, which keeps the verdicts for the next time."""
    incidents: Path = arguments.incidents
    for path in filter(None, (incidents, arguments.alerts)):
        if not path.is_file():
            raise SettingsError(f"there is no file {path}")
    store = incidents.with_name(f"{incidents.name}.db")
    with replay_store(store, f"the incidents in {incidents.name}") as db:
        load(db, incidents, Incident, write_incidents)
        if arguments.alerts:
            load(db, arguments.alerts, Alert, write_alerts)
    return store


def _follow(settings: Settings, *, rebuild: bool) -> None:
    store, kafka = settings.console.store, settings.kafka
    prepare(store, "topics")
    with connect(store) as db:
        if rebuild:
            clear(db)
        set_fact(db, "source", f"{kafka.incidents_topic} at {kafka.bootstrap_servers}")
        set_fact(db, "verdicts_are_sent", True)
    feeder = multiprocessing.get_context("spawn").Process(target=feed, args=[settings], daemon=True)

    def run_feeder() -> None:
        feeder.start()
        feeder.join()

    _serve(store, settings, run_feeder)
    raise StreamGMMError(f"the process that reads the topics ended with status {feeder.exitcode}")


def _serve(store: Path, settings: Settings, meanwhile: Callable[[], object]) -> None:
    with serving_console(store, settings.console) as url:
        print(f"The console is at {url}/ until you press Ctrl-C.", flush=True)
        meanwhile()
