"""A long run over a million players: memory, speed and flag rate should all stay flat.

python -m benchmarks.soak [--events N] [--players N]
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from stream_gmm import Engine, Settings
from stream_gmm.consumers.logs import read_logs
from stream_gmm.consumers.loop import pump
from stream_gmm.monitoring.tally import Tally
from stream_gmm.snapshots import Lineage, SnapshotStore

from .measure import COMMAND, table

STAGES = 10


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def soak(settings, store, events):
    """Decode and judge JSON from another process, with a snapshot after each stage."""
    players = settings.players.max_players
    days = int(events / (0.4 * players)) + 1
    simulate = [COMMAND, "simulate", "--seed=7", f"--players={players}", f"--days={days}"]
    simulate.append("--payments-only")  # They are rarer, so the run spans months and evicts.
    engine, lineage = Engine(settings), Lineage.after([], settings, settings.kafka.topic)
    rows = []
    with subprocess.Popen(simulate, stdout=subprocess.PIPE) as simulator:
        os.dup2(simulator.stdout.fileno(), 0)
        batches = read_logs(["-"], settings)
        for stage in range(1, STAGES + 1):
            tally, started = Tally(), time.process_time()
            while tally.read < events / STAGES:
                pump([next(batches)], engine, [tally])
            rate, status = tally.read / (time.process_time() - started), engine.status()
            store.save(lineage.capture(engine, {0: stage}), keep=3)
            rows.append(
                [
                    f"{stage * events // STAGES:,}",
                    f"{status.players:,}",
                    f"{status.evictions:,}",
                    f"{rate:,.0f}",
                    f"{tally.flagged / tally.judged:.2%}",
                    f"{resident_megabytes():.0f}",
                ]
            )
        simulator.kill()
    table(["Events", "Players", "Evicted", "Events a CPU-second", "Flagged", "Resident MB"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000_000)
    parser.add_argument("--players", type=int, default=1_000_000)
    arguments = parser.parse_args()
    settings = Settings(players={"max_players": arguments.players})
    with tempfile.TemporaryDirectory() as folder:
        store = SnapshotStore(folder, writable=True)
        soak(settings, store, arguments.events)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Peak memory, snapshots included: {peak:.0f} MB")


if __name__ == "__main__":
    main()
