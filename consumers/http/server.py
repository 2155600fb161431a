"""Runs Waitress in the background, with limits on what slow or numerous clients can use."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import BaseWSGIServer, create_server

from stream_gmm.errors import StreamGMMError

THREADS = 4
CONNECTIONS = 200
IDLE_SECONDS = 10
REQUEST_BYTES = 32_768

# Waitress warns whenever a request has to wait for a thread, which is normal here.
logging.getLogger("waitress.queue").setLevel(logging.ERROR)


@contextmanager
def serving(application: WSGIApplication, host: str, port: int, section: str) -> Iterator[str]:
    """Serve in the background, and give the URL. `section` is where the address was set.

    One thread does all reading and writing without blocking, so a stuck client holds a socket
    until it times out, and never one of the threads that answer.
    """
    channels: dict[int, Any] = {}
    server = create_server(
        # After a body of unknown length the connection closes. A client therefore cannot queue up
        # requests whose answers it never reads, which would block a thread on a full buffer.
        lambda request, respond: iter(application(request, respond)),
        map=channels,
        sockets=[_listen(host, port, section)],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=1,
        max_request_header_size=REQUEST_BYTES,
        max_request_body_size=REQUEST_BYTES,
        ident="stream-gmm",
    )
    assert isinstance(server, BaseWSGIServer)
    stopping = Event()

    def serve() -> None:
        while not stopping.is_set():
            wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)

    thread = Thread(target=serve, name="http", daemon=True)
    thread.start()
    try:
        yield f"http://{_address(*server.getsockname())}"
    finally:
        stopping.set()
        server.pull_trigger()
        thread.join()
        server.task_dispatcher.shutdown()
        wasyncore.close_all(channels)


def _listen(host: str, port: int, section: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StreamGMMError(
            f"Cannot serve HTTP on {_address(host, port)}: {error.strerror}. "
            f"Change {section}.port (0 takes any free one) or {section}.host."
        ) from error


def _address(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
