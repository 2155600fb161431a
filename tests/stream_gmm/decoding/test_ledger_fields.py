import json

import numpy as np
import pytest

from stream_gmm.decoding import Decoder
from stream_gmm.settings import Settings
from support.logs import EVENT, SECONDS, line, read_all, records_of


def decode(values, default="", **events):
    settings = Settings(events=events, currencies={"default": default})
    return Decoder(settings).decode(records_of(values))


def money(decoded):
    return list(zip(decoded.events.amount.tolist(), decoded.events.currency, strict=True))


@pytest.mark.parametrize(
    ("written", "amount", "currency"),
    [
        ("2.49", 2.49, ""),
        ("$2.49", 2.49, "USD"),
        ("- $12.00", -12, "USD"),
        ("+ £12", 12, "GBP"),
        ("$(0.25)", -0.25, "USD"),
        ("7.50 DR", -7.5, ""),
        ("EUR 7.50 CR", 7.5, "EUR"),
        ("2.49 usd", 2.49, "USD"),
        ("$2.49 AUD", 2.49, "AUD"),
        ("ARS$ 1.234,50", 1234.5, "ARS"),
        ("AU$3.10", 3.1, "AUD"),
        ("R$ 9,90", 9.9, "BRL"),
        ("9,99\xa0zł", 9.99, "PLN"),
        ("CDN$ 6.49", 6.49, "CAD"),
        ("¥1,200", 1200, "JPY"),
        ("980円", 980, "JPY"),
        ("₩5900", 5900, "KRW"),
        ("Rp15.000", 15000, "IDR"),
        ("15000 IDR", 15000, "IDR"),
        ("83.125 INR", 83.125, "INR"),
        ("Rs.100", 100, "INR"),
        ("149 \u0440\u0443\u0431.", 149, "RUB"),
        ("500 GEMS", 500, "GEMS"),
    ],
)
def test_a_currency_may_be_written_in_the_amount(written, amount, currency):
    for count in (1, 20):
        assert money(decode([line(amount=written)] * count)) == [(amount, currency)] * count


@pytest.mark.parametrize("written", ["10K", "P1", "TOP10", "2 million", "$5 €", "--5", "5 - 6"])
def test_other_words_do_not_make_an_amount(written):
    assert [reject.reason for reject in decode([line(amount=written)]).rejects] == ["bad_amount"]


def test_the_currency_field_and_then_the_default_settle_a_shared_symbol():
    values = [line(amount="$5", currency="AUD"), line(amount="$5"), line(amount="49 kr")]
    decoded = decode(values, default="CAD")
    assert money(decoded) == [(5, "AUD"), (5, "CAD")]
    assert "currencies.default" in decoded.rejects[0].detail
    assert money(decode(values, default="SEK")) == [(5, "AUD"), (5, "USD"), (49, "SEK")]


def test_a_unit_price_is_multiplied_by_the_quantity():
    pairs = [(2.5, 4), (2.5, -4), (-2.5, -4), (2.5, None), (2.5, "many"), (1e18, 2), (1e308, 1e9)]
    values = [line(amount=price, count=count) for price, count in pairs]
    decoded = decode(values, quantity="count", amount_per_unit=True)
    assert decoded.events.amount.tolist() == [10, -10, -10, 2.5]
    assert [reject.reason for reject in decoded.rejects] == ["bad_amount"] * 3
    totals = decode(values[:5], quantity="count").events
    assert abs(totals.amount).tolist() == [2.5] * 5
    np.testing.assert_array_equal(totals.quantity, [4, -4, -4, np.nan, np.nan])


def test_a_games_own_currency_has_no_minor_unit():
    values = [line(amount=500, currency=name) for name in ("USD", "GEMS")]
    assert money(decode(values, amount_unit="minor")) == [(5, "USD"), (500, "GEMS")]


