"""What can be checked of logins and options before any broker answers."""

import base64
import os
import ssl
import subprocess
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from stream_gmm.consumers.kafka import client_for
from stream_gmm.consumers.kafka.client import BrokerError
from stream_gmm.consumers.kafka.tls import tls_context
from stream_gmm.consumers.kafka.tokens import TokenProvider
from stream_gmm.errors import SettingsError
from stream_gmm.settings.kafka import KafkaSettings
from support.command import free_port
from support.programs import program
from support.workers import both_clients


def connect(**keys):
    settings = KafkaSettings(**{"bootstrap_servers": f"127.0.0.1:{free_port()}"} | keys)
    return client_for(settings).Admin(settings)


@both_clients
def test_a_key_that_cannot_be_loaded_is_a_settings_error(client, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "certificate")
    (tmp_path / "key").write_text("not a key")
    files = {"ssl_certificate_file": tmp_path / "certificate", "ssl_key_file": tmp_path / "key"}
    with pytest.raises(SettingsError, match=r"kafka\.ssl"):
        connect(client=client, security_protocol="SSL", **files)


@both_clients
@pytest.mark.parametrize("name", ["no.such.option", "reconnect.backoff.ms"])
def test_a_wrong_option_is_named_and_its_value_is_not(client, name):
    with pytest.raises(SettingsError, match=name) as refusal:
        connect(client=client, options={name: "hunter2"})
    assert "hunter2" not in str(refusal.value)


@both_clients
def test_options_reach_the_clients_that_have_them(broker, group, client):
    broker.create()
    worker = group.start(
        kafka__client=client, kafka__options='{ client.id = "ours", linger.ms = 7 }'
    )
    [member] = worker.until(
        lambda: broker.ask(lambda admin: admin.describe_groups([broker.group]))[broker.group][
            "members"
        ]
    )
    assert member["client_id"] == "ours"


def test_an_authority_from_plain_openssl_is_trusted_as_strictly_as_before_3_13(
    tmp_path, monkeypatch
):
    def openssl(arguments):
        subprocess.run(
            [program("openssl"), *arguments.split()], cwd=tmp_path, check=True, capture_output=True
        )

    def strict(default=ssl.create_default_context, **options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"{new} -subj /CN=authority -keyout ca.key -out ca.pem")
    signed = "-CA ca.pem -CAkey ca.key -keyout key.pem -out broker.pem"
    openssl(f"{new} -subj /CN=broker -addext subjectAltName=DNS:broker {signed}")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(tmp_path / "broker.pem", tmp_path / "key.pem")
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(strict(cafile=tmp_path / "ca.pem"), server, "broker")

    monkeypatch.setattr(ssl, "create_default_context", strict)
    ours = tls_context(KafkaSettings(security_protocol="SSL", ssl_ca_file=tmp_path / "ca.pem"))
    shake_hands(ours, server, "broker")
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(ours, server, "another")


def shake_hands(client_context, server_context, host):
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(down, up, server_hostname=host)
    for side in (client, server_context.wrap_bio(up, down, server_side=True)):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


@pytest.fixture
def msk(monkeypatch):
    """Settings for MSK, on a machine that has no credentials and looks for none elsewhere."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    return KafkaSettings(
        security_protocol="SASL_SSL", sasl_mechanism="OAUTHBEARER", aws_region="eu-west-1"
    )


def test_a_token_for_msk_is_a_request_signed_for_the_region(msk, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    token = TokenProvider(msk).token()
    request = parse_qs(urlsplit(base64.urlsafe_b64decode(token.value + "==").decode()).query)
    assert request["Action"] == ["kafka-cluster:Connect"]
    assert "/eu-west-1/kafka-cluster/" in request["X-Amz-Credential"][0]
    assert 0 < token.expires - time.time() <= 900


def test_missing_aws_credentials_are_named(msk):
    with pytest.raises(BrokerError, match="credentials"):
        TokenProvider(msk)
