"""`stream-gmm players`: segments and churn risk from the newest snapshots, as CSV."""

import argparse
import sys

from stream_gmm.columns.index import NOWHERE
from stream_gmm.errors import SettingsError, StreamGMMError
from stream_gmm.settings import Settings
from stream_gmm.snapshots import SnapshotStore, open_group

from ...sinks.player_export import most_at_risk, write_players


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("player", nargs="?", metavar="PLAYER", help="this player alone")
    choice.add_argument(
        "--at-risk",
        nargs="?",
        type=int,
        const=sys.maxsize,
        metavar="N",
        help="rank by the revenue at risk; with N, stop after so many players",
    )
    parser.add_argument("--snapshots", metavar="DIR", help="in place of snapshots.directory")


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    if not (settings.events.player and settings.events.time):
        raise SettingsError("segments and churn need events.player and events.time")
    if arguments.at_risk is not None and arguments.at_risk < 1:
        raise SettingsError("--at-risk takes a number of players, from 1 up")
    store = SnapshotStore(arguments.snapshots or settings.snapshots.directory, writable=False)
    engine, rows = open_group(store, settings, for_export=True), None
    if arguments.player is not None:
        rows = engine.segments.find([arguments.player.strip()])
        if NOWHERE in rows:
            raise StreamGMMError(f"no player {arguments.player!r} is in the newest snapshots")
    elif arguments.at_risk:
        if engine.segments.obstacle:
            raise StreamGMMError(f"there is no risk to rank by: {engine.segments.obstacle}")
        rows = most_at_risk(engine, arguments.at_risk)
    write_players(engine, sys.stdout, rows)
