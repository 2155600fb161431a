"""Stands between a worker and a test's broker, to make some requests fail or linger."""

import socket
import socketserver
import struct
import threading
import time
from collections import Counter
from contextlib import suppress

PRODUCE, COMMIT = 0, 8


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, broker_address):
        super().__init__(("127.0.0.1", 0), _Connection)
        host, port = broker_address.split(":")
        self.broker = host, int(port)
        self.address = "{}:{}".format(*self.server_address)
        self.delays = {}
        """Seconds for which to hold back the answers to each kind of request."""
        self.failing = set()
        """The kinds of request at which it hangs up."""
        self.failed = Counter()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        """Like a broker, it answers one request before it reads the next."""
        proxy, client = self.server, self.request
        theirs, ours = (_wire_address(*each) for each in (proxy.broker, proxy.server_address))
        with (
            suppress(OSError),
            socket.create_connection(proxy.broker) as broker,
            client.makefile("rb") as requests,
            broker.makefile("rb") as responses,
        ):
            while request := _frame(requests):
                [kind] = struct.unpack_from(">h", request, 4)
                if kind in proxy.failing:
                    proxy.failed[kind] += 1
                    return
                broker.sendall(request)
                if not (response := _frame(responses)):
                    return
                time.sleep(proxy.delays.get(kind, 0))
                # Otherwise the client would learn the broker's address and go there.
                client.sendall(response.replace(theirs, ours))


def _wire_address(host, port):
    return host.encode() + struct.pack(">i", port)


def _frame(stream):
    size = stream.read(4)
    return size and size + stream.read(int.from_bytes(size))
