from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.columns.packed import Packed
from stream_gmm.columns.texts import Texts
from stream_gmm.errors import SettingsError
from stream_gmm.events.durations import DAY
from stream_gmm.snapshots import dumps, loads
from support.batches import START, judge, make_events
from support.snapshots import totals
from support.spenders import between, purchases

LOG = purchases(players=200)
CHANGES = {
    "events": {
        "player": ["user", False],
        "time": ["at", False],
        "amount": ["price", False],
        "id": [False],
        "type": [False],
        "currency": [False],
        "item": [False],
        "quantity": ["count"],
        "amount_per_unit": [True],
        "counterparty": [False],
        "links": [[], ["card_id", "ip", "device_id"]],
        "carry": [["note"]],
        "numeric": [["level"]],
        "categorical": [[], ["platform", "store", "country"]],
        "amount_unit": ["cents"],
        "only": [{"status": ["paid"]}],
        "exclude": [{"sandbox": ["true"]}],
        "each": ["events"],
        "date_order": ["day-first"],
        "decimal_mark": [","],
        "roles": [{"chest": "source"}, {"purchase": "sink"}],
    },
    "currencies": {"rates": [{"EUR": 1.3}, {"EUR": 80}], "real": [["GOLD"]], "default": ["JPY"]},
    "detection": {
        "alert_rate": [0.05],
        "warmup_events": [10, 5000],
        "windows": [[{"start": "2026-03-01", "end": "2026-04-01", "learn": False}]],
        "player_lists": [[{"players": ["0"], "alert": False}]],
    },
    "players": {"max_players": [500], "duplicate_window": [7]},
    "churn": {"horizon_days": [7, 90]},
}


def shaped(events, settings, currency="EUR"):
    """The events as a decoder with these settings would give them."""
    fields, size = settings.events, len(events)
    absent = np.full(size, np.nan)
    return replace(
        events,
        player=events.player if fields.player else Texts.absent(size),
        time=events.time if fields.time else absent,
        amount=events.amount if fields.amount else absent,
        type=Texts.of(["purchase" if fields.type else ""] * size),
        currency=Texts.of([currency if fields.currency else ""] * size),
        numeric=np.ones((size, len(fields.numeric))),
        **{
            key: tuple(Texts.of([name] * size) for name in getattr(fields, key))
            for key in ("categorical", "links", "carry")
        },
    )


def restarted(engine, settings):
    again = Engine(settings)
    again.restore(loads(dumps(engine.state())))
    return again


@cache
def first_days():
    return trained(Settings(), between(LOG, 0, 100))


@cache
def all_days():
    return trained(Settings())


def trained(settings, events=LOG, currency="EUR"):
    judge(engine := Engine(settings), [shaped(events, settings, currency)])
    return engine


def test_every_setting_that_reaches_the_engine_is_tried():
    sections = Settings().model_dump(include=set(CHANGES))
    assert {name: set(keys) for name, keys in sections.items()} == {
        name: set(keys) for name, keys in CHANGES.items()
    }


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [(name, key, it) for name, keys in CHANGES.items() for key, its in keys.items() for it in its],
)
def test_a_changed_setting_keeps_the_players_and_the_events_of_a_warm_up(section, key, value):
    needs = {"quantity": "count"} if key == "amount_per_unit" else {}
    old, new = Settings(), Settings(**{section: {key: value, **needs}})
    past, future = between(LOG, 0, 100), shaped(between(LOG, 100, 150), new)
    before = first_days()
    after = restarted(before, new)
    assert totals(after) == totals(before)
    assert sum(map(len, judge(after, [future]))) == len(future)
    if all(new.events.required.get(each) for each in ("player", "time", "amount")):
        assert totals(after) == totals(all_days())
        assert not after.segments.obstacle
    undone = Settings(currencies={"default": "EUR"})
    assert len(restarted(after, undone).table) == len(
        set(LOG.player if new.events.player else past.player)
    )

    warming = Engine(old)
    warming.process(shaped(LOG.take(slice(50)), old))
    assert sum(map(len, judge(restarted(warming, new), [future]))) == 50 + len(future)


@pytest.mark.parametrize(
    "rates", [({}, {"GOLD": 0.8}), ({"GOLD": 0.01}, {"GOLD": 0.8}), ({"GOLD": 2}, {})]
)
def test_a_new_rate_for_a_games_currency_changes_neither_money_nor_churn(rates):
    old, new = (Settings(currencies={"rates": each}) for each in rates)
    before = trained(old, between(LOG, 0, 100), "GOLD")
    after = restarted(before, new)
    for engine in (before, after):
        engine.process(shaped(between(LOG, 100, 150), new, "GOLD"))
    assert totals(after) == totals(before)
    assert after.status().churn_rate == pytest.approx(before.status().churn_rate, abs=1e-6)


@pytest.mark.parametrize("days", [7, 60, 90])
def test_recent_spend_follows_a_new_horizon_at_once(days):
    engine = restarted(trained(Settings()), Settings(churn={"horizon_days": days}))
    assert f"{days} days" in engine.segments.obstacle
    spend = sum(segment.spend for segment in engine.status().segments)
    assert spend == pytest.approx(between(LOG, 150 - days, 150).amount.sum(), rel=0.1)


def test_a_type_that_is_given_its_role_keeps_its_spend():
    engine = Engine(Settings())
    judge(engine, [events := make_events(player=["a", "b"], type="sku", amount=3)])
    engine = restarted(engine, Settings(events={"roles": {"sku": "payment"}}))
    engine.process(events.take(slice(1)))
    assert {player: each[1] for player, each in totals(engine).items()} == {"a": 6, "b": 3}
    assert engine.status().unsure_types == {}


def test_naming_the_currency_field_needs_the_currency_of_what_was_saved():
    engine = trained(Settings(events={"currency": False}))
    with pytest.raises(SettingsError, match=r"set currencies\.default"):
        restarted(engine, Settings())
    after = restarted(engine, Settings(currencies={"default": "JPY"}))
    after.process(
        make_events(1, player=LOG.player[0], amount=100, currency="JPY", time=LOG.time[-1])
    )
    assert after.unit.name == "JPY"
    assert totals(after)[LOG.player[0]][1] == pytest.approx(totals(engine)[LOG.player[0]][1] + 100)


def test_players_from_before_there_were_times_keep_their_totals():
    engine = restarted(trained(Settings(events={"time": False})), Settings())
    engine.process(shaped(make_events(time=START + np.arange(1200) * DAY / 20), Settings()))
    assert sum(segment.paid for segment in engine.status().segments) == pytest.approx(
        LOG.amount.sum() + 1200 * 4.99
    )


def test_a_lower_max_players_says_how_many_it_drops(caplog):
    before = trained(Settings())
    assert restarted(before, Settings(players={"max_players": 50})).players == 50
    assert [record.dropped for record in caplog.records] == [before.players - 50]


def test_a_part_a_key_or_a_column_that_was_not_saved_starts_fresh():
    before = trained(Settings())
    state = before.state()
    del state["learning"]["incidents"], state["roles"], state["model"]["segments"]["age"]
    columns = state["players"]["columns"]
    rfm = np.asarray(columns["rfm"])
    columns["rfm"] = Packed.of(rfm[[name for name in rfm.dtype.names if name != "returned"]])
    for name in columns.keys() - {"id", "presence", "rfm"}:
        columns[f"{name} of a later release"] = columns.pop(name)
    (after := Engine(Settings())).restore(loads(dumps(state)))
    assert totals(after) == totals(before)
    assert len(after.process(shaped(make_events(5), Settings()))[0]) == 5
