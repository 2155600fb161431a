"""Where the schemas of Kafka records come from: a registry, a file, or a recording."""

import math

from stream_gmm.decoding.deserializer import Deserializer
from stream_gmm.decoding.framing import Framed, deserializer_for
from stream_gmm.decoding.schemas import Registry, Schema, needing
from stream_gmm.settings.schemas import SchemaSettings


def registry_for(settings: SchemaSettings, patience: float = math.inf) -> Registry | None:
    if not settings.registry_url:
        return None
    from .registry import HttpRegistry

    return HttpRegistry(settings, patience)


def topic_deserializer(settings: SchemaSettings, registry: Registry | None = None) -> Deserializer:
    """For the records of the input topic. A registry given here replaces that of the settings."""
    if settings.avro_file:
        return deserializer_for(
            Schema("AVRO", settings.avro_file.read_text("utf-8-sig", "replace"))
        )
    if settings.protobuf_file:
        with needing("protobuf"):
            from stream_gmm.decoding.protobuf_records import ProtobufDeserializer
        descriptors = settings.protobuf_file.read_bytes()
        return ProtobufDeserializer.from_descriptor_set(descriptors, settings.protobuf_message)
    return Framed(registry or registry_for(settings))
