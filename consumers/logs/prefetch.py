"""Decodes in a second process, beside the engine. A thread would not do: decoding holds the GIL."""

import os
import pickle
import signal
import traceback
from collections.abc import Generator, Iterator
from contextlib import closing
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded

_IDLE_SECONDS = 0.5


def prefetched(batches: Generator[Decoded, None, None]) -> Iterator[Decoded]:
    """The same batches, which must not have been begun.

    While the source is silent there are empty ones, so that sinks can show what came before.
    """
    ours, theirs = Pipe()
    if not (child := os.fork()):
        ours.close()
        _send_all(batches, theirs)
    theirs.close()
    try:
        while isinstance(batch := pickle.loads(ours.recv_bytes()), Decoded):
            yield batch
            while not ours.poll(_IDLE_SECONDS):
                yield Decoded(batch.events.take(slice(0)))
        if batch:
            raise batch
    except EOFError:
        raise StreamGMMError("the process that read the logs was stopped") from None
    finally:
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)
        ours.close()


def _send_all(batches: Generator[Decoded, None, None], parent: Connection) -> NoReturn:
    """After the last batch comes None, or the error that ended them."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(batches):
            for batch in batches:
                parent.send_bytes(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
        parent.send(None)
    except Exception as error:
        error.add_note(traceback.format_exc())
        parent.send(error)
    finally:
        os._exit(0)
