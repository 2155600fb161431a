"""Logins and TLS, against a real broker's own checks."""

import base64
import json
import re
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest

from stream_gmm.consumers.kafka import client_for
from stream_gmm.consumers.kafka.client import BrokerError
from stream_gmm.settings.kafka import KafkaSettings
from support.clusters import PASSWORD
from support.command import wait_for
from support.workers import both_clients, transactions


@pytest.fixture
def cluster(apache_kafka):
    return apache_kafka


@pytest.fixture
def login(cluster):
    """The Kafka settings of a user who may do anything."""
    return {
        "bootstrap_servers": cluster.address_of("SASL_SSL"),
        "security_protocol": "SASL_SSL",
        "ssl_ca_file": cluster.directory / "authority.pem",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_username": "worker",
        "sasl_password": PASSWORD,
    }


def start(group, settings):
    return group.start(**{f"kafka__{key}": value for key, value in settings.items()})


def can_describe(broker, **settings):
    settings = KafkaSettings(**settings)
    with closing(client_for(settings).Admin(settings)) as admin:
        return admin.describe(broker.topic) is not None


def shows(secret, worker, group):
    shown = worker.get("/")[1] + worker.get("/metrics")[1]
    worker.stop()
    saved = b"".join(path.read_bytes() for path in group.snapshots.rglob("*") if path.is_file())
    return secret in shown + worker.log or secret.encode() in saved


@both_clients
@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_logs_in_with_a_password(broker, login, client, mechanism):
    broker.create()
    assert can_describe(broker, **login | {"sasl_mechanism": mechanism}, client=client)


@both_clients
def test_logs_in_with_a_certificate(broker, cluster, login, client, tmp_path):
    broker.create()
    own = cluster.authority.issue_cert("worker", common_name="worker")
    own.private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    assert can_describe(
        broker,
        client=client,
        bootstrap_servers=cluster.address_of("SSL"),
        security_protocol="SSL",
        ssl_ca_file=login["ssl_ca_file"],
        ssl_certificate_file=tmp_path / "own.pem",
        ssl_key_file=tmp_path / "own.pem",
    )


@both_clients
@pytest.mark.parametrize("wrong", ["password", "host"])
def test_a_refused_login_is_explained_and_shows_no_password(broker, group, login, client, wrong):
    broker.create()
    if wrong == "host":  # The certificate is for the address, and not for this name of it.
        login["bootstrap_servers"] = login["bootstrap_servers"].replace("127.0.0.1", "localhost")
    worker = start(group, login | {"client": client, "sasl_password": "hunter2-hunter2"})
    cause = (
        "certificate verify failed" if wrong == "host" else "invalid credentials|login was refused"
    )
    worker.until(lambda: re.search(cause, worker.log) and worker.unready_for("cannot start"))
    assert not shows("hunter2", worker, group)


def unsigned_token(seconds):
    claims = {"sub": "worker", "iat": time.time() - 1, "exp": time.time() + seconds}
    parts = (json.dumps(each).encode() for each in ({"alg": "none"}, claims))
    return ".".join(base64.urlsafe_b64encode(each).decode().rstrip("=") for each in parts) + "."


class TokenServer(ThreadingHTTPServer):
    lifetime, is_down = 3600, False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Grant)
        self.url, self.granted = f"http://127.0.0.1:{self.server_port}/token", []


class _Grant(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        basic = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        wanted = {"grant_type": ["client_credentials"], "scope": ["kafka"]}
        if self.server.is_down or (basic, form) != (f"worker:{PASSWORD}", wanted):
            return self.send_error(503 if self.server.is_down else 401)
        self.server.granted.append(token := unsigned_token(self.server.lifetime))
        self.send_response(200)
        self.end_headers()
        answer = {"access_token": token, "expires_in": self.server.lifetime}
        return self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def token_server(login):
    with TokenServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        login |= {"sasl_mechanism": "OAUTHBEARER", "oauth_token_url": server.url}
        login["oauth_scope"] = "kafka"
        yield server
        server.shutdown()


@both_clients
def test_tokens_are_renewed_even_after_their_server_was_down(
    broker, group, login, token_server, client
):
    records, token_server.lifetime = transactions(4000), 6
    broker.create()
    broker.produce(records[:2000])
    worker = start(group, login | {"client": client})
    worker.until(broker.caught_up)
    token_server.is_down = True
    worker.until(lambda: not worker.ready() and worker.logged("cannot renew the token"))
    token_server.lifetime, token_server.is_down = 3600, False
    broker.produce(records[2000:])
    worker.until(lambda: broker.caught_up() and worker.ready())
    assert not shows(PASSWORD, worker, group)
    assert not any(token in worker.log for token in token_server.granted)


@both_clients
def test_a_refused_token_file_is_read_again(broker, login, client, tmp_path):
    broker.create()
    (path := tmp_path / "token").write_text(unsigned_token(4) + "\n")
    login |= {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "", "sasl_password": ""}
    settings = KafkaSettings(**login, oauth_token_file=path, client=client)

    def answers():
        try:
            return bool(admin.describe(broker.topic))
        except BrokerError:
            return False

    with closing(client_for(settings).Admin(settings)) as admin:
        wait_for(lambda: not answers())
        path.write_text(unsigned_token(3600))
        wait_for(answers)
