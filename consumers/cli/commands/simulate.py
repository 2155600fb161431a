"""`stream-gmm simulate`: write a simulated economy to a file, standard output or a topic."""

import argparse
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stream_gmm.settings import Settings
from stream_gmm.simulation import KINDS, Economy, Gameplay, Profile
from stream_gmm.simulation.delivery import Delivery

_PARTITIONS = 6
"""Of a new topic: enough to share out evenly among one, two or three workers."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, kind, metavar, meaning in (
        ("seed", int, "N", "the same seed gives the same events"),
        ("players", int, "N", "active at any one time, each making about four events a day"),
        ("days", int, "N", "how long a span to simulate"),
        ("abuse", float, "SHARE", "the share of payments that are abuse; 0 for no abuse at all"),
        ("campaigns", float, "N", "rings, bot farms and exploits of each kind in 30 days"),
    ):
        default = getattr(Economy, name)
        parser.add_argument(
            f"--{name}",
            type=kind,
            metavar=metavar,
            default=default,
            help=f"{meaning} (default: {default})",
        )
    parser.add_argument(
        "--kinds",
        nargs="+",
        choices=KINDS[1:],
        default=Economy.kinds,
        metavar="KIND",
        help=f"plant only these of: {', '.join(KINDS[1:])}",
    )
    parser.add_argument(
        "--profile", type=int, metavar="N", help="simulate another game, drawn with this seed"
    )
    parser.add_argument(
        "--payments-only",
        action="store_true",
        help="leave out items, the game's own currencies, trades, devices and cards",
    )
    parser.add_argument(
        "--live",
        action="store_true",
        help="write the past days at once, then keep pace with the clock until stopped",
    )
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "--output", type=Path, metavar="FILE", help="write JSON Lines here, not to standard output"
    )
    target.add_argument(
        "--topic", action="store_true", help="write to kafka.topic, creating it if need be"
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    profile = Profile(gameplay=Gameplay())
    if arguments.profile is not None:
        profile = Profile.draw(arguments.profile % 2**64, gameplay=True)
    economy = Economy(
        seed=arguments.seed,
        players=arguments.players,
        days=arguments.days,
        abuse=arguments.abuse,
        campaigns=arguments.campaigns,
        kinds=arguments.kinds,
        profile=replace(profile, gameplay=None) if arguments.payments_only else profile,
    )
    if arguments.live:
        start = datetime.now(UTC).date() - timedelta(arguments.days)
        deliveries = _as_they_arrive(replace(economy, start=start, days=None).deliveries())
    else:
        deliveries = economy.deliveries()

    if arguments.topic:
        from ...kafka.topics import produce

        produce(settings.kafka, map(_keyed_by_player, deliveries), _PARTITIONS)
        return
    path = arguments.output
    with path.open("wb") if path else nullcontext(sys.stdout.buffer) as output:
        for delivery in deliveries:
            output.write(delivery.json_lines())
            output.flush()


def _as_they_arrive(deliveries: Iterable[Delivery]) -> Iterator[Delivery]:
    for waiting in deliveries:
        while len(waiting):
            time.sleep(max(0, waiting.arrival[0] - time.time()))
            due = int(waiting.arrival.searchsorted(time.time(), "right"))
            yield waiting.take(slice(due))
            waiting = waiting.take(slice(due, None))


def _keyed_by_player(delivery: Delivery) -> list[tuple[bytes, bytes]]:
    keys = map(str.encode, delivery.players())
    return list(zip(keys, delivery.json_lines().splitlines(), strict=True))
