"""How much abuse is found, beside a one-line rule, Half-Space Trees and Random Cut Forest.

    python -m benchmarks.detection [FOLDER] [--seeds 1000 1012] [--no-peers] [--ablation]

FOLDER holds `logs/`, `labelled/` and `transactions/`, as docs/detection.md describes them.
Every detector scores an event before it learns it, and none sees a label.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.consumers.logs import read_logs
from stream_gmm.events.batch import EventBatch
from stream_gmm.simulation import Economy, Profile, inject_abuse

from .detection_peers import PEERS, ablations, over_players_mean, signals_of, unit_price_rule
from .measure import table

SETTLING = 1000
"""Rows that are left out of the figures for tables, while the peers settle."""
RATE = Settings().detection.alert_rate


class Stream(NamedTuple):
    events: EventBatch
    settings: Settings
    abuse: np.ndarray
    counted: np.ndarray | slice = slice(None)


def ours(stream):
    """Scores and p-values."""
    engine = Engine(stream.settings)
    verdicts = engine.process(stream.events) + engine.finish()
    return [np.concatenate([getattr(it, name) for it in verdicts]) for name in ("score", "p_value")]


def read(path, **fields):
    settings = Settings(events=fields)
    return EventBatch.join([each.events for each in read_logs([path], settings)]), settings


def handbook(path):
    log = pd.read_csv(path)
    counted = (log.index >= 100_000) & (log.scenario != 2)
    return Stream(*read(path), log.label.to_numpy() > 0, counted.to_numpy())


def sales(path):
    found = pd.read_csv(path).inspection.to_numpy()
    events = read(path, time=False, item="product", quantity="quantity")
    return Stream(*events, found == "fraud", found != "unkn")


def simulated(seed, abuse=0.004):
    profile = Profile.draw(seed)
    players = round(2500 / profile.sessions_a_day)
    economy = Economy(seed=seed, players=players, abuse=abuse, profile=profile)
    batches, kinds = zip(*economy.batches(), strict=True)
    return Stream(EventBatch.join([it.events for it in batches]), Settings(), np.hstack(kinds) > 0)


def planted(path, seed, abuse=0.004):
    log = pd.read_csv(path)
    times = (pd.to_datetime(log.timestamp) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    countries = pd.factorize(log.country)[0] if "country" in log else None
    players, amounts = pd.factorize(log.customer_id)[0], log.amount.to_numpy(float)
    ledger = inject_abuse(players, times, amounts, countries, share=abuse, seed=seed)
    columns = {"player_id": ledger.player, "timestamp": ledger.time, "amount": ledger.amount}
    records = pd.DataFrame(columns | {"country": ledger.country}).to_dict("records")
    return Stream(Decoder(Settings()).decode_objects(records).events, Settings(), ledger.kind > 0)


def precision(stream, scores):
    return average_precision_score(stream.abuse[stream.counted], scores[stream.counted])


def compare(groups, peers):
    """The peers are given the log amount and all of our signals."""
    rows = []
    for name, streams in groups.items():
        figures, flagged, abuse = defaultdict(list), [], []
        for stream in streams:
            score, p_value = ours(stream)
            rule = unit_price_rule if stream.settings.events.quantity else over_players_mean
            found = {"stream-gmm": score, "One-line rule": rule(stream.events)}
            features = signals_of(lambda each=stream: ours(each)) if peers else None
            found |= {peer: detect(features) for peer, detect in peers.items()}
            for detector, scores in found.items():
                figures[detector].append(precision(stream, scores))
            flagged.append((p_value < RATE)[stream.counted])
            abuse.append(stream.abuse[stream.counted])
        flagged, abuse = np.concatenate(flagged), np.concatenate(abuse)
        shares = f"{flagged[abuse].mean():.0%}", f"{flagged[~abuse].mean():.2%}"
        rows.append([name, *(f"{np.mean(each):.2f}" for each in figures.values()), *shares])
    table(["Average precision", *figures, "Abuse flagged", "Honest flagged"], rows)


def ablate(groups):
    rows = []
    for name, change in ablations().items():
        with change:
            means = [
                np.mean([precision(it, ours(it)[0]) for it in each]) for each in groups.values()
            ]
        rows.append([name, *(f"{each:.2f}" for each in means)])
    table(["Average precision", *groups], rows)


def tables(folder, peers):
    rows, figures, seconds, events = [], defaultdict(list), defaultdict(float), 0
    for path in sorted(folder.glob("*.csv*")):
        frame = pd.read_csv(path)
        labels = frame.pop("label").to_numpy()
        absent = dict.fromkeys(["player", "time", "amount"], False)
        stream = Stream(*read(path, **absent, numeric=list(frame), categorical=[]), labels)
        ours(stream._replace(events=stream.events.take(slice(2000))))  # Loads the compiled code.
        events += len(labels)
        for name, peer in ({"stream-gmm": None} | peers).items():
            started = time.process_time()
            scores = peer(frame.to_numpy(float)) if peer else ours(stream)[0]
            seconds[name] += time.process_time() - started
            known = labels[SETTLING:], scores[SETTLING:]
            figures[name].append((roc_auc_score(*known), average_precision_score(*known)))
        rows.append([path.name.partition(".")[0], *(pair(each[-1]) for each in figures.values())])
    rows.append(["Mean", *(pair(np.mean(each, axis=0)) for each in figures.values())])
    rows.append(["Rows a CPU-second", *(f"{events / each:,.0f}" for each in seconds.values())])
    table(["ROC-AUC / average precision", *figures], rows)


def pair(figures):
    return "{:.3f} / {:.3f}".format(*figures)


def clean_rates(name, streams):
    p_values, cells = [ours(each)[1] for each in streams], [name]
    for rate in (0.01, RATE):
        shares = [(each < rate).mean() for each in p_values]
        spread = f" ({min(shares):.2%} to {max(shares):.2%})" if len(shares) > 1 else ""
        cells.append(f"{np.mean(shares):.2%}{spread}")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=[1000, 1012], metavar=("FROM", "TO"))
    parser.add_argument("--no-peers", action="store_true", help="they take nearly all the time")
    parser.add_argument("--ablation", action="store_true", help="leave out each view in turn")
    arguments = parser.parse_args()
    seeds, folder = range(*arguments.seeds), arguments.folder
    peers = {} if arguments.no_peers else PEERS
    groups, clean = {}, {"Simulated": [simulated(seed, 0) for seed in seeds]}
    if folder:
        tables(folder / "labelled", peers)
        groups = {
            it.__name__: [it(folder / f"logs/{it.__name__}.csv.gz")] for it in (handbook, sales)
        }
        for path in sorted((folder / "transactions").glob("*.csv*")):
            name = path.name.partition(".")[0]
            groups[f"Planted in {name}"] = [planted(path, seed) for seed in seeds]
            clean[name] = [planted(path, 0, abuse=0)]
        bets = read(
            folder / "logs/bustabit.csv.gz", player="Username", time="PlayDate", amount="Bet"
        )
        clean["bustabit"] = [Stream(*bets, None)]
    groups["Simulated"] = [simulated(seed) for seed in seeds]
    if arguments.ablation:
        ablate(groups)
    compare(groups, peers)
    compare({"Simulated, 8% abuse": [simulated(seed, 0.08) for seed in seeds]}, {})
    rates = [clean_rates(*each) for each in clean.items()]
    table(["With no abuse added", "Flagged at 1%", "Flagged at 0.1%"], rates)


if __name__ == "__main__":
    main()
