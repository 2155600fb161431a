from functools import cache

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from stream_gmm.engine import Engine
from stream_gmm.settings import Settings
from stream_gmm.simulation import PAYMENT_KINDS, Economy, Profile
from support.batches import column, judge

GAMES = (201, 202, 203, 204)


@cache
def played(seed, abuse):
    profile = Profile.draw(seed)
    players = round(2000 / profile.sessions_a_day)
    economy = Economy(seed=seed, players=players, abuse=abuse, profile=profile)
    batches, kinds = zip(*economy.batches(), strict=True)
    verdicts = judge(Engine(Settings()), [each.events for each in batches])
    return np.concatenate(kinds), column(verdicts, "score"), column(verdicts, "p_value")


def test_most_abuse_of_every_kind_is_flagged_and_few_honest_events():
    games = [played(seed, 0.004) for seed in GAMES]
    assert np.mean([average_precision_score(kind > 0, score) for kind, score, _ in games]) > 0.8
    kind, _, p_value = map(np.concatenate, zip(*games, strict=True))
    flagged = p_value < 0.001
    assert flagged[kind > 0].mean() > 0.65
    assert flagged[kind == 0].mean() < 0.002
    assert min(flagged[kind == each].mean() for each in range(1, len(PAYMENT_KINDS) + 1)) > 0.4


@pytest.mark.parametrize("seed", GAMES)
@pytest.mark.parametrize("rate", [0.01, 0.001])
def test_a_clean_economy_with_a_sale_is_flagged_at_the_alert_rate(seed, rate):
    assert rate / 2 < (played(seed, 0)[2] < rate).mean() < 2 * rate


def test_the_flagged_share_rises_with_the_attack():
    shares = [(played(GAMES[0], abuse)[2] < 0.001).mean() for abuse in (0, 0.004, 0.02, 0.08)]
    assert (np.diff(np.log(shares)) > np.log(1.5)).all()
