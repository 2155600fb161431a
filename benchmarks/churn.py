"""Churn foreseen at a cut of a purchase log, beside offline models.

    python -m benchmarks.churn FOLDER_OF_LOGS [--horizons 7 30 90]

A log is a CSV file with the columns `customer_id,timestamp,amount`.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lifetimes import BetaGeoFitter
from lifetimes.utils import ConvergenceError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stream_gmm.events.batch import EventBatch
from stream_gmm.simulation import Economy, Profile

from .measure import COMMAND, command_cost, table

CUTS = (45, 90, 180, 270, 330, 450)


def read_log(path):
    log = pd.read_csv(path, usecols=["customer_id", "timestamp", "amount"], dtype={0: str})
    times = pd.to_datetime(log.timestamp)
    return log.assign(day=(times - times.min().normalize()) / pd.Timedelta(days=1))


def simulated_log():
    economy = Economy(seed=7, players=1500, days=300, abuse=0, profile=Profile.draw(7))
    events = EventBatch.join([decoded.events for decoded, _ in economy.batches()])
    columns = {
        "customer_id": list(events.player),
        "timestamp": events.time,
        "amount": events.amount,
    }
    return pd.DataFrame(columns).assign(day=events.time / 86400 - events.time.min() // 86400)


def summarise(log, cut, horizon):
    """Spend in the last period, count, recency, frequency and tenure; and who then churned."""
    past = log[log.day < cut]
    now, days = past.day.max(), past.groupby("customer_id").day
    spend = past.amount.where(past.day > now - horizon, 0).groupby(past.customer_id).sum()
    tenure = now - days.min()
    summaries = pd.DataFrame(
        {
            "spend": spend.clip(lower=0),
            "count": days.size(),
            "recency": now - days.max(),
            "frequency": days.size() * horizon / (tenure + horizon),
            "tenure": tenure,
        }
    )
    returned = log.customer_id[(log.day >= cut) & (log.day < cut + horizon)]
    return np.log1p(summaries), ~summaries.index.isin(returned)


def replayed(log, cut, horizon):
    with tempfile.TemporaryDirectory() as folder:
        past, players, config = (Path(folder, name) for name in ("log.csv", "out.csv", "c.toml"))
        log[log.day < cut].to_csv(past, index=False)
        config.write_text(f'events.player = "customer_id"\nchurn.horizon_days = {horizon}')
        command_cost([COMMAND, "replay", past, "--config", config, "--players", players])
        return pd.read_csv(players, dtype={0: str}).set_index("player_id").churn_probability


def regression():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def two_components(earlier, churned, summaries):
    mixture = GaussianMixture(2, reg_covar=1e-3, random_state=0).fit(earlier[["spend"]])
    memberships = mixture.predict_proba(earlier[["spend"]])
    rates = churned @ memberships / memberships.sum(axis=0)
    return mixture.predict_proba(summaries[["spend"]]) @ rates


def bg_nbd(log, cut, horizon):
    """The chance of having left already, or of leaving no purchase in the horizon if not."""
    past = log[log.day < cut]
    days = np.floor(past.day).groupby(past.customer_id)
    repeats, span, age = days.nunique() - 1, days.max() - days.min(), cut - 1 - days.min()
    for penalty in (0.0, 0.001, 0.1):
        try:
            with warnings.catch_warnings(action="ignore"):
                model = BetaGeoFitter(penalty).fit(repeats, span, age)
        except ConvergenceError:
            continue
        shape, scale = model.params_["r"] + repeats, model.params_["alpha"] + age
        alive = model.conditional_probability_alive(repeats, span, age)
        return 1 - alive * (1 - (scale / (scale + horizon)) ** shape)
    return None


def compare(log, cut, horizon):
    summaries, churned = summarise(log, cut, horizon)
    earlier, churned_earlier = summarise(log, cut - horizon, horizon)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    forecasts = [
        replayed(log, cut, horizon)[summaries.index],
        regression().fit(earlier, churned_earlier).predict_proba(summaries)[:, 1],
        cross_val_predict(regression(), summaries, churned, cv=folds, method="predict_proba")[:, 1],
        two_components(earlier, churned_earlier, summaries),
        bg_nbd(log, cut, horizon),
    ]
    return [
        "no fit"
        if each is None
        else f"{roc_auc_score(churned, each):.3f} / {brier_score_loss(churned, each):.4f}"
        for each in forecasts
    ]


def accuracy(folder, horizons):
    models = ["stream-gmm", "Regression", "Regression, hindsight", "Two components", "BG/NBD"]
    logs = {path.name.partition(".")[0]: read_log(path) for path in sorted(folder.glob("*.csv*"))}
    logs["simulated"] = simulated_log()
    for horizon in horizons:
        print(f"ROC-AUC / Brier score, with a horizon of {horizon} days\n")
        rows = [
            [name, cut, *compare(log, cut, horizon)]
            for name, log in logs.items()
            for cut in CUTS
            if 1.5 * horizon <= cut <= log.day.max() - horizon
        ]
        table(["Log", "Cut (day)", *models], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--horizons", nargs="+", type=int, default=[30])
    arguments = parser.parse_args()
    accuracy(arguments.folder, arguments.horizons)
