"""Tokens for OAUTHBEARER: from an OAuth 2 server, from a file, or signed for Amazon MSK's IAM."""

import base64
import json
import logging
import threading
import time
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

from stream_gmm.events.durations import MINUTE
from stream_gmm.settings.kafka import KafkaSettings

from .client import REQUEST_SECONDS, BrokerError
from .tls import tls_context

log = logging.getLogger(__name__)

_UNSTATED_LIFETIME = 5 * MINUTE
_RETRY_SECONDS = 5


class Token(NamedTuple):
    value: str
    expires: float
    """In seconds since the epoch."""


class TokenProvider:
    """It keeps a token for half its life. Errors name the cause, and never a secret."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._keep(self._new_token())

    def token(self) -> Token:
        """The client libraries call it, and would hide a failure. The last token may yet serve."""
        with self._lock:
            if time.time() >= self._renew_at:
                try:
                    self._keep(self._new_token())
                except BrokerError as error:
                    log.error("cannot renew the token", extra={"cause": str(error)})
                    self._keep(Token(self._token.value, time.time() + _RETRY_SECONDS))
            return self._token

    def _keep(self, token: Token) -> None:
        self._token, self._renew_at = token, (time.time() + token.expires) / 2

    def _new_token(self) -> Token:
        settings = self._settings
        if settings.aws_region:
            return _signed_for_msk(settings.aws_region)
        try:
            if settings.oauth_token_file:
                value = settings.oauth_token_file.read_text(encoding="utf-8-sig").strip()
                return Token(value, time.time() + _RETRY_SECONDS)
            return _granted(settings)
        except OSError as error:
            raise BrokerError(f"cannot get a token: {error}") from None
        except (HTTPException, ValueError, LookupError, TypeError):
            raise BrokerError("cannot get a token: what came is not one") from None


def _granted(settings: KafkaSettings) -> Token:
    """By the client credentials grant of RFC 6749."""
    form = {"grant_type": "client_credentials"}
    if settings.oauth_scope:
        form["scope"] = settings.oauth_scope
    request = Request(settings.oauth_token_url, urlencode(form).encode())
    client = map(quote_plus, (settings.sasl_username, settings.sasl_password.get_secret_value()))
    basic = base64.b64encode(":".join(client).encode()).decode()
    request.add_unredirected_header("Authorization", f"Basic {basic}")
    context = tls_context(settings, system_too=True)
    with urlopen(request, timeout=REQUEST_SECONDS, context=context) as response:
        answer = json.load(response)
    value, lifetime = answer["access_token"], answer.get("expires_in") or _UNSTATED_LIFETIME
    return Token(value, time.time() + float(lifetime))


def _signed_for_msk(region: str) -> Token:
    from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        value, milliseconds = MSKAuthTokenProvider.generate_auth_token(region)
    except AttributeError:  # As the signer fails on finding none.
        raise BrokerError("cannot sign a token for MSK: there are no AWS credentials") from None
    except (BotoCoreError, ClientError) as error:
        raise BrokerError(f"cannot sign a token for MSK: {error}") from None
    return Token(value, milliseconds / 1000)
