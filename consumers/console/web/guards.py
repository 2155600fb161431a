"""Checks each request's host, origin and password, and sets the security headers."""

from hmac import compare_digest
from urllib.parse import urlsplit

from flask import Response, abort, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from stream_gmm.errors import SettingsError
from stream_gmm.settings.console import ConsoleSettings

_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def check_exposure(settings: ConsoleSettings) -> None:
    if not (settings.is_local or settings.users):
        raise SettingsError(
            "the console holds personal data, so beyond loopback it needs console.users: "
            "set STREAM_GMM_CONSOLE__USERS__NAME to a password, or leave console.host and "
            "console.hostnames as they were"
        )


def admit(settings: ConsoleSettings) -> None:
    """Refuse the request, or note in `g.user` who made it."""
    if request.endpoint == "healthy":
        return  # It reveals nothing, and a probe asks for it by the container's own address.
    _check_host(settings)
    if request.method not in ("GET", "HEAD"):
        _check_origin()
    g.user = _user(settings) if settings.users else None


def protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _check_host(settings: ConsoleSettings) -> None:
    """Stop DNS rebinding, in which another site points its own name at this machine."""
    names = {name.lower() for name in (*_LOCAL_NAMES, settings.host, *settings.hostnames)}
    try:
        name = urlsplit(f"//{request.host}").hostname
    except ValueError:
        name = None
    if name not in names - {"", "0.0.0.0", "::"}:
        abort(400, "The console does not answer to this name. List it in console.hostnames.")


def _check_origin() -> None:
    """Stop cross-site writes, by the headers in which a browser says where a request comes from."""
    if site := request.headers.get("Sec-Fetch-Site"):
        ours = site == "same-origin"
    elif request.origin:
        ours = request.origin.partition("://")[2] == request.host
    else:
        # This is not a browser, since none sends JSON to another site without those headers.
        ours = request.is_json
    if not ours:
        abort(403, "Only the console's own pages, or a program that sends JSON, may write.")


def _user(settings: ConsoleSettings) -> str:
    given = request.authorization
    name, password = (given.username or "", given.password or "") if given else ("", "")
    known = settings.users.get(name)
    if not (known and compare_digest(known.get_secret_value().encode(), password.encode())):
        challenge = WWWAuthenticate("basic", {"realm": "stream-gmm console", "charset": "UTF-8"})
        raise Unauthorized("Sign in as one of console.users.", www_authenticate=challenge)
    return name
