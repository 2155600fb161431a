"""`replay` in each format and order, and on awkward streams, beside `json.loads` and River.

python -m benchmarks.replay [--events N]
"""

import argparse
import json
import math
import os
import sys
import tempfile
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from pyarrow import json as arrow_json
from river import anomaly, preprocessing

from stream_gmm.simulation import Economy

from .measure import COMMAND, command_cost, cpu_seconds, table

FIELDS = ["event_id", "player_id", "timestamp", "type", "amount", "currency", "country", "platform"]
JSON_LOOP = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def simulate(path, events, players):
    """A month or more of an economy that no default was tuned on."""
    economy = Economy(seed=90_210, players=players, days=None)
    lines = (line for part in economy.json_lines() for line in part.splitlines(keepends=True))
    with path.open("wb") as file:
        file.writelines(islice(lines, events))
    return path


def rewrite(source, path, change):
    """A copy of a log with `change(number, event)` applied to each event."""
    with source.open() as lines, path.open("w") as file:
        for number, line in enumerate(lines):
            file.write(json.dumps(change(number, json.loads(line)), separators=(",", ":")) + "\n")
    return path


def bare_features(event, _):
    return {
        "amount": math.asinh(event["amount"]),
        "hour": datetime.fromisoformat(event["timestamp"]).hour,
        "purchase": float(event["type"] == "purchase"),
    }


def history_features(event, players):
    """Also the pause, the pace, recent spend, the habit, and a change of country or platform."""
    time, size = datetime.fromisoformat(event["timestamp"]).timestamp(), math.asinh(event["amount"])
    place = event["country"], event["platform"]
    last, pace, spend, habit, home = players.get(event["player_id"], (0, 0, 0, size, place))
    gap = abs(time - last)
    pace, spend = pace * math.exp(-gap / 600) + 1, spend * math.exp(-gap / 3600) + event["amount"]
    players[event["player_id"]] = time, pace, spend, 0.9 * habit + 0.1 * size, home
    return {
        "amount": size,
        "purchase": float(event["type"] == "purchase"),
        "gap": math.log1p(gap),
        "pace": pace,
        "spend": math.asinh(spend),
        "over habit": size - habit,
        "new country": float(place[0] != home[0]),
        "new platform": float(place[1] != home[1]),
    }


def river_seconds_per_event(log, features_of, events=50_000):
    """Parse, scale, score and learn."""

    def run():
        model, players = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0), {}
        with log.open() as lines:
            for event in map(json.loads, islice(lines, events)):
                features = features_of(event, players)
                model.score_one(features)
                model.learn_one(features)

    return cpu_seconds(run) / events


def replay(*arguments, repeats=3, **settings):
    variables = {f"STREAM_GMM_{key.upper()}": value for key, value in settings.items()}
    return command_cost([COMMAND, "replay", *arguments], repeats, env=os.environ | variables)


def formats(folder, log, events):
    text = pa.schema([(name, pa.string()) for name in FIELDS if name != "amount"])
    columns = arrow_json.read_json(log, parse_options=arrow_json.ParseOptions(explicit_schema=text))
    csv.write_csv(columns, folder / "log.csv")
    parquet.write_table(columns, folder / "log.parquet")
    players = len(columns["player_id"].unique())
    loop = command_cost([sys.executable, "-c", JSON_LOOP, log], 3).cpu_seconds
    seconds = {
        "`json.loads` loop": loop,
        "River, with player history": river_seconds_per_event(log, history_features) * events,
        "`replay`, JSON Lines": replay(log).cpu_seconds,
        "River, on three plain features": river_seconds_per_event(log, bare_features) * events,
        "`replay`, CSV": replay(folder / "log.csv").cpu_seconds,
        "`replay`, Parquet": replay(folder / "log.parquet").cpu_seconds,
        "`replay --scores`": replay(log, "--scores", folder / "scores.csv").cpu_seconds,
        "`replay --alerts`": replay(log, "--alerts", folder / "alerts.jsonl").cpu_seconds,
        "`replay --report`": replay(log, "--report", folder / "report.html").cpu_seconds,
    }
    baselines = list(seconds.values())[:3]
    print(f"{events:,} events of {players:,} players, start-up included\n")
    table(
        ["Path", "Events a CPU-second", "Times `json.loads`", "Times River", "Times JSON `replay`"],
        [
            [name, f"{events / each:,.0f}", *(f"{baseline / each:.2f}" for baseline in baselines)]
            for name, each in seconds.items()
        ],
    )


def reordered(log, path, order):
    lines = log.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[at] for at in order))
    return path


