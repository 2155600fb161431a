"""`stream-gmm forget`: erase players, whether or not workers are running."""

import argparse

from stream_gmm.errors import SettingsError
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, forget

from ...console.store.erasure import forget as forget_in_console
from ...sinks.logging import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("players", nargs="+", metavar="PLAYER", help="the id, as events give it")
    parser.add_argument("--snapshots", metavar="DIR", help="in place of snapshots.directory")
    parser.epilog = "It cannot be undone. Your own Kafka topics keep what they hold."


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    players = list(dict.fromkeys(player.strip() for player in arguments.players))
    if "" in players:
        raise SettingsError("a player's id cannot be empty")
    store = SnapshotStore(arguments.snapshots or settings.snapshots.directory, writable=False)
    forget_in_console(settings.console.store, players)
    if not store.headers():
        raise SettingsError(
            f"there is no snapshot in {store.path}, so no worker would hear of this: "
            "give the workers' settings with --config, or their folder with --snapshots"
        )
    found = forget(store, settings, players)
    for player in players:
        print(printable(f"{player}: {'erased' if player in found else 'in no snapshot'}"))
    print("Running workers forget them within seconds, and their earlier events stay out.")
