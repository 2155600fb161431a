from dataclasses import replace

import numpy as np
import pytest

from stream_gmm.errors import SettingsError
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.simulation import GROUPS, KINDS, Economy, Gameplay, Ledger, Profile
from stream_gmm.simulation.ledger import ABSENT, GIFT_SENT, REWARD, TRADE_SENT
from support.batches import START

ECONOMY = Economy(
    seed=5, players=2000, days=26, abuse=0.02, campaigns=4, profile=Profile(gameplay=Gameplay())
)


def ledger_of(economy):
    return Ledger.join([delivery.ledger for delivery in economy.deliveries()])


@pytest.fixture(scope="module")
def ledger():
    return ledger_of(ECONOMY)


@pytest.fixture(scope="module")
def honest(ledger):
    return ledger.take(ledger.kind == 0)


def episodes(ledger, kind):
    events = ledger.take(ledger.kind == KINDS.index(kind))
    assert len(events)
    return [events.take(events.episode == each) for each in np.unique(events.episode)]


def most_accounts(events, link):
    pairs = np.unique([link[link != ABSENT], events.player[link != ABSENT]], axis=1)
    return np.unique(pairs[0], return_counts=True)[1].max()


def test_every_kind_and_every_honest_group_appears(ledger, honest):
    assert set(ledger.kind) == set(range(len(KINDS)))
    assert set(honest.group) == set(range(len(GROUPS)))
    np.testing.assert_equal(ledger.kind > 0, ledger.episode > 0)


def test_the_honest_events_do_not_depend_on_the_abuse(honest):
    np.testing.assert_equal(vars(ledger_of(replace(ECONOMY, abuse=0))), vars(honest))


def test_only_the_chosen_kinds_are_planted():
    chosen = ("cash_out", "card_ring")
    ledger = ledger_of(replace(ECONOMY, days=14, kinds=chosen))
    assert {KINDS[kind] for kind in ledger.kind} == {"honest", *chosen}
    with pytest.raises(SettingsError, match="bots is not one of the kinds"):
        Economy(kinds=["bots"])


def test_what_one_player_sends_another_receives(ledger):
    early = ledger.take(ledger.time < START + 25 * DAY)
    sent = early.take(np.isin(early.type, [TRADE_SENT, GIFT_SENT]))
    received = early.take(np.isin(early.type, [TRADE_SENT + 1, GIFT_SENT + 1]))
    assert sorted(
        zip(sent.time, sent.player, sent.counterparty, sent.amount, strict=True)
    ) == sorted(
        zip(received.time, received.counterparty, received.player, received.amount, strict=True)
    )


def test_rewards_grow_with_the_level(honest):
    rewards = honest.take(honest.type == REWARD)
    quest = rewards.take(rewards.item == 10)
    assert np.median(quest.amount[quest.level > 9]) > 2 * np.median(quest.amount[quest.level < 3])


def test_honest_players_share_devices_and_cards_too(honest):
    assert most_accounts(honest, honest.device) > 20
    assert 3 < most_accounts(honest, honest.card) < 12


def test_rings_put_many_accounts_on_one_card_or_device(ledger):
    assert all(most_accounts(each, each.card) > 9 for each in episodes(ledger, "card_ring")[:2])
    assert all(most_accounts(each, each.device) > 9 for each in episodes(ledger, "device_ring")[:2])


def test_a_bot_never_sleeps_or_is_more_regular_than_a_person(ledger):
    for farm in episodes(ledger, "bot_farm"):
        times = np.sort(farm.time[(farm.player == farm.player[0]) & (farm.type == REWARD)])
        gaps = np.diff(times)
        working = gaps[gaps < HOUR]
        assert gaps.max() < HOUR or working.std() < 0.25 * working.mean()


@pytest.mark.parametrize(
    ("kind", "lowest", "highest"),
    [("overpaid_source", 3, 200), ("repeated_claim", 0.5, 2), ("underpriced_item", 0, 0.3)],
)
def test_an_exploit_is_many_players_on_one_item(ledger, honest, kind, lowest, highest):
    exploit = episodes(ledger, kind)[0]
    [item] = set(exploit.item)
    currency = np.bincount(exploit.currency).argmax()
    actual, usual = (
        np.median(
            (each.amount / abs(each.quantity))[(each.item == item) & (each.currency == currency)]
        )
        for each in (exploit, honest)
    )
    assert len(set(exploit.player)) >= 10
    assert lowest < actual / usual < highest


@pytest.mark.parametrize("players", [1, 3, 20])
def test_a_tiny_game_has_campaigns_too(players):
    economy = Economy(players=players, days=12, campaigns=20, profile=Profile.draw(players, True))
    assert ledger_of(economy).kind.max() > KINDS.index("refund_abuse")