def dumped(log, path, head):
    """The log as kcat or `record` gives it, with `head` before each payload."""
    with log.open() as lines, path.open("wb") as file:
        for offset, line in enumerate(lines):
            payload = json.dumps(line.rstrip()).encode()
            place = b'{"partition":0,"offset":%d,"ts":%d,' % (offset, 1_772_323_200_000 + offset)
            file.write(place + head + payload[1:] + b"}\n")
    return path


def orders_and_dumps(folder, log, events):
    """By the clock too, since a large log is decoded in a second process."""
    changed, rng = folder / "changed", np.random.default_rng(0)
    late = np.argsort(np.arange(events) % 100 == 0, kind="stable")
    console = b"CreateTime:1772323200000\tPartition:0\tOffset:7\tp42\t"
    costs = {
        "`replay`, JSON Lines": replay(log),
        "`json.loads` loop": command_cost([sys.executable, "-c", JSON_LOOP, log], 3),
        "Newest first": replay(reordered(log, changed, range(events)[::-1])),
        "A hundredth pasted at the end": replay(reordered(log, changed, late)),
        "Shuffled": replay(reordered(log, changed, rng.permutation(events))),
        "Shuffled, with `--scores`": replay(changed, "--scores", folder / "scores.csv"),
        "`record` dump": replay(dumped(log, changed, b'"key":"p42","payload":"')),
        "kcat, with binary keys and schema ids": replay(
            dumped(log, changed, b'"key":"\xfe\x80","payload":"' + b"\\u0000" * 4 + b"\xc8")
        ),
    }
    with log.open("rb") as lines, changed.open("wb") as file:
        file.writelines(console + line for line in lines)
    costs["`kafka-console-consumer`"] = replay(changed)
    plain = costs["`replay`, JSON Lines"]
    table(
        ["Log", "CPU-seconds", "Seconds", "Speed against plain: by CPU time", "By the clock"],
        [
            [name, *(f"{each:.2f}" for each in (*cost, *np.divide(plain, cost)))]
            for name, cost in costs.items()
        ],
    )


def shapes(folder, events, players):
    """The cost of an event, less start-up, against that in the usual log."""
    log = simulate(folder / "usual.jsonl", events, players)
    tiny = simulate(folder / "tiny.jsonl", 2000, players)
    fixed = replay(tiny)

    def cost(path, count=events, **settings):
        measured = replay(path, repeats=1 if count > events else 2, **settings)
        path.unlink()
        return (measured.cpu_seconds - fixed.cpu_seconds) / count

    def changed(change, **settings):
        return cost(rewrite(log, folder / "changed.jsonl", change), **settings)

    rng = np.random.default_rng(0)

    def with_holes(_, event):
        optional = ["event_id", "type", "currency", "country", "platform", "level", "score"]
        event |= {"level": int(rng.integers(1, 60)), "score": round(rng.normal(), 3)}
        return event | {name: None for name in optional if rng.random() < 0.1}

    costs = {
        "The usual": changed(lambda _, event: event),
        "10 times the events": cost(
            simulate(folder / "long.jsonl", 10 * events, players), 10 * events
        ),
        "10 times the players": cost(simulate(folder / "wide.jsonl", events, 10 * players)),
        "One player makes half the events": changed(
            lambda number, event: event | {"player_id": "bot"} if number % 2 else event
        ),
        "Two more numeric fields, and 10% of all optional values missing": changed(
            with_holes, events__numeric="level,score"
        ),
        "10% bad records": changed(
            lambda number, event: event if number % 10 else event | {"amount": "free"}
        ),
    }
    usual = costs["The usual"]
    table(
        ["Stream", "Microseconds an event", "Times the usual"],
        [
            [name, f"{seconds * 1e6:.2f}", f"{seconds / usual:.2f}"]
            for name, seconds in costs.items()
        ],
    )


def start_up(folder):
    """The first run after installing also compiles, as it does here with an empty cache."""
    demo = [COMMAND, "demo", "--report", folder / "demo.html"]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    costs = {
        "`--help`": command_cost([COMMAND, "--help"], 3),
        "`demo`, the first time": command_cost(demo, env=fresh),
        "`demo`": command_cost(demo, 3, env=fresh),
        "`replay` of 2,000 events": replay(folder / "tiny.jsonl"),
    }
    table(["Command", "Seconds"], [[name, f"{c.wall_seconds:.2f}"] for name, c in costs.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_000_000)
    events = parser.parse_args().events
    players = events // 15
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = simulate(folder / "log.jsonl", events, players)
        formats(folder, log, events)
        orders_and_dumps(folder, log, events)
        shapes(folder, events // 4, players // 4)
        start_up(folder)


if __name__ == "__main__":
    main()
