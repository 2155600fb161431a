import io
import json
import random
import sys
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.confluent.types import decimal_pb2
from google.protobuf import descriptor_pb2, struct_pb2, timestamp_pb2, wrappers_pb2  # noqa: F401
from google.type import money_pb2  # noqa: F401

from stream_gmm.consumers.schemas import topic_deserializer
from stream_gmm.decoding import Decoder
from stream_gmm.decoding.schemas import SchemaUnavailable
from stream_gmm.errors import SettingsError
from stream_gmm.settings import Settings
from support.logs import EVENT, SECONDS, contents, records_of
from support.serializers import (
    AVRO,
    DECIMAL,
    FORMATS,
    Transaction,
    as_avro,
    as_protobuf,
    avro_record,
    proto_class,
    proto_field,
    proto_file,
    serializer,
)
from support.workers import transactions

LINES = [line for _, line in transactions(300)]
EVENTS = list(map(json.loads, LINES))
MOMENT = datetime.fromtimestamp(SECONDS, UTC)
FIXED = {
    "type": "fixed",
    "name": "Five",
    "size": 5,
    "logicalType": "decimal",
    "precision": 9,
    "scale": 2,
}


def decoder(schemas, **events):
    settings = Settings(schemas=schemas, events=events)
    return Decoder(settings, deserializer=topic_deserializer(settings.schemas))


def decode(registry, values, **events):
    return decoder({"registry_url": registry.url}, **events).decode(records_of(values))


def framed(registry, format, events, schema=None):
    return [value for value, _ in map(serializer(registry, format, schema), events)]


def everything(events):
    texts = zip(events.item, events.counterparty, *events.links, strict=True)
    return list(zip(contents(events), texts, strict=True))


def as_json_gives():
    return everything(Decoder(Settings()).decode(records_of(LINES)).events)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_events_that_json_does(registry, format):
    decoded = decode(registry, framed(registry, format, EVENTS))
    assert (everything(decoded.events), decoded.rejects) == (as_json_gives(), [])


def test_a_batch_may_mix_formats_and_versions(registry):
    later = AVRO | {"fields": [*AVRO["fields"][::-1], {"name": "tax", "type": FIXED}]}
    taxed = [as_avro(event) | {"tax": Decimal(1)} for event in EVENTS]
    forms = [framed(registry, format, EVENTS) for format in FORMATS]
    forms += [LINES, framed(registry, "avro", taxed, later)]
    values = [random.Random(at).choice(forms)[at] for at in range(len(EVENTS))]
    assert everything(decode(registry, values).events) == as_json_gives()


@pytest.mark.parametrize("format", ["avro", "protobuf"])
def test_what_a_corrupt_record_becomes_does_not_depend_on_its_neighbours(registry, format):
    values, generator = framed(registry, format, EVENTS), random.Random(0)
    for at in range(0, len(values), 2):
        value, place = bytearray(values[at]), generator.randrange(5, len(values[at]))
        value[place : place + generator.choice([0, 1, 99])] = generator.randbytes(at % 3)
        values[at] = bytes(value)
    values[2:8:2] = None, values[1][:5], values[1] + b"\0" * (4 << 20)
    reader = decoder({"registry_url": registry.url})
    together = reader.decode(records_of(values))
    alone = [reader.decode(records_of([it], first_offset=at)) for at, it in enumerate(values)]
    assert contents(together.events) == [it for each in alone for it in contents(each.events)]
    assert together.rejects == [reject for each in alone for reject in each.rejects]
    assert 50 < len(together.rejects) <= 150
    assert all(reject.offset % 2 == 0 for reject in together.rejects)


@pytest.mark.parametrize("more", [{}, {"tax": FIXED}])
def test_an_avro_record_with_bytes_left_over_is_rejected(registry, more):
    schema = avro_record("E", player_id="string", timestamp="long", amount="long", **more)
    event = {"player_id": "p", "timestamp": 5, "amount": 1, "tax": Decimal(1)}
    (value,) = framed(registry, "avro", [event], schema)
    decoded = decode(registry, [value + b"\2", value, value[:-1]])
    assert (len(decoded.events), [it.reason for it in decoded.rejects]) == (1, ["malformed"] * 2)


