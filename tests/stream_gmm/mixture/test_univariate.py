import numpy as np
import pytest
from scipy import stats

from stream_gmm.mixture import univariate


def learned(values):
    mixture = np.zeros(1, univariate.UNIVARIATE)[0]
    for value in values:
        univariate.learn(mixture, value, 1.0, 0.02, 5000.0)
    return mixture


@pytest.mark.parametrize("seed", range(8))
def test_tails_are_those_of_the_mixture_that_made_the_values(seed):
    rng = np.random.default_rng(seed)
    means, widths = rng.uniform(-5, 5, 3), rng.uniform(0.1, 0.8, 3)
    weights = rng.dirichlet([3, 3, 3])
    parts = rng.choice(3, 8000, p=weights)
    values = rng.normal(means[parts], widths[parts])
    mixture = learned(values)
    for x in np.quantile(values, [0.3, 0.7, 0.9]):
        truth = -np.log(weights @ stats.norm.sf(x, means, widths))
        assert univariate.tail_surprise(mixture, x, 1.0) == pytest.approx(truth, abs=0.3)
    assert 2.5 < univariate.tail_surprise(mixture, np.quantile(values, 0.98), 1.0) < -np.log(0.015)
    assert mixture["mass"].sum() == pytest.approx(mixture["total"], rel=0.01)


def test_price_points_get_components_and_the_gaps_between_them_do_not():
    points = np.log([0.99, 4.99, 19.99, 99.99])
    mixture = learned(np.random.default_rng(0).choice(points, 3000, p=[0.6, 0.3, 0.09, 0.01]))
    assert max(univariate.neighbours(mixture, x)[2] for x in points) < 0.5
    below, above, distance = univariate.neighbours(mixture, np.log(10))
    assert (below, above) == pytest.approx(points[1:3], abs=0.01) and distance > 10


def test_one_odd_value_does_not_excuse_the_next():
    values = np.random.default_rng(0).normal(size=1000)
    plain, touched = learned(values), learned([*values, 30.0])
    assert min(univariate.tail_surprise(each, 30.0, 1.0) for each in (plain, touched)) > 30
