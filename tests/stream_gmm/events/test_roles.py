import pytest

from stream_gmm.events.roles import net_spend
from support.batches import make_events


@pytest.mark.parametrize(
    ("kind", "sign"),
    [
        ("purchase", 1),
        ("deposit", 1),
        ("", 1),
        ("order_refunded", -1),
        ("charge-back", -1),
        ("CANCELLATION", -1),
        ("UNCANCELLATION", 1),
        ("REFUND_REVERSED", 1),
        ("returning_player_offer", 1),
    ],
)
def test_an_events_type_can_say_that_money_went_back(kind, sign):
    events = make_events(type=["purchase", kind], amount=[2, 3])
    assert net_spend(events).tolist() == [2, 3 * sign]
