"""What the detector is set beside: one-line rules, streaming peers, and itself less one part."""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from krcf import RandomCutForest
from river import anomaly, preprocessing

from stream_gmm.detection import detector
from stream_gmm.features.signals import View, signals_for
from stream_gmm.mixture.univariate import COMPONENTS


def earlier_mean(values, keys):
    groups = pd.Series(values).groupby(keys)
    return ((groups.cumsum() - values) / groups.cumcount()).to_numpy()


def over_players_mean(events):
    amounts = np.abs(events.amount)
    with np.errstate(all="ignore"):
        return np.nan_to_num(amounts / earlier_mean(amounts, events.player.keys), nan=1, posinf=1)


def unit_price_rule(events):
    prices = np.log(events.amount / events.quantity)
    return np.nan_to_num(np.abs(prices - earlier_mean(prices, events.item.keys)))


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


def signals_of(run):
    """Each event's log amount and uncalibrated signals, less those that the stream lacks."""
    parts, follow = [], detector.Detector._judge_runs

    def recorded(*arguments):
        for scored in follow(*arguments):
            signals = scored.findings.signals * (arguments[0]._scales["weight"] > 0)
            parts.append(np.column_stack([scored.events["log_amount"], signals]))
            yield scored

    with patch.object(detector.Detector, "_judge_runs", recorded):
        run()
    features = np.nan_to_num(np.concatenate(parts))
    return features[:, features.any(axis=0)]


def without(view):
    def signals(settings):
        return [it._replace(weight=0.0) if it.view == view else it for it in signals_for(settings)]

    return patch.object(detector, "signals_for", signals)


@contextmanager
def one_component():
    """Every 128 events, each mixture is replaced by the Gaussian with its mean and variance."""
    judge = detector.judge

    def collapsed(inputs, rows, partners, tables, standards, findings):
        (*_, size), flows, *_ = tables[0]
        for start in range(0, len(rows), 128):
            for name in ("amounts", "habits", "prices"):
                collapse(flows[name][: size.item()])
            span = slice(start, start + 128)
            part, found = (it._make(each[span] for each in it) for it in (inputs, findings))
            others = tuple(each[span] for each in partners)
            judge(part, rows[span], others, tables, standards, found)

    with patch.object(detector, "judge", collapsed):
        yield


def collapse(mixtures):
    mass = mixtures["mass"].sum(axis=1, keepdims=True)
    shares = mixtures["mass"] / np.maximum(mass, 1e-9)
    mean = (shares * mixtures["mean"]).sum(axis=1, keepdims=True)
    spread = mixtures["variance"] + (mixtures["mean"] - mean) ** 2
    variance = (shares * spread).sum(axis=1, keepdims=True)
    mixtures["mass"], mixtures["mean"] = mass * (np.arange(COMPONENTS) == 0), mean
    mixtures["variance"], mixtures["precision"] = variance, (variance + 0.01) ** -0.5


def ablations():
    views = [View.AMOUNT, View.PACE, View.MONEY_OUT, View.FAMILIARITY, View.ROUTINE, View.TYPE]
    less = {f"Without {each.name.lower().replace('_', ' ')}": without(each) for each in views}
    return {"Whole": nullcontext(), "One component": one_component(), **less}
