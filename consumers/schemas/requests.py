"""Requests to a schema registry, with its credentials and TLS."""

import base64
import ssl
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import msgspec

from stream_gmm.decoding.schemas import SchemaUnavailable
from stream_gmm.errors import SettingsError
from stream_gmm.settings.schemas import SchemaSettings

Answer = TypeVar("Answer")

_MOST_BYTES = 64 << 20


class Refused(SchemaUnavailable):
    """The registry is up, and will not answer this request."""

    def __init__(self, url: str, status: int) -> None:
        advice = ": check the credentials under [schemas]" if status in (401, 403) else ""
        super().__init__(f"{url} answered {status}{advice}")
        self.status = status


class Requests:
    def __init__(self, settings: SchemaSettings) -> None:
        self._urls, self._timeout = settings.registry_urls, settings.timeout_seconds
        self._context, self._authorization = _tls(settings), _authorization(settings)

    def get(self, path: str, kind: type[Answer]) -> Answer:
        """Ask each address in turn, starting with the one that last answered."""
        for _ in self._urls:
            url = self._urls[0] + path
            try:
                return msgspec.json.decode(self._read(url), type=kind)
            except (OSError, HTTPException, msgspec.DecodeError) as error:
                status = error.code if isinstance(error, HTTPError) else 0
                if 400 <= status < 500 and status not in (408, 429):
                    raise Refused(url, status) from None
                cause = f"cannot get {url}: {error}"
            self._urls.append(self._urls.pop(0))
        raise SchemaUnavailable(cause)

    def _read(self, url: str) -> bytes:
        request = Request(url, headers={"Accept": "application/vnd.schemaregistry.v1+json"})
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        with urlopen(request, timeout=self._timeout, context=self._context) as response:
            return bytes(response.read(_MOST_BYTES))


def _authorization(settings: SchemaSettings) -> str:
    if settings.registry_username:
        pair = f"{settings.registry_username}:{settings.registry_password.get_secret_value()}"
        return "Basic " + base64.b64encode(pair.encode()).decode()
    token = settings.registry_token.get_secret_value().strip()
    if not (token.isascii() and token.isprintable()):
        raise SettingsError("schemas.registry_token has characters that no token has")
    return token and f"Bearer {token}"


def _tls(settings: SchemaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
        if settings.ssl_certificate_file:
            password = settings.ssl_key_password.get_secret_value()
            context.load_cert_chain(settings.ssl_certificate_file, settings.ssl_key_file, password)
    except ssl.SSLError as error:
        raise SettingsError(f"cannot use the ssl files under [schemas]: {error}") from None
    return context