def test_the_first_alternative_that_an_event_has_is_read_in_its_own_unit():
    values = [line(micros=2e6, price=9), line(micros=None, price=3), line()]
    decoded = decode(values, amount="micros | price", amount_unit=["micros", "whole"])
    assert decoded.events.amount.tolist() == [2, 3]
    assert decoded.rejects[0].detail == "micros | price is missing"


def test_a_name_may_look_like_alternatives_or_a_place_in_a_list():
    values = [line(**{"in | out": 1, "items[1].id": "a"}), line(out=2, items=[{}, {"id": "b"}])]
    events = decode(values, amount="in | out", item="items[1].id").events
    assert (events.amount.tolist(), list(events.item)) == ([1, 2], ["a", "b"])


def test_an_event_with_any_excluded_value_is_skipped():
    values = [line(), line(store="Sandbox"), line(amount="0.00"), line(store="play")]
    decoded = decode(values, exclude={"store": "sandbox", "amount": 0})
    assert (decoded.events.offset.tolist(), decoded.skipped) == ([0, 3], 2)


@pytest.mark.parametrize("day", ["2026-03-01", "1 Mar 2026", "2026-03-01 00:00:00"])
@pytest.mark.parametrize("clock", ["19:04:11.25", "7:04:11.25 PM"])
def test_a_date_and_a_time_of_day_are_joined(day, clock):
    values = [line(day=day, clock=clock)] * 20 + [line(clock=clock), line()]
    decoded = decode(values, time=["day", "clock"])
    assert decoded.events.time.tolist() == [SECONDS] * 20
    assert [reject.reason for reject in decoded.rejects] == ["bad_time", "missing_field"]


def test_a_table_may_have_joined_and_alternative_columns(tmp_path):
    rows = ["Who,Day,Clock,In,Out", "a,25/03/2026,10:00,5,", "a,01/04/2026,10:30,,-2"]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    events, _ = read_all(
        tmp_path / "log.csv", player="who", time=["day", "clock"], amount="in | out"
    )
    assert (np.diff(events.time).tolist(), events.amount.tolist()) == ([7 * 86400 + 1800], [5, -2])


def test_every_event_of_a_list_and_every_record_is_accounted_for():
    events = [EVENT | {"amount": 1}, EVENT | {"amount": "x"}, 7, {"timestamp": 5, "amount": 2}]
    batch = json.dumps({"player_id": "sender", "batch": events}).encode()
    decoded = decode([b"{", batch, line(amount=3), b'{"batch": []}'], each="batch")
    found = decoded.events
    assert list(zip(found.offset, found.player, found.amount, strict=True)) == [
        (1, "p1", 1),
        (1, "sender", 2),
        (2, "p1", 3),
    ]
    assert [(reject.offset, reject.reason, reject.raw) for reject in decoded.rejects] == [
        (0, "malformed", b"{"),
        (1, "bad_amount", batch),
        (1, "malformed", b""),
        (3, "missing_field", b'{"batch": []}'),
    ]


def test_placeholders_link_nobody():
    devices = ["d1", " d1 ", 0, "00000000-0000-0000-0000-000000000000", "unknown", None]
    events = decode([line(device_id=it, counterparty_id=it) for it in devices]).events
    assert list(events.links[0]) == list(events.counterparty) == ["d1", "d1", "", "", "", ""]


def test_carried_values_are_kept_as_written():
    notes = [" Gift ", "NULL", 42.0, True, {"a": [1]}, "é" * 600, None]
    (carried,) = decode([line(note=note) for note in notes], carry=["note"]).events.carry
    assert list(carried) == [" Gift ", "NULL", "42.0", "true", '{"a": [1]}', "é" * 512 + "...", ""]


def test_an_event_has_its_kafka_records_time_if_there_is_one():
    decoder = Decoder(Settings())
    events = decoder.decode(records_of([line(), line()], timestamps=[1500, -1])).events
    np.testing.assert_array_equal(events.record_time, [1.5, np.nan])
    assert np.isnan(decoder.decode_objects([EVENT]).events.record_time).all()
