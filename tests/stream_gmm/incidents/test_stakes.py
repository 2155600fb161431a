import numpy as np
import pytest

from stream_gmm import Decoder, Engine, Settings

PRICES = {"starter": 1.99, "chest": 9.99, "vault": 49.99}


@pytest.mark.parametrize(("paid", "at_stake"), [(0.49, 49.5), (4999, 4999)])
def test_one_mispriced_sale_ranks_by_the_money_that_was_wrong(paid, at_stake):
    rng = np.random.default_rng(0)
    records = [
        {
            "player_id": f"p{rng.integers(300)}",
            "timestamp": 1_772_323_200 + 60 * number,
            "item_id": item,
            "amount": PRICES[item],
            "currency": "USD",
        }
        for number, item in enumerate(rng.choice(list(PRICES), 5000).tolist())
    ]
    records[-1] |= {"player_id": "lucky", "item_id": "vault", "amount": paid}
    engine = Engine(Settings())
    engine.process(Decoder(Settings()).decode_objects(records).events)
    [incident] = (it for it in engine.incidents.open() if it.player_ids == ["lucky"])
    assert incident.at_stake == incident.priority == pytest.approx(at_stake)
