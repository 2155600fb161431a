from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Outcome
from support.batches import make_events


def outcome(arrived, judged, labels, score, flagged, duplicates=0):
    """Some rows of a log arrive, and some are judged."""
    events = make_events(len(labels), player="p")
    verdict = SimpleNamespace(
        events=events.take(judged), score=score[judged], flagged=flagged[judged]
    )
    decoded = Decoded(events.take(arrived), labels=labels[arrived])
    return Outcome(decoded, duplicates, [verdict] if len(verdict.events) else [], 0.0)


def result_of(labels, score, flagged):
    backtest, everything = Backtest(), slice(None)
    backtest(outcome(everything, everything, *map(np.array, (labels, score, flagged))))
    return backtest.result()


@pytest.mark.parametrize(
    "reshape",
    [np.positive, np.round, np.negative, lambda x: np.exp(4 * x), lambda x: x - 30],
    ids=["plain", "tied", "backwards", "heavy-tailed", "negative"],
)
@pytest.mark.parametrize("share", [0.004, 0.3])
def test_figures_agree_with_scikit_learn(reshape, share):
    rng = np.random.default_rng(0)
    labels = rng.random(30_000) < share
    score = reshape(rng.normal(2.5 * labels))
    flagged = score >= np.quantile(score, 0.99)
    result = result_of(labels, score, flagged)
    assert result.roc_auc == pytest.approx(metrics.roc_auc_score(labels, score), abs=1e-3)
    exact = metrics.average_precision_score(labels, score)
    assert result.average_precision == pytest.approx(exact, abs=2e-3)
    assert result.precision == pytest.approx(metrics.precision_score(labels, flagged))
    assert result.recall == pytest.approx(metrics.recall_score(labels, flagged))
    assert len(result.curve) <= 200
    assert not result.caveat


def test_the_curve_has_a_point_wherever_more_abuse_is_caught():
    result = result_of([True, False, True, False], [1e308, 3.0, 2.0, -1e308], [False] * 4)
    np.testing.assert_allclose(result.curve, [[0.5, 1], [1, 2 / 3]])
    assert (result.precision, result.recall) == (None, 0)


def test_labels_wait_for_the_warm_up_and_those_of_duplicates_are_left_out():
    labels = np.array([True, False, True, False, True, False])
    columns = labels, labels * 5.0, labels
    backtest = Backtest()
    backtest(outcome(slice(3), slice(0), *columns, duplicates=1))
    backtest(outcome(slice(3, 4), np.array([0, 1, 3]), *columns))
    backtest(outcome(slice(4, 6), slice(4, 6), *columns))
    result = backtest.result()
    assert (result.events, result.abusive) == (5, 2)
    assert result.roc_auc == result.average_precision == result.precision == result.recall == 1


@pytest.mark.parametrize(("label", "words"), [(False, "No event"), (True, "Every event")])
def test_one_class_alone_has_no_ranking_and_says_so(label, words):
    result = result_of([label] * 2, [1.0, 2.0], [False, True])
    assert result.roc_auc is result.average_precision is result.curve is None
    assert result.caveat.startswith(f"{words} is labelled as abuse")
    assert result.precision == label
