"""How much abuse is found, beside River's Half-Space Trees and Random Cut Forest.

    python -m benchmarks.detection [FOLDER] [--seeds 1000 1012] [--no-peers]

FOLDER holds `labelled/` (columns f0..fn,label) and `transactions/` (customer_id,timestamp,amount).
Every detector scores an event before it learns it, and none sees a label.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from krcf import RandomCutForest
from river import anomaly, preprocessing
from sklearn.metrics import average_precision_score, roc_auc_score

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.consumers.logs import read_logs
from stream_gmm.detection.history import PlayerHistory
from stream_gmm.simulation import PAYMENT_KINDS, Economy, Profile, inject_abuse

from .measure import table

SETTLING = 1000
"""Rows that are left out of the figures for tables, while the peers settle."""


def ours(batches, settings):
    """Scores, p-values, and the features that the mixtures were shown."""
    shown, observe = [], PlayerHistory.observe

    def recorded(*arguments):
        features, past = observe(*arguments)
        shown.append(np.vstack([features.size, features.signals]).T)
        return features, past

    engine = Engine(settings)
    with patch.object(PlayerHistory, "observe", recorded):
        verdicts = [each for events in batches for each in engine.process(events)]
        verdicts += engine.finish()
    score = np.concatenate([each.score for each in verdicts])
    p_value = np.concatenate([each.p_value for each in verdicts])
    return score, p_value, np.nan_to_num(np.concatenate(shown))


def half_space_trees(rows):
    model, scores = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0), []
    for row in rows.tolist():
        features = dict(enumerate(row))
        scores.append(model.score_one(features))
        model.learn_one(features)
    return np.array(scores)


def random_cut_forest(rows):
    forest = RandomCutForest({"dimensions": rows.shape[1], "shingle_size": 1, "random_seed": 0})
    scores = []
    for row in rows.tolist():
        scores.append(forest.score(row))
        forest.update(row)
    return np.array(scores)


PEERS = {"Half-Space Trees": half_space_trees, "Random Cut Forest": random_cut_forest}


def tables(folder, peers):
    rows, figures, seconds, events = [], defaultdict(list), defaultdict(float), 0
    for path in sorted(folder.glob("*.csv*")):
        frame = pd.read_csv(path)
        labels, names = frame.pop("label").to_numpy(), list(frame)
        absent = dict.fromkeys(["player", "time", "amount"], False)
        settings = Settings(events=absent | {"numeric": names, "categorical": []})
        batches = [decoded.events for decoded in read_logs([path], settings)]
        ours(batches[:1], settings)  # Loads the compiled code.
        events += len(labels)
        for name, peer in ({"stream-gmm": None} | peers).items():
            started = time.process_time()
            scores = peer(frame.to_numpy(float)) if peer else ours(batches, settings)[0]
            seconds[name] += time.process_time() - started
            known = labels[SETTLING:], scores[SETTLING:]
            figures[name].append((roc_auc_score(*known), average_precision_score(*known)))
        rows.append([path.name.partition(".")[0], *(pair(each[-1]) for each in figures.values())])
    rows.append(["Mean", *(pair(np.mean(each, axis=0)) for each in figures.values())])
    rows.append(["Rows a CPU-second", *(f"{events / each:,.0f}" for each in seconds.values())])
    table(["ROC-AUC / average precision", *figures], rows)


def pair(figures):
    return "{:.3f} / {:.3f}".format(*figures)


def simulated(seed, abuse):
    profile = Profile.draw(seed)
    players = round(2500 / profile.sessions_a_day)
    economy = Economy(seed=seed, players=players, abuse=abuse, profile=profile)
    batches, kinds = zip(*economy.batches(), strict=True)
    return [each.events for each in batches], np.concatenate(kinds)


def injected(path):
    log = pd.read_csv(path)
    players = pd.factorize(log.customer_id)[0]
    times = (pd.to_datetime(log.timestamp) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    countries = pd.factorize(log.country)[0] if "country" in log else None

    def stream(seed, abuse):
        amounts = log.amount.to_numpy(float)
        ledger = inject_abuse(players, times, amounts, countries, share=abuse, seed=seed)
        columns = {"player_id": ledger.player, "timestamp": ledger.time, "amount": ledger.amount}
        events = pd.DataFrame(columns | {"country": ledger.country}).to_dict("records")
        return [Decoder(Settings()).decode_objects(events).events], ledger.kind

    return stream


def abuse_found(name, stream, seeds, peers):
    """A peer has no threshold of its own, so it may flag as many honest events as we do."""
    precisions, flags, kinds = defaultdict(list), defaultdict(list), []
    for seed in seeds:
        batches, kind = stream(seed, 0.004)
        score, p_value, features = ours(batches, Settings())
        flagged = p_value < Settings().detection.alert_rate
        found = {"stream-gmm": (score, flagged)}
        for peer, detect in peers.items():
            scores = detect(features)
            threshold = np.quantile(scores[kind == 0], 1 - flagged[kind == 0].mean())
            found[peer] = scores, scores > threshold
        for detector, (scores, flagged) in found.items():
            precisions[detector].append(average_precision_score(kind > 0, scores))
            flags[detector].append(flagged)
        kinds.append(kind)
    kind = np.concatenate(kinds)
    for detector, each in precisions.items():
        flagged = np.concatenate(flags[detector])
        yield [
            name,
            detector,
            f"{np.mean(each):.2f} ({min(each):.2f} to {max(each):.2f})",
            f"{flagged[kind == 0].mean():.2%}",
            f"{flagged[kind > 0].mean():.0%}",
            *(f"{flagged[kind == code].mean():.0%}" for code in range(1, len(PAYMENT_KINDS) + 1)),
        ]


def clean_rates(name, stream, seeds):
    p_values = [ours(stream(seed, 0)[0], Settings())[1] for seed in seeds]
    cells = [name]
    for rate in (0.01, 0.001):
        shares = [(each < rate).mean() for each in p_values]
        spread = f" ({min(shares):.2%} to {max(shares):.2%})" if len(shares) > 1 else ""
        cells.append(f"{np.mean(shares):.2%}{spread}")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=[1000, 1012], metavar=("FROM", "TO"))
    parser.add_argument("--no-peers", action="store_true", help="they take nearly all the time")
    arguments = parser.parse_args()
    seeds, peers = range(*arguments.seeds), {} if arguments.no_peers else PEERS
    logs = {}
    if arguments.folder:
        tables(arguments.folder / "labelled", peers)
        paths = sorted((arguments.folder / "transactions").glob("*.csv*"))
        logs = {path.name.partition(".")[0]: injected(path) for path in paths}
    streams = {"Simulated": simulated} | logs
    table(
        [
            "Stream",
            "Detector",
            "Average precision",
            "Honest flagged",
            "Abuse flagged",
            *PAYMENT_KINDS,
        ],
        [row for each in streams.items() for row in abuse_found(*each, seeds, peers)],
    )
    rates = [clean_rates(*each, seeds[:1]) for each in logs.items()]
    table(
        ["With no abuse added", "Flagged at 1%", "Flagged at 0.1%"],
        [clean_rates("Simulated", simulated, seeds), *rates],
    )


if __name__ == "__main__":
    main()
