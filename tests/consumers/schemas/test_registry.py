import ssl
import uuid
from contextlib import closing

import pytest
import trustme
from pydantic import ValidationError

from stream_gmm.consumers.schemas import registry as module
from stream_gmm.consumers.schemas import topic_deserializer
from stream_gmm.decoding import Decoder
from stream_gmm.decoding.schemas import SchemaUnavailable
from stream_gmm.settings import Settings
from support.command import free_port
from support.logs import EVENT, records_of
from support.registry import Registry
from support.serializers import serializer


def reader(url, **schemas):
    settings = Settings(schemas={"registry_url": url} | schemas)
    decoder = Decoder(settings, deserializer=topic_deserializer(settings.schemas))
    return lambda values: decoder.decode(records_of(values))


def client(url, **schemas):
    return module.HttpRegistry(Settings(schemas={"registry_url": url} | schemas).schemas)


def good(registry, format="avro"):
    return serializer(registry, format)(EVENT)[0]


def with_id(number):
    return b"\0" + number.to_bytes(4) + b"\2"


def test_a_schema_is_fetched_once_and_outlasts_the_registry(registry):
    read, value = reader(registry.url), good(registry)
    registry.requests.clear()
    assert len(read([value] * 3).events) == 3
    registry.failure = 503
    assert len(read([value]).events) == 1
    assert registry.requests == ["/schemas/ids/100001"]


def test_only_the_schemas_last_used_are_kept(registry, monkeypatch):
    monkeypatch.setattr(module, "MAX_SCHEMAS", 2)
    first, second, third = (registry.register("s", {"schema": str(n)})["id"] for n in range(3))
    schemas = client(registry.url)
    for wanted in (first, second, first, third, first, second):
        assert schemas.find([wanted])[wanted]
    assert [int(path[-6:]) for path in registry.requests] == [first, second, third, second]


@pytest.mark.parametrize("status", [401, 403, 404, 429, 500, 503])
def test_a_failing_registry_rejects_nothing(registry, status):
    read, value = reader(registry.url), good(registry)
    registry.failure = status
    with pytest.raises(SchemaUnavailable, match=str(status)):
        read([value])
    registry.failure = None
    assert len(read([value]).events) == 1


def test_a_wrong_address_rejects_nothing_and_a_second_address_is_tried(registry):
    value, nobody = good(registry), f"http://127.0.0.1:{free_port()}"
    for url in (nobody, registry.url + "/wrong"):
        with pytest.raises(SchemaUnavailable, match=url):
            reader(url)([value])
    assert len(reader(f"{nobody},{registry.url}")([value]).events) == 1


def test_an_unknown_id_costs_only_itself_and_is_remembered(registry, monkeypatch):
    monkeypatch.setattr(module, "_UNKNOWN_SECONDS", 3600)
    read, values = reader(registry.url), [with_id(7), good(registry), b"\1" + bytes(17)]
    decoded, asked = read(values), len(registry.requests)
    assert [reject.reason for reject in decoded.rejects] == ["unknown_schema"] * 2
    assert (read(values).rejects, len(registry.requests)) == (decoded.rejects, asked)


def test_an_id_that_was_unknown_may_come_to_have_a_schema(registry, monkeypatch):
    monkeypatch.setattr(module, "_UNKNOWN_SECONDS", 0)
    schemas = client(registry.url)
    assert schemas.find([100_001]) == {100_001: None}
    good(registry)
    assert schemas.find([100_001])[100_001].type == "AVRO"


def test_a_flood_of_unknown_ids_takes_few_requests_and_hides_no_new_schema(registry):
    new = [good(registry, format) for format in ("json", "protobuf", "avro")]
    flood = [*map(with_id, range(3000)), *(b"\1" + uuid.uuid4().bytes for _ in range(3000))]
    registry.requests.clear()
    decoded = reader(registry.url)(flood * 2 + new)
    assert (len(decoded.events), len(decoded.rejects)) == (3, 12_000)
    assert len(registry.requests) < 30


def test_a_flood_hides_no_new_schema_from_a_registry_that_will_not_list(registry, monkeypatch):
    monkeypatch.setattr(module, "_PAUSE_SECONDS", 0)
    registry.lists = False
    flood = [b"\1" + uuid.uuid4().bytes for _ in range(20)]
    decoded = reader(registry.url)([*flood * 2, good(registry)])
    assert (len(decoded.events), len(decoded.rejects)) == (1, 40)


def test_a_service_is_not_held_up_by_a_flood_and_goes_on_where_it_stopped(registry, monkeypatch):
    monkeypatch.setattr(module, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(module, "_UNKNOWN_SECONDS", 0)
    wanted = registry.register("s", {"schema": '"int"'})["id"]
    settings = Settings(schemas={"registry_url": registry.url}).schemas
    schemas, ids = module.HttpRegistry(settings, patience=0), [*range(20), wanted]
    assert module.HttpRegistry(settings, patience=0).find(ids)[wanted]
    registry.lists = False
    for left in (13, 5):
        with pytest.raises(SchemaUnavailable, match=f"about {left} schema ids"):
            schemas.find(ids)
    assert [it for it, schema in schemas.find(ids).items() if schema] == [wanted]


def test_a_bad_record_with_the_next_id_does_not_hide_the_next_schema(registry, monkeypatch):
    monkeypatch.setattr(module, "_UNKNOWN_SECONDS", 3600)
    read = reader(registry.url)
    assert len(read([good(registry), with_id(100_002)]).rejects) == 1
    assert len(read([good(registry, "protobuf")]).events) == 1


@pytest.mark.parametrize(
    ("credentials", "header"),
    [
        ({"registry_username": "key", "registry_password": "s3cret"}, "Basic a2V5OnMzY3JldA=="),
        ({"registry_token": "s3cret\n"}, "Bearer s3cret"),
    ],
)
def test_credentials_are_sent_and_never_shown(registry, credentials, header):
    value = good(registry)
    registry.authorization = "another"
    with pytest.raises(SchemaUnavailable, match="credentials") as error:
        reader(registry.url, **credentials)([value])
    assert "s3cret" not in str(error.value)
    registry.authorization = header
    assert len(reader(registry.url, **credentials)([value]).events) == 1


def test_tls_is_verified_and_may_be_mutual(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("worker").private_key_and_cert_chain_pem.write_to_path(
        own := tmp_path / "own.pem"
    )
    mutual = {"ssl_certificate_file": own, "ssl_key_file": own}
    with closing(Registry(context)) as registry:
        wanted = registry.register("s", {"schema": '"int"'})["id"]
        for lacking in (mutual, {"ssl_ca_file": trusted}):
            with pytest.raises(SchemaUnavailable):
                client(registry.url, **lacking).find([wanted])
        assert client(registry.url, ssl_ca_file=trusted, **mutual).find([wanted])[wanted]


@pytest.mark.parametrize(
    "schemas",
    [
        {"registry_url": "registry:8081"},
        {"registry_url": "https://key:s3cret@registry"},
        {"registry_url": "https://registry", "avro_file": __file__},
        {"protobuf_file": __file__},
        {"registry_username": "key"},
    ],
)
def test_wrong_settings_are_refused(schemas):
    with pytest.raises(ValidationError) as error:
        Settings(schemas=schemas)
    assert "s3cret" not in str(error.value)
