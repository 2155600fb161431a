from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.columns.texts import Texts
from stream_gmm.detection.feedback import Feedback
from stream_gmm.snapshots import dumps, loads
from support.batches import START, make_events
from support.snapshots import totals
from support.traffic import DAY, Judged, events_of, planted, traffic

NOW = START + 20 * DAY


@cache
def saved():
    table = planted(traffic(8000), np.arange(14), player="ann", planted=False)
    return dumps(Judged(events_of(table)).engine.state())


@pytest.fixture
def engine():
    engine = Engine(Settings())
    engine.restore(loads(saved()))
    return engine


def events(day=0, size=1, gap=0, player="ann", amount=8.0, card="", **columns):
    time = NOW + day * DAY + gap * np.arange(size)
    columns = {"type": "purchase", "links": ["", card]} | columns
    return make_events(size, player=player, time=time, amount=amount, **columns)


def verdicts_on(alerts, verdict):
    return [Feedback.on(each, verdict, datetime.fromtimestamp(NOW, UTC)) for each in alerts]


def abuse(player="thief", **fields):
    return Feedback(player_id=player, verdict="abuse", time=NOW, feedback_id="f", **fields)


def flags(engine, batch):
    return engine.process(batch)[0].flagged


def test_honest_stops_that_pattern_for_that_player_and_no_other(engine):
    [first] = engine.process(events(amount=300))
    engine.apply_feedback(verdicts_on(first.alerts, "honest"))
    assert not engine.score(events(1, amount=310)).flagged.any()
    assert engine.score(events(1, amount=30_000)).flagged.all()
    assert engine.score(events(1, amount=300, player="p1")).flagged.all()
    assert flags(engine, events(2, size=20, gap=3))[-1]


def test_an_honest_burst_may_be_repeated_but_not_with_large_amounts(engine):
    [first] = engine.process(events(size=12, gap=3))
    engine.apply_feedback(verdicts_on(first.alerts, "honest"))
    assert not flags(engine, events(1, size=12, gap=3)).any()
    assert flags(engine, events(2, amount=900)).all()


def test_a_verdict_can_be_changed_or_withdrawn(engine):
    [first] = engine.process(events(amount=300))
    again = events(1, amount=300)
    before = engine.score(again).score
    engine.apply_feedback(verdicts_on(first.alerts, "honest"))
    engine.apply_feedback(verdicts_on(first.alerts, "abuse"))
    assert engine.score(again).score > before
    engine.apply_feedback(verdicts_on(first.alerts, "open"))
    assert engine.score(again).score == before


def test_abuse_raises_the_risk_of_the_account_its_card_and_its_partner_and_fades(engine):
    def scores(day):
        kinds = {"player": "thief"}, {"card": "c1"}, {"counterparty": "mule"}, {"card": "c2"}
        return np.array([engine.score(events(day, **each)).score[0] for each in kinds])

    before = scores(1), scores(200)
    engine.apply_feedback([abuse(links={"card_id": "c1"}, counterparty="mule")])
    account, card, partner, other_card = scores(1) - before[0]
    assert account > 1 and card > 7 and partner > 7 and other_card == 0
    assert (scores(200) == before[1]).all()
    [alert] = engine.score(events(1, card="c1")).alerts
    assert alert.summary == 'The card_id "c1" was part of 1 event marked as abuse'
    assert alert.shared.value == "c1"


def test_one_label_does_not_condemn_a_device_that_many_accounts_use(engine):
    customers = [f"p{number}" for number in range(200)]
    engine.process(events(size=200, gap=3000, player=customers, card="kiosk"))
    later = events(30, player="p1", card="kiosk")
    before = engine.score(later).score
    engine.apply_feedback(
        [
            abuse(links={"card_id": "kiosk"}).model_copy(
                update={"time": datetime.fromtimestamp(NOW + 30 * DAY, UTC)}
            )
        ]
    )
    assert 0 < engine.score(later).score - before < 2


def test_a_thiefs_purchases_leave_the_victims_spend_once_and_come_back(engine):
    own = totals(engine)["ann"][1]
    [stolen] = engine.process(events(size=3, gap=60, amount=500))
    assert len(stolen.alerts) == 3
    for _ in range(2):
        engine.apply_feedback(verdicts_on(stolen.alerts, "abuse"))
        state, engine = dumps(engine.state()), Engine(Settings())
        engine.restore(loads(state))
        assert totals(engine)["ann"][1] == pytest.approx(own)
    engine.apply_feedback(verdicts_on(stolen.alerts, "honest"))
    assert totals(engine)["ann"][1] == pytest.approx(own + 1500)


def test_feedback_survives_a_restart_and_counts_once(engine):
    engine.apply_feedback([abuse(links={"card_id": "c1"}, note="a private note")])
    expected, state = engine.score(events(1, card="c1")).score, dumps(engine.state())
    restarted = Engine(Settings())
    restarted.restore(loads(state))
    restarted.apply_feedback([abuse(links={"card_id": "c1"})])
    assert restarted.score(events(1, card="c1")).score == expected
    assert "a private note" not in str(loads(state))


def test_an_erased_players_feedback_goes_and_does_not_come_back(engine):
    verdict = abuse("someone erased")
    engine.apply_feedback([verdict])
    engine.forget({int(Texts.of(["someone erased"]).keys[0]): NOW + 1})
    engine.apply_feedback([verdict])
    assert "someone erased" not in str(engine.state()["learning"]["detector"]["feedback"])
