"""Each signal has a case that it must catch, and that it alone explains."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.errors import StreamGMMError
from stream_gmm.features.signals import signals_for
from stream_gmm.snapshots import dumps, loads
from support.batches import START, make_events

HOUR, DAY = 3600, 86_400
NOW = START + 20 * DAY
SETTINGS = Settings(events={"numeric": ["level"]}, detection={"alert_rate": 0.003})
PRICES = {"gems": 4.99, "pack": 19.99, "chest": 99.99}


def ledger(**columns):
    size = max(np.size(each) for each in columns.values())
    device, card = columns.pop("device", ""), columns.pop("card", "")
    level = np.broadcast_to(columns.pop("level", np.nan), size)[:, None]
    plain = {"player": "ann", "type": "reward", "currency": "GOLD", "amount": 100.0, "time": NOW}
    categorical = [columns.pop("country", "de"), ""]
    return make_events(
        size, links=[device, card], categorical=categorical, numeric=level, **plain | columns
    )


@cache
def trained():
    """Players earn gold at their own level, and buy, tip, bet and give, each in their own way."""
    rng, size = np.random.default_rng(0), 30_000
    player = rng.integers(600, size=size)
    names = np.array(["ann", "bob", *(f"p{number}" for number in range(598))])
    kinds = ["reward", "purchase", "tip", "bet", "gift_sent", "refund"]
    kind = rng.choice(kinds, size, p=[0.4, 0.2, 0.1, 0.1, 0.19, 0.01])
    item = np.where(kind == "purchase", rng.choice(list(PRICES), size), "")
    item = np.where(
        kind == "reward", np.char.add("quest", rng.integers(30, size=size).astype(str)), item
    )
    habit = np.append([4.6, 4.6], rng.normal(4.6, 1.5, 598))[player]
    amount = np.select(
        [kind == "purchase", kind == "tip", kind == "bet"],
        [
            [PRICES.get(each, 0) for each in item],
            rng.choice([2, 50], size),
            rng.lognormal(habit, 0.2),
        ],
        rng.lognormal(4.6, 0.3, size),
    )
    engine = Engine(SETTINGS)
    engine.process(
        ledger(
            player=names[player],
            time=START + np.sort(rng.uniform(0, 20 * DAY, size)),
            type=kind,
            item=item,
            amount=amount,
            currency=np.where(np.isin(kind, ["purchase", "tip", "refund"]), "USD", "GOLD"),
            counterparty=np.where(kind == "gift_sent", names[(player + 1) % 600], ""),
            device=np.char.add("device of ", names[player]),
            card=np.char.add("card of ", names[player]),
            level=rng.normal(30, 5, size),
        )
    )
    return dumps(engine.state())


def every(seconds, count):
    return NOW + seconds * np.arange(count)


def uneven(seconds, count):
    return NOW + (seconds * np.resize([0.4, 1.6, 0.5, 1.5], count)).cumsum()


def accounts(count):
    return [f"p{number}" for number in range(count)]


def quests(count):
    return [f"quest{number % 30}" for number in range(count)]


USD = {"currency": "USD"}
CASES = {
    "over_habit": {"type": "bet", "amount": 1500},
    "over_record": {"type": "bet", "amount": 1e7, "player": "newcomer"},
    "odd_amount": {"type": "tip", "amount": 10, **USD},
    "off_price": {"type": "purchase", "item": "chest", "amount": 0.99, **USD},
    "overspend": {"type": "gift_sent", "amount": 190, "time": uneven(900, 8)},
    "underspend": {"type": "gift_sent", "amount": 15, "time": uneven(900, 6)},
    "new_flow": {"type": "admin_grant"},
    "burst": {"time": uneven(4, 8), "item": quests(8)},
    "pace": {"time": uneven(1100, 50), "type": "tip", "amount": 2, **USD},
    "repeats": {"time": uneven(600, 3), "item": "quest1"},
    "turnaround": {"type": ["gift_received", "gift_sent"] * 3, "time": uneven(300, 6)},
    "money_out": {"type": "refund", "time": uneven(HOUR, 6), **USD},
    "regularity": {"time": every(2400, 20), "item": quests(20)},
    "sleeplessness": {"time": uneven(5400, 24), "type": ["reward", "bet", "gift_sent"] * 8},
    "unfamiliar": {"country": "br", "device": "another", "card": "another"},
    "fields": {"level": 90},
    "partner": {
        "player": ["bob"] * 9 + ["ann"],
        "type": ["bet"] * 9 + ["gift_sent"],
        "amount": [1e7] * 9 + [100],
        "counterparty": [""] * 9 + ["bob"],
        "time": uneven(60, 10),
    },
    "accounts_per_device_id": {"player": [f"n{it}" for it in range(12)], "device": "one"},
    "accounts_per_card_id": {"player": [f"n{it}" for it in range(12)], "card": "one"},
    "accounts_per_counterparty_id": {
        "player": accounts(12),
        "type": "gift_sent",
        "counterparty": "mule",
    },
    "device_id_per_account": {"device": accounts(40), "time": uneven(2400, 40)},
    "card_id_per_account": {"card": accounts(40), "time": uneven(2400, 40)},
    "counterparty_id_per_account": {
        "type": "gift_received",
        "counterparty": accounts(40),
        "time": uneven(2400, 40),
    },
}


@pytest.fixture
def engine():
    engine = Engine(SETTINGS)
    engine.restore(loads(trained()))
    return engine


@pytest.mark.parametrize("name", [each.name for each in signals_for(SETTINGS.events)])
def test_the_signal_catches_its_case_and_the_score_falls_without_it(engine, name):
    events, blind = ledger(**CASES[name]), Engine(SETTINGS)
    blind.restore(loads(trained()))
    column = [each.name for each in signals_for(SETTINGS.events)].index(name)
    blind._detector._scales["weight"][column] = 0
    [seen], [unseen] = engine.process(events), blind.process(events)
    assert seen.flagged[-1]
    assert seen.score[-1] > unseen.score[-1] + 0.3


def test_a_ring_names_what_it_shares(engine):
    [verdicts] = engine.process(ledger(**CASES["accounts_per_card_id"]))
    alert = verdicts.alerts[-1]
    assert alert.summary == '12 accounts used card_id "one" with one timestamp'
    assert (alert.shared.field, alert.shared.value) == ("card_id", "one")


def test_workers_that_exchange_links_see_the_ring_that_one_sees(engine):
    ring, workers = ledger(**CASES["accounts_per_card_id"]), [Engine(SETTINGS) for _ in range(3)]
    for worker in workers:
        worker.restore(loads(trained()))
        worker.links.news()
    flagged = []
    for place in range(len(ring)):
        owner = workers[place % 3]
        flagged.append(owner.process(ring.take(slice(place, place + 1)))[0].flagged[0])
        for field, edges in owner.links.news().items():
            for worker in workers * 2:
                worker.links.hear(field, edges)
    assert flagged == engine.process(ring)[0].flagged.tolist()


def test_a_worker_hears_of_a_suspect_on_another_who_trades_with_its_player(engine):
    events, (bobs, anns) = ledger(**CASES["partner"]), [Engine(SETTINGS) for _ in range(2)]
    for worker in (bobs, anns):
        worker.restore(loads(trained()))
    anns.table.forget(events.player.keys[:1])
    gift = events.take(slice(9, None))
    assert not anns.score(gift).flagged[0]
    bobs.partners.news()
    bobs.process(events.take(slice(9)))
    anns.partners.hear(bobs.partners.news())
    assert anns.score(gift).alerts[0].reasons == engine.process(events)[0].alerts[-1].reasons


@pytest.mark.parametrize("name", ["over_habit", "off_price", "new_flow", "unfamiliar", "fields"])
def test_score_answers_as_process_would_and_changes_nothing(engine, name):
    event = ledger(**CASES[name])
    twice = engine.score(event.take(np.array([0, 0])))
    np.testing.assert_equal(loads(dumps(engine.state())), loads(trained()))
    [verdicts] = engine.process(event)
    assert twice.score.tolist() == [verdicts.score[0]] * 2
    assert twice.alerts[1].reasons == verdicts.alerts[0].reasons


def test_score_takes_no_events_but_needs_a_model(engine):
    assert len(engine.score(ledger(amount=1.0).take(slice(0)))) == 0
    with pytest.raises(StreamGMMError, match="warm-up"):
        Engine(SETTINGS).score(ledger(amount=1.0))


def test_a_sale_is_soon_accepted_and_an_underpriced_item_is_not(engine):
    def flagged(price):
        buyers = {"player": accounts(200), "time": uneven(20, 200), "type": "purchase", **USD}
        worker = Engine(SETTINGS)
        worker.restore(loads(trained()))
        during = worker.process(ledger(item="chest", amount=price, **buyers))[0].flagged
        later = ledger(item="chest", amount=99.99, **buyers | {"time": uneven(20, 200) + DAY})
        return during.sum(), worker.process(later)[0].flagged.sum()

    assert max(flagged(49.99)) <= 6
    during, after = flagged(0.99)
    assert during == 200 and after <= 4


def test_a_new_item_that_is_dearer_than_all_others_raises_no_storm(engine):
    buyers = {"player": accounts(300), "time": uneven(60, 300), "type": "purchase", **USD}
    assert engine.process(ledger(item="yacht", amount=999.0, **buyers))[0].flagged.sum() <= 6


def test_rates_for_a_games_own_currency_change_no_score(engine):
    priced = Engine(Settings(**SETTINGS.model_dump() | {"currencies": {"rates": {"GOLD": 0.001}}}))
    priced.restore(loads(trained()))
    events = ledger(**CASES["turnaround"])
    assert (priced.process(events)[0].score == engine.process(events)[0].score).all()


def test_a_habit_belongs_to_its_flow(engine):
    """This player earns a little gold all the time, and only ever buys the dearest item."""
    purchases = np.arange(200) % 10 == 9
    events = ledger(
        player="loyal",
        time=uneven(5 * HOUR, 200),
        type=np.where(purchases, "purchase", "reward"),
        currency=np.where(purchases, "USD", "GOLD"),
        amount=np.where(purchases, 99.99, 100),
    )
    items = ledger(item=np.where(purchases, "chest", quests(200))).item
    assert not engine.process(replace(events, item=items))[0].flagged.any()
