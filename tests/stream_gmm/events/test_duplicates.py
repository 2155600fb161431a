import numpy as np
import pytest

from stream_gmm.events.duplicates import RecentEvents
from stream_gmm.events.roles import Roles
from support.batches import cut, make_events


def kept(recent, *batches):
    return [row for batch in batches for row in batch.row[~recent.duplicates(batch)].tolist()]


def test_a_retry_counts_once():
    events = make_events(event_id=["e1", "e2", "e1", "e2", "e3"], player="p")
    assert kept(RecentEvents(10), events) == [0, 1, 4]


def test_events_without_an_id_are_never_repeats():
    assert kept(RecentEvents(10), make_events(3, player="p", time=0)) == [0, 1, 2]


def test_two_players_may_use_the_same_id():
    assert kept(RecentEvents(10), make_events(event_id="1", player=["a", "b"])) == [0, 1]


@pytest.mark.parametrize("seed", range(10))
def test_the_window_holds_whatever_the_batches_and_restarts(seed):
    rng, window = np.random.default_rng(seed), 40
    ids = rng.integers(0, 150, 1500)
    events = make_events(event_id=ids, player="p")
    whole = kept(RecentEvents(window), events)

    accepted = []
    for row, event_id in enumerate(ids):
        if event_id in accepted[-window:]:
            assert row not in whole
        elif event_id not in accepted[-2 * window :]:
            assert row in whole
        if row in whole:
            accepted.append(event_id)

    recent, restarted = RecentEvents(window), []
    for batch in cut(events, rng.integers(0, 1500, 60)):
        restarted += kept(recent, batch)
        state, recent = recent.state(), RecentEvents(window)
        recent.absorb(state, None)
    assert restarted == whole


def test_ids_follow_their_partition():
    events = make_events(event_id=["e1", "e2"], partition=[0, 1])
    old, new = RecentEvents(10), RecentEvents(10)
    kept(old, events)
    new.absorb(old.state(), {1})
    assert kept(new, events) == [0]


def test_refunds_and_other_lines_of_an_order_may_bear_its_id():
    events = make_events(
        event_id="order 1",
        player="p",
        type=["purchase", "purchase", "purchase", "refund", "refund", "chargeback", "purchase"] * 2,
        item=["sword", "shield", *["sword"] * 5] * 2,
        currency=["USD", "USD", "GEMS", "USD", "USD", "USD", "USD"] * 2,
        amount=[10, 10, 10, 4, 6, 10, -10] * 2,
    )
    assert kept(RecentEvents(100), Roles({}).assign(events)) == list(range(7))
