import json
import tracemalloc
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.stats import ks_2samp

from stream_gmm.decoding import Decoder
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.settings import Settings
from stream_gmm.simulation import KINDS, Economy, Gameplay, Ledger, Profile
from stream_gmm.simulation.ledger import DEPOSIT, PURCHASE, REFUND, WITHDRAWAL
from stream_gmm.simulation.shop import COUNTRIES, CURRENCIES
from support.batches import START

USD = 0
JPY = [currency.code for currency in CURRENCIES].index("JPY")


def ledger_of(economy):
    return Ledger.join([delivery.ledger for delivery in economy.deliveries()])


def objects_of(economy):
    return [json.loads(line) for line in b"".join(economy.json_lines()).splitlines()]


@pytest.fixture(scope="module")
def month():
    return ledger_of(Economy(players=20_000))


@pytest.fixture(scope="module")
def honest(month):
    return month.take(month.kind == 0)


def test_another_seed_gives_other_events_under_other_ids():
    one, other = (objects_of(Economy(seed=seed, players=200, days=2)) for seed in (1, 2))
    for field in ("event_id", "player_id", "timestamp"):
        assert not {event[field] for event in one} & {event[field] for event in other}


def test_a_longer_run_begins_with_the_shorter_one():
    short, endless = (Economy(players=200, days=days).json_lines() for days in (3, None))
    assert list(short) == list(islice(endless, 3))


@pytest.mark.parametrize(
    "profile", [Profile(), Profile(signed_amounts=True, price_level=1.7, gameplay=Gameplay())]
)
def test_batches_are_what_the_decoder_makes_of_the_json(profile):
    economy = Economy(players=2000, days=1, abuse=0.05, profile=profile)
    [(direct, kinds)] = economy.batches()
    objects = objects_of(economy)
    decoded = Decoder(Settings(), label="label").decode_objects(objects)
    np.testing.assert_equal(direct.events.state(), decoded.events.state())
    np.testing.assert_equal(direct.labels, decoded.labels)
    assert [KINDS[kind] for kind in kinds] == [event["abuse"] or "honest" for event in objects]


def test_abuse_has_its_share_in_equal_parts_of_each_kind(month):
    shares = np.bincount(month.kind)[1:] / len(month)
    assert shares.sum() == pytest.approx(0.004, rel=0.2)
    assert shares == pytest.approx([0.0008] * 5, rel=0.6)


def test_the_honest_events_do_not_depend_on_the_abuse(honest):
    clean = ledger_of(Economy(players=20_000, abuse=0))
    np.testing.assert_equal(vars(clean), vars(honest))


def test_ids_fields_and_timestamps_do_not_give_abuse_away():
    events = objects_of(Economy(players=3000, days=6, abuse=0.2))
    assert len({event["event_id"] for event in events}) == len(events)
    shapes = {(*e, len(e["event_id"]), len(e["player_id"]), len(e["timestamp"])) for e in events}
    assert len(shapes) == 1
    for field, digits in [
        ("event_id", slice(1, 6)),
        ("event_id", slice(-5, None)),
        ("player_id", slice(1, 6)),
        ("player_id", slice(-5, None)),
        ("timestamp", slice(-4, -1)),
    ]:
        honest, abusive = (
            [int(text[digits], 16) for text in {e[field] for e in events if e["label"] == label}]
            for label in (0, 1)
        )
        assert ks_2samp(honest, abusive).pvalue > 0.001, field


def test_purchases_are_at_a_few_local_price_points(honest):
    purchases = honest.take(honest.type == PURCHASE)
    dollars, yen = (set(purchases.amount[purchases.currency == each]) for each in (USD, JPY))
    assert {0.99, 4.99, 99.99} < dollars
    assert len(dollars) == len(yen) == 9
    assert all(price % 10 == 0 for price in yen)


def test_a_sale_brings_more_events_and_a_price_never_seen_before(honest):
    days = ((honest.time - START) // DAY).astype(int)
    bundles = days[(honest.amount == 13.99) & (honest.type == PURCHASE) & (honest.currency == USD)]
    assert (bundles.min(), bundles.max()) == (18, 21)
    events = np.bincount(days)
    assert events[18:21].sum() > 1.3 * events[11:14].sum()


def test_a_country_is_busy_in_its_evening_and_quiet_before_dawn(honest):
    japan = [country.code for country in COUNTRIES].index("JP")
    hours = np.bincount(((honest.time[honest.country == japan] / HOUR + 9) % 24).astype(int))
    assert hours[20] > 5 * hours[5]


def test_a_few_players_spend_most_of_the_money(honest):
    purchases = honest.take((honest.type == PURCHASE) & (honest.currency == USD))
    spend = np.bincount(purchases.player, purchases.amount)
    spend = np.sort(spend[spend > 0])
    assert spend[-len(spend) // 10 :].sum() > 0.6 * spend.sum()


def test_players_come_and_go_while_activity_stays_level():
    year = ledger_of(Economy(players=2000, days=240, abuse=0))
    first, last = (year.player[(year.time - START) // (60 * DAY) == part] for part in (0, 3))
    assert len(last) == pytest.approx(len(first), rel=0.15)
    assert 0.2 < np.isin(np.unique(first), last).mean() < 0.7


def test_honest_players_travel_change_devices_and_take_money_out(honest):
    players = len(np.unique(honest.player))
    for column in (honest.country, honest.platform):
        assert 0.02 < len(np.unique(honest.player * 100 + column)) / players - 1 < 0.2
    assert set(honest.type) == {PURCHASE, DEPOSIT, WITHDRAWAL, REFUND}


def test_a_few_events_arrive_late_but_none_by_more_than_an_hour(month):
    lateness = np.maximum.accumulate(month.time) - month.time
    assert 0.01 < np.mean(lateness > 60) < 0.03
    assert lateness.max() <= HOUR


def test_drawn_profiles_are_quite_different_games():
    games = [
        ledger_of(Economy(players=1000, days=5, profile=Profile.draw(seed))) for seed in range(12)
    ]
    assert max(map(len, games)) > 4 * min(map(len, games))
    assert {len(set(game.currency)) > 1 for game in games} == {True, False}
    outgoing = [game.amount[np.isin(game.type, [REFUND, WITHDRAWAL])] for game in games]
    assert {tuple(set(np.sign(amounts))) for amounts in outgoing} == {(1,), (-1,)}


def test_one_player_has_days_with_no_events():
    lonely = ledger_of(Economy(players=1, days=60, abuse=0.3))
    assert 0 < len(set(lonely.time // DAY)) < 60


def test_memory_does_not_grow_with_the_days():
    def peak(economy):
        tracemalloc.start()
        sum(map(len, economy.deliveries()))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    economy = Economy(players=5000)
    assert peak(replace(economy, days=90)) < 1.3 * peak(economy)