@pytest.mark.parametrize(
    ("kind", "amount"),
    [
        ("double", 4.99),
        ("float", 4.99),
        (["null", "string", "double"], "4.99"),
        (["long", DECIMAL], Decimal("4.99")),
        (FIXED, Decimal("4.99")),
        (avro_record("Variable", scale="int", value="bytes"), {"scale": 2, "value": b"\1\xf3"}),
    ],
)
@pytest.mark.parametrize(
    ("logical", "time"),
    [
        ("timestamp-micros", MOMENT),
        ("local-timestamp-millis", 1772391851250),
        ("timestamp-nanos", 1772391851250000000),
    ],
)
def test_avros_numbers_and_times(registry, kind, amount, logical, time):
    stamp = ["null", {"type": "long", "logicalType": logical}]
    schema = avro_record("E", player_id="long", timestamp=stamp, amount=kind)
    event = {"player_id": 2**62 + 1, "timestamp": time, "amount": amount}
    events = decode(registry, framed(registry, "avro", [event], schema)).events
    assert (events.player[0], events.time[0], events.amount[0]) == (str(2**62 + 1), SECONDS, 4.99)


@pytest.mark.parametrize("more", [{}, {"parent": ["null", "Order"]}])
def test_paths_reach_into_avros_records_lists_maps_and_references(registry, more):
    user = avro_record("shop.User", id={"type": "string", "logicalType": "uuid"})
    registry.register("users/value", {"schema": json.dumps(user)})
    order = avro_record(
        "Order",
        buyer=["null", "shop.User"],
        day={"type": "int", "logicalType": "date"},
        kind={"type": "enum", "name": "Kind", "symbols": ["REFUND", "PURCHASE"]},
        params={"type": "array", "items": avro_record("Param", key="string", value=DECIMAL)},
        tags={"type": "map", "values": ["null", "string", "long"]},
        **more,
    )
    schema = Schema(json.dumps(order), "AVRO", [SchemaReference("shop.User", "users/value", 1)])
    player, params = (
        uuid.uuid4(),
        [{"key": "tax", "value": Decimal(1)}, {"key": "net", "value": Decimal(-7)}],
    )
    event = {"buyer": {"id": player}, "day": date(1970, 1, 2), "kind": "PURCHASE", "parent": None}
    event |= {"params": params, "tags": {"sku": 12}}
    values = framed(registry, "avro", [event | {"buyer": None}, event], schema)
    paths = {"player": "buyer.id", "time": "day", "amount": "params[key=net].value"}
    decoded = decode(registry, values, type="kind", item="tags.sku", **paths)
    found = decoded.events
    assert (found.player[0], found.time[0], found.amount[0]) == (str(player), 86400, -7)
    assert (found.type[0], found.item[0]) == ("purchase", "12")
    assert [reject.detail for reject in decoded.rejects] == ["buyer.id is missing"]


def test_an_avro_schema_may_be_a_union_of_events(registry):
    login = avro_record("Login", player_id="string")
    buy = avro_record("Buy", player_id="string", timestamp="string", amount="double")
    values = framed(registry, "avro", [("Login", {"player_id": "x"}), ("Buy", EVENT)], [login, buy])
    decoded = decode(registry, values, exclude={"amount": ""})
    assert (list(decoded.events.player), decoded.skipped) == (["p1"], 1)


def test_a_proto3_amount_of_zero_is_zero_and_an_absent_time_is_missing(registry):
    values = framed(registry, "protobuf", [EVENT | {"amount": 0}, {"player_id": "p", "amount": 1}])
    decoded = decode(registry, values)
    assert decoded.events.amount.tolist() == [0]
    assert [reject.detail for reject in decoded.rejects] == ["timestamp is missing"]


