"""Events in Avro, Protobuf and JSON Schema, as Confluent's serializers write them."""

import json
from datetime import datetime
from decimal import Decimal
from functools import cache

from confluent_kafka import schema_registry
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message_factory,
    text_format,
    timestamp_pb2,  # noqa: F401
)

FORMATS = ["avro", "protobuf", "json"]
TEXTS = ["event_id", "player_id", "type", "currency", "item_id", "counterparty_id"]
TEXTS += ["device_id", "card_id", "country", "platform"]
DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 4}


def avro_record(name, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


AVRO = avro_record(
    "Transaction",
    timestamp={"type": "long", "logicalType": "timestamp-millis"},
    amount=DECIMAL,
    **{name: ["null", "string"] for name in TEXTS},
)


def as_avro(event):
    typed = {"timestamp": datetime.fromisoformat(event["timestamp"])}
    return (
        {key: event.get(key) for key in TEXTS} | typed | {"amount": Decimal(str(event["amount"]))}
    )


def proto_field(number, name, kind, more=""):
    kind = f'type_name: "{kind}"' if "." in kind else f"type: TYPE_{kind.upper()}"
    return f'field {{ name: "{name}" number: {number} {kind} {more} }}'


@cache
def proto_file(name, body, *imports):
    """The descriptor of a file in the package `name`, whose imports are already loaded."""
    text = f'name: "{name}.proto" package: "{name}" syntax: "proto3" {body}'
    file = text_format.Parse(text, descriptor_pb2.FileDescriptorProto())
    file.dependency.extend(imports)
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


def proto_class(name):
    return message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(name))


_FIELDS = [("timestamp", ".google.protobuf.Timestamp"), ("amount", "double")]
_FIELDS += [(name, "string") for name in TEXTS]
proto_file(
    "game",
    f"""message_type {{ name: "Login" }} message_type {{ name: "Transaction"
    {" ".join(proto_field(number, *field) for number, field in enumerate(_FIELDS, 1))} }}""",
    "google/protobuf/timestamp.proto",
)
Transaction = proto_class("game.Transaction")


def as_protobuf(event):
    return json_format.ParseDict(event, Transaction(), ignore_unknown_fields=True)


def serializer(registry, format, schema=None, in_header=False):
    """A function from an event to a record's value and headers."""
    client = schema_registry.SchemaRegistryClient({"url": registry.url})
    conf = {"subject.name.strategy": schema_registry.topic_subject_name_strategy}
    if in_header:
        conf["schema.id.serializer"] = schema_registry.header_schema_id_serializer
    if format == "avro":
        text = schema if isinstance(schema, schema_registry.Schema) else json.dumps(schema or AVRO)
        write, convert = AvroSerializer(client, text, conf=conf), as_avro
    elif format == "protobuf":
        write, convert = ProtobufSerializer(schema or Transaction, client, conf), as_protobuf
    else:
        write, convert = JSONSerializer('{"type": "object"}', client, conf=conf), dict

    def serialize(event):
        context = SerializationContext(format, MessageField.VALUE, headers=[])
        return write(event if schema else convert(event), context), context.headers

    return serialize
