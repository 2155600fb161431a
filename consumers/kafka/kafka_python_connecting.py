"""Makes kafka-python's clients from the settings, and translates their errors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import kafka
from kafka import errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from stream_gmm.settings.kafka import KafkaSettings

from . import client
from .client import BrokerError
from .kafka_python_fixes import NetClient
from .tls import tls_context
from .tokens import TokenProvider


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, settings: KafkaSettings) -> None:
        self._provider, self._extensions = TokenProvider(settings), settings.oauth_extensions

    def token(self) -> str:
        return self._provider.token().value

    def extensions(self) -> dict[str, str]:
        return self._extensions


def connect(kind: Any, settings: KafkaSettings, **options: object) -> Any:
    has_tokens = settings.sasl_mechanism == "OAUTHBEARER"
    common = {
        "bootstrap_servers": settings.bootstrap_servers,
        "client_id": client.CLIENT_ID,
        "kafka_client": NetClient,
        "bootstrap_timeout_ms": client.REQUEST_SECONDS * 1000,
        "metadata_max_age_ms": client.METADATA_SECONDS * 1000,
        "reconnect_backoff_max_ms": 2000,
        "security_protocol": settings.security_protocol,
        "ssl_context": tls_context(settings) if "SSL" in settings.security_protocol else None,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.sasl_password.get_secret_value(),
        "sasl_oauth_token_provider": _Tokens(settings) if has_tokens else None,
    }
    with translated():
        try:
            return kind(**common | options | _further_options(kind, settings))
        except errors.KafkaTimeoutError:
            # A broker hangs up on a login that it refuses, and the library misses its reason.
            login = ", or the login was refused" if "SASL" in settings.security_protocol else ""
            raise BrokerError(
                f"no broker answered at {settings.bootstrap_servers}{login}"
            ) from None
        except (errors.KafkaConfigurationError, TypeError, ValueError, AssertionError) as error:
            if not settings.options:
                raise
            raise client.UnusableOptions(error, settings) from None


def _further_options(kind: Any, settings: KafkaSettings) -> dict[str, object]:
    """Each goes to the kinds of client that have it, as a number or truth value if it is one."""
    kinds = kafka.KafkaAdminClient, kafka.KafkaConsumer, kafka.KafkaProducer
    options: dict[str, object] = {}
    for name, secret in settings.options.items():
        if not any(name in each.DEFAULT_CONFIG for each in kinds):
            raise client.UnusableOptions(f"kafka-python has no option {name}", settings)
        if name in kind.DEFAULT_CONFIG:
            text, default = secret.get_secret_value(), kind.DEFAULT_CONFIG[name]
            try:
                options[name] = text if isinstance(default, str) else json.loads(text)
            except ValueError:
                if default is not None:
                    raise client.UnusableOptions(f"{name} cannot be text", settings) from None
                options[name] = text
    return options


def translate(error: Exception) -> BrokerError:
    if isinstance(error, errors.OffsetOutOfRangeError | errors.LogTruncationError):
        return client.OutOfRange(error)
    if isinstance(error, errors.MessageSizeTooLargeError):
        return client.TooLarge(error)
    return BrokerError(error)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.FencedInstanceIdError:
        raise client.Fenced from None
    except errors.KafkaError as error:
        raise translate(error) from error
