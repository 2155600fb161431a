"""What a million players cost in memory, in snapshots and after a crash, when 1% are active.

    python -m benchmarks.snapshots [--players N]

Each player has three flows, a device and a card. Each active one has 30 events in the hour.
"""

import argparse
import math
import resource
import tempfile
import time
from itertools import islice

import numpy as np

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.snapshots import Lineage, SnapshotStore, forget, resume
from stream_gmm.snapshots.retention import seconds_between

from .measure import COMMAND, command_cost, cpu_seconds, table

START = 1_772_323_200
FLOWS = ("purchase", "USD"), ("reward", "GOLD"), ("spend", "GOLD")
AT_ONCE = 8192


def batches(decoder, players, start, seconds, rng):
    """An event of each flow for each of these players, spread over so many seconds."""
    order = rng.permutation(len(FLOWS) * len(players))
    for first in range(0, len(order), AT_ONCE):
        player, flow = np.divmod(order[first : first + AT_ONCE], len(FLOWS))
        places = first + np.arange(len(flow)) + rng.random(len(flow))
        times = start + seconds * places / len(order)
        amounts = np.rint(rng.lognormal(2, 1, len(flow))) + np.where(flow, 1, 0.99)
        columns = (
            players[player],
            flow,
            times.round(3),
            amounts,
            rng.integers(2**62, size=len(flow)),
        )
        yield decoder.decode_objects(
            {
                "event_id": f"{event:x}",
                "player_id": f"p{player:x}",
                "timestamp": at,
                "type": FLOWS[flow][0],
                "currency": FLOWS[flow][1],
                "amount": amount,
                "item_id": f"item {amount // 5:.0f}",
                "country": f"c{player % 20}",
                "device_id": f"d{player:x}",
                "card_id": None if flow else f"c{player:x}",
            }
            for player, flow, at, amount, event in zip(
                *(it.tolist() for it in columns), strict=True
            )
        ).events


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=1_000_000)
    size, rng, settings = parser.parse_args().players, np.random.default_rng(0), Settings()
    engine, decoder, players = Engine(settings), Decoder(settings), rng.integers(2**48, size=size)
    for events in batches(decoder, players, START, 35 * DAY, rng):
        engine.process(events)
    active = np.repeat(players[: size // 100], 10)

    with tempfile.TemporaryDirectory() as folder:
        store = SnapshotStore(folder, writable=True)
        lineage = Lineage.after([], settings, settings.kafka.topic)
        copying = cpu_seconds(lambda: lineage.capture(engine, {0: 0}), 1)
        snapshot, started = lineage.capture(engine, {0: 0}), time.process_time()
        written, writing = store.save(snapshot, keep=3), time.process_time() - started
        engine, snapshot, saving = None, None, peak_megabytes()
        wait = seconds_between(settings.snapshots.interval_seconds, written, 3 * len(active))

        hour = batches(decoder, active, START + 35 * DAY, HOUR, rng)
        unsaved = list(islice(hour, math.ceil(len(FLOWS) * len(active) * wait / HOUR / AT_ONCE)))

        def recover():
            """From a crash just before the next snapshot, with the events already decoded."""
            engine, _ = resume(store, settings, [0])
            for events in unsaved:
                engine.process(events)

        recovery = cpu_seconds(recover, 1)
        exports = {
            " ".join(each): command_cost([COMMAND, *each, "--snapshots", folder], 2).cpu_seconds
            for each in (["players"], ["players", "--at-risk", "100"])
        }
        erasure = cpu_seconds(lambda: forget(store, settings, [f"p{players[0]:x}"]), 1)
    table(
        [f"At {size:,} players", ""],
        [
            ["A snapshot", f"{written / 1e6:.0f} MB"],
            ["Time between snapshots", f"{wait:.0f} s"],
            ["Written in an hour", f"{written / 1e6 * HOUR / wait:,.0f} MB"],
            ["Compressing the state, while scoring waits", f"{copying:.2f} CPU-s"],
            ["Writing it, in the background", f"{writing:.1f} CPU-s"],
            ["Loading it and catching up after a crash", f"{recovery:.1f} CPU-s"],
            ["`forget`, for each snapshot", f"{erasure:.1f} CPU-s"],
            *([f"`{name}`", f"{cost:.1f} CPU-s"] for name, cost in exports.items()),
            ["Peak memory, to the end of saving", f"{saving:,.0f} MB"],
            ["Peak memory, with restoring and `forget`", f"{peak_megabytes():,.0f} MB"],
        ],
    )


if __name__ == "__main__":
    main()
