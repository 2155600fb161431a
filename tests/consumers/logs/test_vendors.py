import pytest

from stream_gmm.consumers.logs import read_logs
from stream_gmm.events.duplicates import RecentEvents
from stream_gmm.settings.loading import load_settings
from support.command import ROOT

START = 1772391600
PAID = [(4.99, "USD"), (1200, "JPY"), (19.99, "USD"), (9.99, "EUR")]
EXPECTED = {
    "firebase": PAID,
    "gameanalytics": PAID,
    "playfab": [(4.99, ""), (7.99, ""), (19.99, ""), (10.99, "")],
    "revenuecat": PAID,
    "unity": PAID,
}


@pytest.mark.parametrize("vendor", EXPECTED)
def test_a_vendors_settings_read_its_sample(vendor):
    path = ROOT / "config" / "vendors" / vendor
    (decoded,) = read_logs([f"{path}.jsonl"], load_settings(path.with_suffix(".toml"), {}))
    events = RecentEvents(10).drop_duplicates(decoded.events)
    assert (decoded.rejects, decoded.skipped) == ([], 1)
    assert list(zip(events.amount, events.currency, strict=True)) == EXPECTED[vendor]
    assert ((events.time - START) / 60).tolist() == [0, 5, 9, 14]
    assert events.player.distinct()[1].tolist() == [0, 1, 0, 2]
    assert all(all(column) for column in events.categorical)
