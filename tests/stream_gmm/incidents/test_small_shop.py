"""A shop with three items, through the whole engine."""

import numpy as np
import pytest

from stream_gmm import Decoder, Engine, Settings

PRICES = {"starter": 1.99, "chest": 9.99, "vault": 49.99}


def sales(size):
    rng = np.random.default_rng(0)
    return [
        {
            "player_id": f"p{rng.integers(300)}",
            "timestamp": 1_772_323_200 + 60 * number,
            "item_id": item,
            "amount": PRICES[item],
            "currency": "USD",
        }
        for number, item in enumerate(rng.choice(list(PRICES), size, p=[0.6, 0.3, 0.1]).tolist())
    ]


def incidents_of(records):
    engine = Engine(Settings())
    engine.process(Decoder(Settings()).decode_objects(records).events)
    engine.finish()
    return engine.incidents.changes(everything=True)


@pytest.mark.parametrize(("paid", "at_stake"), [(0.49, 49.5), (4999, 4999)])
def test_one_mispriced_sale_ranks_by_the_money_that_was_wrong(paid, at_stake):
    records = sales(5000)
    records[-1] |= {"player_id": "lucky", "item_id": "vault", "amount": paid}
    [incident] = (it for it in incidents_of(records) if it.player_ids == ["lucky"])
    assert incident.at_stake == incident.priority == pytest.approx(at_stake)


def test_a_rare_item_at_the_start_of_a_log_is_no_launch():
    records = sales(600)
    for record in records[:60]:
        record |= {"item_id": "starter", "amount": PRICES["starter"]}
    assert [it.summary for it in incidents_of(records) if it.movement] == []
