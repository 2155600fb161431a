from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from stream_gmm.decoding import Decoder
from stream_gmm.errors import SettingsError
from stream_gmm.settings import Settings
from support.logs import EVENT, SECONDS, contents, line, records_of


def decode(values, label=None, keys=None, timestamps=None, **events):
    return Decoder(Settings(events=events), label).decode(records_of(values, keys, timestamps))


BAD = {
    "tombstone": (None, "empty"),
    "empty message": (b"", "empty"),
    "torn": (line()[:40], "malformed"),
    "two objects": (line() + line(), "malformed"),
    "two lines": (line() + b"\n" + line(), "malformed"),
    "line break in a string": (line().replace(b"p1", b"p\n1"), "malformed"),
    "list": (b"[%b]" % line(), "malformed"),
    "binary": (b"\x00\x00\x00\x00\x07\xff", "malformed"),
    "too deep": (b'{"a":' + b"[" * 100_000, "too_large"),
    "too long": (line(note="x" * (4 << 20)), "too_large"),
    "no player": (line(player_id=None), "missing_field"),
    "blank player": (line(player_id=" "), "missing_field"),
    "invalid UTF-8": (line().replace(b"p1", b"p\xff"), "bad_player"),
    "lone surrogate": (line(player_id="\ud800"), "bad_player"),
    "boolean player": (line(player_id=True), "bad_player"),
    "object for a player": (line(player_id={"id": 1}), "bad_player"),
    "long player": (line(player_id="p" * 1025), "bad_player"),
    "no such day": (line(timestamp="2026-02-30"), "bad_time"),
    "day or month": (line(timestamp="01/02/2026"), "ambiguous"),
    "NaN": (line(amount=float("nan")), "bad_amount"),
    "infinity": (line(amount=float("-inf")), "bad_amount"),
    "1e308": (line(amount=1e308), "bad_amount"),
    "boolean amount": (line(amount=True), "bad_amount"),
    "list of amounts": (line(amount=[4.99]), "bad_amount"),
    "decimals or thousands": (line(amount="1,200"), "ambiguous"),
    "object for a currency": (line(currency={"code": "JPY"}), "bad_currency"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_record_costs_only_itself(name):
    value, reason = BAD[name]
    records = records_of([line(), value, line(amount=7)], [None, b"k", None], None, 3, 10)
    decoded = Decoder(Settings()).decode(records)
    assert decoded.events.offset.tolist() == [10, 12]
    assert decoded.events.amount.tolist() == [4.99, 7]
    (reject,) = decoded.rejects
    assert (reject.reason, reject.partition, reject.offset) == (reason, 3, 11)
    assert (reject.raw, reject.key) == (value, b"k")


def test_a_reject_names_the_field_and_shows_its_value_safely():
    (reject,) = decode([line(timestamp="\x1b[2J" + "x" * 500)]).rejects
    assert reject.detail.startswith("timestamp is '\\x1b[2Jxxx")
    assert len(reject.detail) < 120
    (reject,) = decode([line(amount="4,99 E").replace(b"E", b"\x80")]).rejects
    assert reject.detail == "amount is '4,99 \ufffd', which is not UTF-8"


def test_an_unusable_optional_field_is_absent():
    spoiled = line(event_id=[1], type={}, country="x" * 2000, level=float("nan"), other="\ud800")
    events = decode([spoiled], numeric=["level"]).events
    assert (events.event_id[0], events.type[0], events.categorical[0][0]) == ("", "", "")
    assert np.isnan(events.numeric[0, 0])


def test_a_message_may_spread_over_lines_and_start_with_a_byte_order_mark():
    assert len(decode([b"\xef\xbb\xbf" + line().replace(b", ", b",\r\n  ") + b"\n"]).events) == 1


def test_a_schema_registrys_header_is_passed_over():
    assert len(decode([b"\0\0\0\0{" + line(), line()]).events) == 2


def test_ids_are_text_whether_quoted_or_not():
    players = [42, "42", " 42 ", 42.0, "007", 7, 2**70, "Zoë", "a/b"]
    found = decode([line(player_id=player) for player in players]).events.player
    assert list(found) == ["42", "42", "42", "42", "007", "7", str(2**70), "Zoë", "a/b"]


def test_categories_and_currencies_have_one_spelling():
    events = decode([line(type=" Purchase", currency="usd ", country="NA", platform="iOS")]).events
    assert contents(events)[0][3:7] == ("purchase", "USD", "na", "ios")


def test_paths_reach_into_objects_and_lists():
    params = [{"v": {"n": 1}, "k": "level"}, 7, {"v": {"n": 5}, "k": "price"}]
    nested = line(user={"id": "u", "x": {"id": "other"}}, params=params, id="other")
    flat = line(params=[{"k": "price", "v.n": 6}], **{"user.id": "w"})
    decoded = decode([nested, line(), flat], player="user.id", amount="params[k=price].v.n")
    assert list(decoded.events.player) == ["u", "w"]
    assert decoded.events.amount.tolist() == [5, 6]


def test_player_and_time_may_come_from_the_kafka_record():
    decoded = decode(
        [b'{"amount": 1}'] * 3,
        keys=[b"ana", None, b"ken"],
        timestamps=[int(SECONDS * 1000), 5, -1],
        player="kafka:key",
        time="kafka:timestamp",
    )
    assert (list(decoded.events.player), decoded.events.time.tolist()) == (["ana"], [SECONDS])
    details = [reject.detail for reject in decoded.rejects]
    assert details == ["kafka:key is missing", "kafka:timestamp is missing"]


@pytest.mark.parametrize(
    ("unit", "amounts"),
    [("cents", [4.99] * 3), ("minor", [4.99, 499, 0.499]), ("micros", [0.000499] * 3)],
)
def test_amounts_in_small_units(unit, amounts):
    values = [line(amount=499, currency=name) for name in ("USD", "jpy", "KWD")]
    assert decode(values, amount_unit=unit).events.amount.tolist() == amounts


def test_other_events_are_skipped_and_not_rejected():
    values = [line(kind="Buy", v=2), b'{"kind": "login"}', line(), line(kind="buy", v=1), b"{"]
    decoded = decode(values, only={"kind": ["BUY"], "v": 2})
    assert (len(decoded.events), decoded.skipped, len(decoded.rejects)) == (1, 3, 1)


def test_a_table_of_numbers_needs_one_of_them():
    values = [b'{"x": 1}', b'{"x": "?", "y": 2}', b'{"z": 3}']
    decoded = decode(values, player=False, time=False, amount=False, numeric=["x", "y"])
    np.testing.assert_array_equal(decoded.events.numeric, [[1, np.nan], [np.nan, 2]])
    assert len(decoded.rejects) == 1


def test_labels_follow_the_events_that_are_kept():
    values = [line(fraud=1), line(fraud=1, amount=None), line(), line(fraud="glitch")]
    assert decode(values, label="fraud").labels.tolist() == [True, False, True]


def test_a_label_may_not_be_modelled():
    with pytest.raises(SettingsError, match="model would see it"):
        decode([], label="Country")


@pytest.mark.parametrize(
    "events",
    [
        {"amount": "a[k=v"},
        {"player": " "},
        {"amount": "price | "},
        {"amount_per_unit": True},
        {"amount": "a | b", "amount_unit": ["cents"]},
        {"time": []},
        {"links": ["card", "card"]},
        {"links": [f"f{i}" for i in range(17)]},
        {"numeric": ["country"]},
        {"only": {"a": {"b": 1}}},
        {"numeric": [f"f{i}" for i in range(200)]},
    ],
)
def test_wrong_mappings_are_refused(events):
    with pytest.raises(ValidationError):
        Settings(events=events)


def test_python_objects_decode_as_their_json_does():
    decoder, moment = Decoder(Settings()), datetime.fromtimestamp(SECONDS, UTC)
    first = decoder.decode_objects([EVENT]).events
    second = decoder.decode_objects([EVENT | {"timestamp": moment, "amount": Decimal("4.99")}])
    third = decoder.decode_objects([EVENT | {"amount": np.float32(4.99)}])
    for row, decoded in enumerate([second, third], 1):
        assert contents(decoded.events) == [(row, *contents(first)[0][1:])]


def test_no_records_give_no_events():
    assert decode([], label="fraud", amount="a[k=v].n", amount_unit="minor").read == 0


cells = st.sampled_from(
    [None, True, 7, 4.99, "", " 7", "4,99", "é", "2026-03-01", "1/2/26", [], {}]
)
messages = (
    st.fixed_dictionaries({}, optional=dict.fromkeys([*EVENT, "currency", "type"], cells)).map(
        lambda changes: line(**changes)
    )
    | st.binary(max_size=20)
    | st.none()
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(messages, max_size=8))
def test_what_a_record_becomes_does_not_depend_on_its_neighbours(values):
    decoder = Decoder(Settings())
    together = decoder.decode(records_of(values))
    alone = [decoder.decode(records_of([it], first_offset=i)) for i, it in enumerate(values)]
    assert contents(together.events) == [it for each in alone for it in contents(each.events)]
    assert together.rejects == [reject for each in alone for reject in each.rejects]
    assert together.read == len(values)
