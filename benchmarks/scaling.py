"""What an event costs the engine with ten times the items, or ten times the devices and cards.

    python -m benchmarks.scaling [--players N]

Each player has nine events. Each event draws its item, device and card from so many at random,
so nearly every one adds an edge to the graph of links, which is the worst case.
"""

import argparse
from functools import cache, partial

import numpy as np

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.columns.texts import Texts
from stream_gmm.events.durations import DAY

from .measure import cpu_seconds, table
from .snapshots import START, batches

SHAPES = (
    (10**3, 10**4),
    (10**4, 10**4),
    (10**5, 10**4),
    (10**6, 10**4),
    (10**3, 10**5),
    (10**3, 10**6),
)


@cache
def names(prefix, count):
    return Texts.of([f"{prefix}{number}" for number in range(count)])


def redrawn(events, items, links, rng):
    def draw(prefix, count):
        return names(prefix, count).take(rng.integers(count, size=len(events))).packed()

    return events.with_columns(item=draw("i", items), links=(draw("d", links), draw("c", links)))


def judge(log):
    engine = Engine(Settings())
    for events in log:
        engine.process(events)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=200_000)
    size, rng = parser.parse_args().players, np.random.default_rng(0)
    players = np.repeat(rng.integers(2**48, size=size), 3)
    log = list(batches(Decoder(Settings()), players, START, 35 * DAY, rng))
    judge(log[:10])  # Compile, or load what is compiled.
    costs = [
        cpu_seconds(partial(judge, [redrawn(each, *shape, rng) for each in log]), 2)
        for shape in SHAPES
    ]
    table(
        ["Items", "Devices, and cards", "CPU an event", "Against the first row"],
        [
            [
                f"{items:,}",
                f"{links:,}",
                f"{cost / size / 9 * 1e6:.2f} µs",
                f"{cost / costs[0]:.2f}",
            ]
            for (items, links), cost in zip(SHAPES, costs, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
