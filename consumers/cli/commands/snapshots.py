"""`stream-gmm snapshots`: the model's history."""

import argparse
import json
from dataclasses import asdict

from stream_gmm.errors import SettingsError
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, open_snapshot
from stream_gmm.snapshots.header import features_of

from ...sinks.logging import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=["list", "show", "revert"],
        help="revert makes all workers go back to an earlier model, and keeps the players",
    )
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="an id from the list (default for show: the latest)"
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    store = SnapshotStore(settings.snapshots.directory, writable=False)
    if arguments.action == "list":
        _list(store, settings)
    elif arguments.action == "show":
        _show(store, arguments.id or "latest", settings)
    elif arguments.id:
        header = store.find(arguments.id)
        if header.features != features_of(settings):
            raise SettingsError(
                f"the model of {header.id} is of other fields than the settings name: "
                "choose a later snapshot, or change the fields back first"
            )
        store.revert_to(header)
        print(f"Workers take up the model of {header.id} within seconds, or when they next start.")
    else:
        raise SettingsError("revert needs the id of a snapshot; see `snapshots list`")


def _list(store: SnapshotStore, settings: Settings) -> None:
    rows = [("ID", "CREATED (UTC)", "MODEL", "PLAYERS", "PARTITION:OFFSET")]
    for header in store.headers():
        offsets = " ".join(f"{partition}:{at}" for partition, at in sorted(header.offsets.items()))
        model = f"revision {header.revision}" if header.warm else "warming up"
        source = f"from a {'trial ' * header.trial}replay" if header.topic is None else offsets
        if header.topic not in (None, settings.kafka.topic):
            source += f" of {printable(header.topic or '')}"
        rows.append((header.id, f"{header.created:%F %T}", model, str(header.players), source))
    if len(rows) == 1:
        print(f"There is no snapshot in {store.path}.")
        return
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _show(store: SnapshotStore, wanted: str, settings: Settings) -> None:
    header = store.find(wanted)
    status = asdict(open_snapshot(store, header, header.own_settings(settings)).status())
    for component in status["model"]["components"] if status["model"] else ():
        del component["dollar_shares"]
    print(
        json.dumps(header.model_dump(mode="json", exclude={"marks", "settings"}) | status, indent=2)
    )
