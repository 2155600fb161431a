"""Restarts, and workers that share one model."""

import numpy as np
import pytest

from stream_gmm.detection.status import DOLLAR_EDGES
from stream_gmm.engine import Engine
from stream_gmm.settings import Settings
from support.batches import alerts, column, cut, judge
from support.traffic import Judged, events_of, planted, traffic


def test_verdicts_and_alerts_depend_on_neither_batches_nor_restarts():
    table = planted(traffic(25_000, players=300), 18, [5] * 30, amount=90, country="br")
    events, settings = events_of(table), {"detection": {"alert_rate": 0.02}}
    whole = Judged(table, **settings)
    engine, verdicts = Engine(Settings(**settings)), []
    edges = [*np.random.default_rng(0).integers(25_000, size=12), *range(22_400, 22_500)]
    for batch in cut(events, edges):
        verdicts += engine.process(batch)
        if len(batch) > 1:
            state, engine = engine.state(), Engine(Settings(**settings))
            engine.restore(state)
    assert (column(verdicts, "score") == whole.score).all()
    assert alerts(verdicts) == whole.alerts


def test_a_worker_that_adopts_a_model_needs_no_warm_up():
    newcomer = Engine(Settings())
    newcomer.adopt(Judged(traffic(8000)).engine.model())
    table = planted(traffic(50, seed=1), 15, amount=900)
    (verdicts,) = newcomer.process(events_of(table))
    assert verdicts.flagged[table["planted"]].all() and verdicts.flagged.sum() <= 2


def test_adopting_a_model_loses_no_event_since_the_last_step():
    table = traffic(6000)
    engine, verdicts = Engine(Settings()), []
    for batch in cut(events_of(table), range(100, 6000, 100)):
        verdicts += engine.process(batch)
        engine.adopt(engine.model())
    assert (column(verdicts, "score") == Judged(table).score).all()


def test_merging_blends_what_two_workers_learned():
    start = Judged(traffic(3000)).engine.model()
    workers = Engine(Settings()), Engine(Settings())
    for worker, factor in zip(workers, (1, 2), strict=True):
        table = traffic(seed=factor)
        worker.adopt(start)
        judge(worker, [events_of(table | {"amount": table["amount"] * factor})])

    def size(engine):
        parts = engine.status().model.components
        return sum(each.weight * np.log(each.means["amount"]) for each in parts)

    ours, theirs = map(size, workers)
    workers[0].merge(workers[1].model(), 0.25)
    assert theirs - ours > 0.5
    assert size(workers[0]) == pytest.approx(0.75 * ours + 0.25 * theirs, abs=0.02)


def test_merging_works_before_either_side_is_ready():
    ready, fresh = Judged(traffic(3000)).engine, Engine(Settings())
    before = ready.status().model.threshold
    ready.merge(fresh.model(), 0.5)
    fresh.merge(ready.model(), 0.5)
    assert ready.status().model.threshold == fresh.status().model.threshold == before


def test_components_describe_the_amounts_with_their_signs():
    amounts = np.random.default_rng(0).choice([5.5, 55.0, -22.0], 6000, p=[0.6, 0.3, 0.1])
    components = Judged(traffic(6000, amount=amounts)).engine.status().model.components
    main = sorted(components, key=lambda each: -each.weight)[:3]
    assert [each.means["amount"] for each in main] == pytest.approx([5.5, 55, -22], rel=0.01)
    shares = sum(each.weight * each.dollar_shares for each in components)
    assert shares.sum() == pytest.approx(1)
    assert shares[DOLLAR_EDGES[1:] < 0].sum() == pytest.approx(0.1, abs=0.02)
