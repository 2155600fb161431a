import pytest

from stream_gmm.consumers.logs import read_logs
from stream_gmm.events.batch import EventBatch
from stream_gmm.events.duplicates import RecentEvents
from stream_gmm.events.roles import Roles
from stream_gmm.settings.loading import load_settings
from support.command import ROOT

START = 1772391600
PAYMENT, REVERSAL = 1, 2
PAID = [(0, 4.99, "USD"), (5, 1200, "JPY"), (9, 19.99, "USD"), (14, 9.99, "EUR")]
"""The minute, amount and currency of each event."""
EXPECTED = {
    "firebase": ([*PAID, (22, 2.99, "USD"), (23, 7.99, "USD"), (24, 4.99, "USD")], 3, [24]),
    "gameanalytics": (PAID, 1, []),
    "playfab": ([(0, 4.99, ""), (5, 7.99, ""), (9, 19.99, ""), (14, 10.99, "")], 1, []),
    "revenuecat": ([*PAID, (22, -4.99, "USD"), (23, 4.99, "USD")], 3, [22]),
    "unity": ([*PAID, (20, 150, "GEMS"), (21, 4.99, "USD")], 2, []),
}


@pytest.mark.parametrize("vendor", EXPECTED)
def test_a_vendors_settings_read_its_sample(vendor):
    expected, skipped, refunded_at = EXPECTED[vendor]
    path = ROOT / "config" / "vendors" / vendor
    settings = load_settings(path.with_suffix(".toml"), {})
    batches = list(read_logs([f"{path}.jsonl"], settings))
    assert [reject for batch in batches for reject in batch.rejects] == []
    assert sum(batch.skipped for batch in batches) == skipped
    events = Roles(settings.events.roles).assign(EventBatch.join([it.events for it in batches]))
    events = events.take(~RecentEvents(20).duplicates(events))
    minutes = (events.time - START) // 60
    assert list(zip(minutes, events.amount, events.currency, strict=True)) == expected
    assert events.role.tolist() == [REVERSAL if it in refunded_at else PAYMENT for it in minutes]
    assert events.player.distinct()[1].tolist()[:4] == [0, 1, 0, 2]
    assert all(all(column) for column in events.categorical)
