import math

import numpy as np
import pytest

from stream_gmm import OnlineGMM
from support.mixtures import Truth

A, B, C = [0, 0], [10, 0], [0, 10]


def id_at(model, point):
    return model.component_ids_[model.predict([point])[0]]


def test_a_poor_start_is_escaped(rng):
    truth = Truth.blobs(A, [30, 0], [30, 6])
    rows, start = truth.draw(rng, 60_000), [[-1, 0], [1, 0], [30, 3]]
    start = {"means_init": start, "covariance_type": "full", "max_iter": 2, "random_state": 0}
    assert truth.gap(OnlineGMM(3, adapt=False, **start).partial_fit(rows)) > 0.2
    assert truth.gap(OnlineGMM(3, **start).partial_fit(rows)) < 0.01


@pytest.mark.parametrize("newcomer", [C, [0, 4], [1e6, 1e6]])
def test_a_new_mode_gets_a_component_and_the_others_keep_their_ids(rng, covariance_type, newcomer):
    model = OnlineGMM(4, covariance_type=covariance_type, half_life=10_000, random_state=0)
    model.partial_fit(Truth.blobs(A, B).draw(rng, 100_000))
    before, ids = (id_at(model, A), id_at(model, B)), model.component_ids_
    truth = Truth.blobs(A, B, newcomer)
    model.partial_fit(truth.draw(rng, 80_000))
    assert truth.gap(model) < 0.02
    assert (id_at(model, A), id_at(model, B)) == before
    assert id_at(model, newcomer) not in ids


def test_a_mode_that_jumps_is_followed_with_no_component_to_spare(rng):
    model = OnlineGMM(2, random_state=0).partial_fit(Truth.blobs(A, B).draw(rng, 50_000))
    truth = Truth.blobs(A, [0, 100])
    assert truth.gap(model.partial_fit(truth.draw(rng, 70_000))) < 0.02


def test_redundant_components_are_merged(rng):
    rows = Truth.blobs(A, B).draw(rng, 50_000)
    assert len(OnlineGMM(6, random_state=0).partial_fit(rows).weights_) == 2
    assert len(OnlineGMM(6, random_state=0, adapt=False).partial_fit(rows).weights_) == 6


def test_a_starved_component_retires_and_its_id_is_not_used_again(rng):
    model = OnlineGMM(2, half_life=2000, random_state=0)
    gone = id_at(model.partial_fit(Truth.blobs(A, B).draw(rng, 5000)), B)
    assert len(model.partial_fit(Truth.blobs(A).draw(rng, 60_000)).weights_) == 1
    model.partial_fit(Truth.blobs(A, C).draw(rng, 5000))
    assert len(model.weights_) == 2
    assert gone not in model.component_ids_


def test_a_rare_mode_is_no_twin(rng):
    truth = Truth.blobs(A, B)._replace(weights=np.array([0.998, 0.002]))
    model = OnlineGMM(2, random_state=0).partial_fit(truth.draw(rng, 200_000))
    assert model.weights_.min() == pytest.approx(0.002, rel=0.3)


def test_rows_in_order_of_cluster_are_all_kept_when_nothing_is_to_be_forgotten(rng):
    rows = np.vstack([Truth.blobs(mean).draw(rng, 20_000) for mean in (A, B, C)])
    model = OnlineGMM(3, decay=1, half_life=math.inf, random_state=0).partial_fit(rows)
    assert Truth.blobs(A, B, C).gap(model) < 0.02


def test_online_k_means_keeps_all_its_centres(rng):
    model = OnlineGMM(5, covariance_type="spherical", assignment="hard", random_state=0)
    assert len(model.partial_fit(rng.normal(size=(30_000, 2))).weights_) == 5
