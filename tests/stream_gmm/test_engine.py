from dataclasses import replace

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.events.batch import EventBatch
from stream_gmm.simulation import Economy
from stream_gmm.snapshots import dumps, loads
from support.batches import alerts, column, cut, judge, make_events


def settings_for(seed):
    """Tight bounds on odd seeds, so that evictions and forgotten ids are part of the test."""
    return Settings(
        detection={"alert_rate": 0.01},
        churn={"horizon_days": 3},
        players={"max_players": 500, "duplicate_window": 300} if seed % 2 else {},
    )


def messy_stream(seed):
    """An economy with retries, late events, wrong dates and missing numbers."""
    rng = np.random.default_rng(seed)
    events = EventBatch.join([d.events for d, _ in Economy(seed=seed, players=1200).batches()])
    order = np.concatenate([np.arange(len(events)), rng.integers(0, len(events), 200)])
    events = events.take(order[np.argsort(order + rng.exponential(5, len(order)))])
    events.time[rng.integers(0, len(events), 4)] = [0, 4e9, 0, 4e9]
    rows = np.arange(len(events))
    return replace(events, row=rows, offset=rows)


def assert_same(verdicts, expected):
    for name in ("score", "p_value", "flagged"):
        np.testing.assert_array_equal(column(verdicts, name), column(expected, name))
    assert alerts(verdicts) == alerts(expected)
    assert alerts(expected)


@pytest.mark.parametrize("seed", range(4))
def test_verdicts_do_not_depend_on_how_the_stream_is_cut(seed):
    rng, events = np.random.default_rng(seed), messy_stream(seed)
    single = rng.integers(0, len(events) - 100) + np.arange(100)
    edges = [*rng.integers(0, len(events), 60), *single, 999, 1000, 1001]
    whole, parts = Engine(settings_for(seed)), Engine(settings_for(seed))
    assert_same(judge(parts, cut(events, edges)), judge(whole, [events]))
    assert parts.status().segments == whole.status().segments
    assert parts.duplicates == whole.duplicates > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_snapshot_and_restart_at_any_point_changes_no_verdict(seed):
    rng, events, settings = np.random.default_rng(seed), messy_stream(seed), settings_for(seed)
    engine, verdicts = Engine(settings), []
    for batch in cut(events, [0, *rng.integers(0, 1100, 3), *rng.integers(0, len(events), 12)]):
        verdicts += engine.process(batch)
        saved, engine = dumps(engine.state()), Engine(settings)
        engine.restore(loads(saved))
    unbroken = Engine(settings)
    assert_same(verdicts, judge(unbroken, [events]))
    assert engine.status().segments == unbroken.status().segments


def test_a_state_is_not_changed_by_later_events():
    first, rest = cut(messy_stream(0), [5000])
    engine = Engine(settings_for(0))
    engine.process(first)
    state = engine.state()
    before = loads(dumps(state))
    engine.process(rest)
    np.testing.assert_equal(loads(dumps(state)), before)


def test_warm_up_events_wait_for_the_first_fit_and_are_then_judged():
    engine = Engine(Settings(detection={"warmup_events": 50}))
    early, late = cut(make_events(60, partition=3), [20])
    assert engine.process(early) == []
    assert engine.status().warmup_progress == 0.4
    assert engine.unjudged_offsets() == {3: 0}
    assert [row for each in engine.process(late) for row in each.events.row] == list(range(60))
    assert engine.unjudged_offsets() == {}


@pytest.mark.parametrize("size", [0, 1, 2, 20])
def test_a_log_shorter_than_the_warm_up_is_judged_at_its_end(size):
    verdicts = judge(Engine(Settings()), [make_events(size)])
    assert sum(map(len, verdicts)) == size
    assert all(np.isfinite(each.score).all() for each in verdicts)


def test_an_adopted_model_ends_the_warm_up():
    trained, newcomer = Engine(Settings()), Engine(Settings())
    trained.process(messy_stream(0))
    newcomer.process(make_events(5))
    newcomer.adopt(loads(dumps(trained.model())))
    assert sum(map(len, newcomer.process(make_events(0)))) == 5
