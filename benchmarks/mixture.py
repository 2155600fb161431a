"""The speed of `OnlineGMM` beside scikit-learn's `GaussianMixture`, and of one-row calls."""

import json
import warnings
from itertools import islice

import numpy as np
from river import anomaly, preprocessing
from sklearn.mixture import GaussianMixture

from stream_gmm import Decoder, Engine, OnlineGMM, Settings
from stream_gmm.simulation import Economy
from support.mixtures import Truth, with_holes

from .measure import cpu_seconds, table

COMPONENTS = 8


def iteration_seconds(rows):
    """One EM iteration of scikit-learn's, without its start."""
    model = GaussianMixture(COMPONENTS, max_iter=1, tol=0, warm_start=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        model.fit(rows)
        one = cpu_seconds(lambda: model.fit(rows))
        return (cpu_seconds(lambda: model.set_params(max_iter=4).fit(rows)) - one) / 3


def fitted(kind, samples):
    """The mean time and likelihood, since either library may meet a local optimum; and a model."""
    pairs = [(kind(COMPONENTS, random_state=0), rows) for rows in samples]
    kind(COMPONENTS).fit(samples[0][:2000])
    seconds = cpu_seconds(lambda: [model.fit(rows) for model, rows in pairs], repeats=1)
    return seconds, np.mean([model.score(rows) for model, rows in pairs]), pairs[0][0]


def compare(size, features):
    rng = np.random.default_rng(size + features)
    truths = [Truth.random(rng, COMPONENTS, features, 4 / features**0.5) for _ in range(8)]
    rows, *_ = samples = [truth.draw(rng, size) for truth in truths]
    holed = with_holes(rng, rows, 0.1)
    our_fit, our_score, ours = fitted(OnlineGMM, samples)
    their_fit, their_score, theirs = fitted(GaussianMixture, samples)
    scoring = [cpu_seconds(lambda m=model: m.score_samples(rows)) for model in (ours, theirs)]
    calls = max(1, 200_000 // size)
    online, missing = (
        cpu_seconds(lambda x=each: [ours.partial_fit(x) for _ in range(calls)]) / calls
        for each in (rows, holed)
    )
    return [
        f"{size:,} x {features}",
        f"{iteration_seconds(rows) / online:.1f}",
        f"{their_fit / our_fit:.1f}",
        f"{our_score - their_score:+.3f}",
        f"{scoring[1] / scoring[0]:.1f}",
        f"{missing / online:.1f}",
    ]


def one_row_calls(count=2000):
    rng = np.random.default_rng(0)
    rows = Truth.random(rng, COMPONENTS, 4).draw(rng, 20_000)
    ours, theirs = (kind(COMPONENTS).fit(rows) for kind in (OnlineGMM, GaussianMixture))
    lines = b"".join(Economy(days=30).json_lines()).splitlines()
    events, settings = map(json.loads, lines), Settings()
    decoder, engine = Decoder(settings), Engine(settings)
    engine.process(decoder.decode_objects(islice(events, 20_000)).events)
    river = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0)

    def score_and_learn(row):
        features = dict(enumerate(row[0].tolist()))
        river.score_one(features)
        river.learn_one(features)

    calls = {
        "`OnlineGMM.score_samples`": ours.score_samples,
        "`GaussianMixture.score_samples`": theirs.score_samples,
        "`OnlineGMM.partial_fit`": ours.partial_fit,
        "`Decoder` and `Engine`": lambda _: engine.process(
            decoder.decode_objects([next(events)]).events
        ),
        "`Decoder` and `Engine.score`": lambda _: engine.score(
            decoder.decode_objects([next(events)]).events
        ),
        "River's Half-Space Trees, scoring and learning": score_and_learn,
    }
    for name, call in calls.items():
        seconds = cpu_seconds(lambda call=call: [call(row) for row in rows[:count, None]])
        yield [name, f"{seconds / count * 1e6:.0f}"]


def main():
    print("Times as fast as scikit-learn, with 8 full components\n")
    table(
        [
            "Rows x features",
            "`partial_fit`, beside one EM iteration",
            "`fit`",
            "Likelihood beside theirs",
            "`score_samples`",
            "Cost of 10% missing values",
        ],
        [compare(*shape) for shape in ((200_000, 4), (50_000, 32), (2000, 4), (500_000, 2))],
    )
    table(["One row a call", "Microseconds"], one_row_calls())


if __name__ == "__main__":
    main()
