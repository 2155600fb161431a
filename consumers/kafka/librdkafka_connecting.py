"""Makes confluent-kafka's clients from the settings, and translates their errors."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from stream_gmm.settings.kafka import KafkaSettings

from . import client
from .client import BrokerError
from .tokens import TokenProvider


def connect(kind: Any, settings: KafkaSettings, options: Mapping[str, object]) -> Any:
    options = {
        "bootstrap.servers": settings.bootstrap_servers,
        "client.id": client.CLIENT_ID,
        "logger": logging.getLogger("librdkafka"),
        "allow.auto.create.topics": False,
        "topic.metadata.refresh.interval.ms": client.METADATA_SECONDS * 1000,
        "reconnect.backoff.max.ms": 2000,
        "security.protocol": settings.security_protocol,
        "sasl.mechanism": settings.sasl_mechanism if "SASL" in settings.security_protocol else None,
        **_login(settings),
        "ssl.ca.location": settings.ssl_ca_file,
        "ssl.certificate.location": settings.ssl_certificate_file,
        "ssl.key.location": settings.ssl_key_file,
        "ssl.key.password": settings.ssl_key_password.get_secret_value(),
        **options,
        **{n.replace("_", "."): value.get_secret_value() for n, value in settings.options.items()},
    }
    try:
        return kind({name: value for name, value in options.items() if value not in (None, "")})
    except KafkaException as error:
        cause = error.args[0].str()
        if error.args[0].code() == KafkaError.SASL_AUTHENTICATION_FAILED:
            raise BrokerError(cause) from None
        if settings.options:
            raise client.UnusableOptions(cause, settings) from None
        raise client.UnusableSecurity(cause) from None


def _login(settings: KafkaSettings) -> dict[str, object]:
    if settings.sasl_mechanism == "OAUTHBEARER":
        provider = TokenProvider(settings)
        return {"oauth_cb": lambda _: (*provider.token(), "", settings.oauth_extensions)}
    password = settings.sasl_password.get_secret_value()
    return {"sasl.username": settings.sasl_username, "sasl.password": password}


def translate(error: KafkaError) -> BrokerError:
    kinds: dict[int, type[BrokerError]] = {
        KafkaError._AUTO_OFFSET_RESET: client.OutOfRange,
        KafkaError.MSG_SIZE_TOO_LARGE: client.TooLarge,
    }
    return kinds.get(error.code(), BrokerError)(error.str())


@contextmanager
def translated(ignore: int | None = None) -> Iterator[None]:
    try:
        yield
    except KafkaException as exception:
        error = exception.args[0]
        # Being fenced is the one error after which the library gives a consumer up for good.
        if error.code() in (KafkaError.FENCED_INSTANCE_ID, KafkaError._FATAL):
            raise client.Fenced from None
        if error.code() != ignore:
            raise translate(error) from exception
