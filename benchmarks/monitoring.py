"""What metrics and the status page cost the loop, with and without HTTP clients."""

import socket
import threading
import time
from contextlib import ExitStack
from itertools import islice
from urllib.parse import urlsplit

from benchmarks.measure import cpu_seconds, table
from stream_gmm import Engine, Settings
from stream_gmm.consumers.http import Monitor
from stream_gmm.consumers.loop import pump
from stream_gmm.events.batch import Decoded
from stream_gmm.simulation import Economy

SETTINGS = Settings(http={"port": 0})


def connect(monitor, request):
    address = urlsplit(monitor.url)
    client = socket.create_connection((address.hostname, address.port))
    client.sendall(request)
    return client


def nobody(monitor, stack):
    pass


def stuck(monitor, stack):
    for request in (b"GET /metr", b"GET /metrics HTTP/1.1\r\n\r\n") * 50:
        stack.enter_context(connect(monitor, request))


def eager(monitor, stack):
    stop = threading.Event()

    def reload():
        while not stop.wait(0.1):
            for path in (b"/", b"/metrics"):
                with connect(monitor, b"GET %b HTTP/1.0\r\n\r\n" % path) as client:
                    client.makefile("rb").read()

    thread = threading.Thread(target=reload)
    thread.start()
    stack.callback(thread.join)
    stack.callback(stop.set)


def publish(outcome):
    """The daemon builds every alert for its topic, with or without the monitor."""
    for verdicts in outcome.verdicts:
        for alert in verdicts.alerts:
            alert.model_dump_json()


def cost(history, batches, clients):
    """Processor seconds an event, over all threads."""
    engine = Engine(SETTINGS)
    with ExitStack() as stack:
        monitors = [stack.enter_context(Monitor(SETTINGS))] if clients else []
        sinks = [publish, *monitors]
        pump(history, engine, sinks)
        for monitor in monitors:
            monitor.show(engine)
            clients(monitor, stack)
            time.sleep(1)  # Lets the first page be drawn, which also imports and compiles.
        seconds = cpu_seconds(lambda: pump(batches, engine, sinks), repeats=1)
    return seconds / sum(len(batch.events) for batch in batches)


def main():
    stream = [decoded for decoded, _ in islice(Economy(players=100_000).batches(), 150)]
    history, large = stream[:50], stream[50:]
    single = [Decoded(large[0].events.take(slice(i, i + 1))) for i in range(5000)]
    cases = {
        "no monitor": None,
        "no client": nobody,
        "100 stuck clients": stuck,
        "the page and the metrics, each 10 times a second": eager,
    }
    costs = {
        name: [min(cost(history, each, clients) for _ in range(3)) for each in (large, single)]
        for name, clients in cases.items()
    }
    base = costs["no monitor"]
    table(
        ["With", "Batches of 8,192", "Batches of 1"],
        [
            [
                name,
                *(
                    f"{ours / bare:.2f} ({ours * 1e6:.2f} µs)"
                    for ours, bare in zip(pair, base, strict=True)
                ),
            ]
            for name, pair in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