def test_paths_reach_into_protobufs_messages_and_well_known_types(registry):
    user = (
        f'name: "User" {proto_field(1, "id", "uint64")} {proto_field(2, "friend", ".people.User")}'
    )
    proto_file("people", f"message_type {{ {user} }}")
    fields = [("buyer", ".people.User"), ("kind", ".shop.Kind"), ("money", ".google.type.Money")]
    fields += [("exact", ".confluent.type.Decimal"), ("boxed", ".google.protobuf.DoubleValue")]
    fields += [("extra", ".google.protobuf.Struct")]
    proto_file(
        "shop",
        f"""enum_type {{ name: "Kind" value {{ name: "REFUND" number: 0 }} }}
        message_type {{ name: "Events" nested_type {{ name: "Other" }} nested_type {{ name: "Order"
        {" ".join(proto_field(number, *field) for number, field in enumerate(fields, 1))} }} }}""",
        "people.proto",
        "google/type/money.proto",
        "google/protobuf/wrappers.proto",
        "google/protobuf/struct.proto",
        decimal_pb2.DESCRIPTOR.name,
    )
    order = proto_class("shop.Events.Order")
    shared = {"buyer": {"id": 2**64 - 1, "friend": {"id": 7}}, "extra": {"to": "7"}}
    amounts = [{"money": {"currency_code": "EUR", "units": 4, "nanos": 990_000_000}}]
    amounts += [{"exact": {"value": b"\xfe\x0d", "scale": 2}}, {"boxed": {"value": 0}}, {}]
    values = framed(registry, "protobuf", [order(**shared, **it) for it in amounts], order)
    paths = {
        "player": "buyer.id",
        "amount": "money | exact | boxed",
        "counterparty": "extra.fields.to.string_value",
    }
    decoded = decode(
        registry, [*values, values[0][:5] + b"\2\x7e"], time=False, type="kind", **paths
    )
    found = decoded.events
    assert list(zip(found.amount, found.currency, strict=True)) == [
        (4.99, "EUR"),
        (-4.99, ""),
        (0, ""),
    ]
    assert (found.player[0], found.counterparty[0], found.type[0]) == (
        str(2**64 - 1),
        "7",
        "refund",
    )
    assert [reject.reason for reject in decoded.rejects] == ["missing_field", "malformed"]


def test_bare_avro_is_read_with_a_schema_from_a_file(tmp_path):
    (tmp_path / "t.avsc").write_text(json.dumps(AVRO))
    values = []
    for event in EVENTS:
        fastavro.schemaless_writer(value := io.BytesIO(), AVRO, as_avro(event))
        values.append(value.getvalue())
    decoded = decoder({"avro_file": tmp_path / "t.avsc"}).decode(records_of(values))
    assert everything(decoded.events) == as_json_gives()


def test_bare_protobuf_is_read_with_a_descriptor_set(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    Transaction.DESCRIPTOR.file.CopyToProto(files.file.add())
    (tmp_path / "t.pb").write_bytes(files.SerializeToString())
    schemas = {"protobuf_file": tmp_path / "t.pb", "protobuf_message": "game.Transaction"}
    values = [as_protobuf(event).SerializeToString() for event in EVENTS]
    assert everything(decoder(schemas).decode(records_of(values)).events) == as_json_gives()
    with pytest.raises(SettingsError, match="no message 'Transaction'"):
        decoder(schemas | {"protobuf_message": "Transaction"})
    (tmp_path / "t.pb").write_text('syntax = "proto3";')
    with pytest.raises(SettingsError, match="protoc"):
        decoder(schemas)


def test_without_a_registry_a_framed_record_names_the_setting(registry):
    (reject,) = decoder({}).decode(records_of(framed(registry, "avro", EVENTS[:1]))).rejects
    assert "schema 100001, set schemas.registry_url" in reject.detail


def test_a_missing_extra_is_named(registry, monkeypatch):
    values = framed(registry, "avro", [{"unseen": 1}], avro_record("E", unseen="int"))
    monkeypatch.setitem(sys.modules, "stream_gmm.decoding.avro_records", None)
    with pytest.raises(SchemaUnavailable, match=r"stream-gmm\[avro\]"):
        decode(registry, values)
