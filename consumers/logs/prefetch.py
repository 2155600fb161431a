"""Decodes in a second process, beside the engine. A thread would not do: decoding holds the GIL.

Batches cross in a few slots of shared memory, which is cheaper than a pipe and lets the decoder
work ahead. A pipe only says which slot is full, and when one is free again.
"""

import os
import pickle
import signal
import traceback
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from mmap import mmap
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from stream_gmm.decoding.lines import lines_in
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded

_IDLE_SECONDS = 0.5
_SLOTS, _SLOT_BYTES = 4, 32 << 20
"""Only the part of a slot that is written takes memory."""


@contextmanager
def prefetched(batches: Generator[Decoded, None, None]) -> Iterator[Iterator[Decoded]]:
    """Begin at once to read these batches, of which none must have been read yet.

    While the source is silent there are empty ones, so that sinks can show what came before.
    """
    lines_in(b"")  # Numba sets itself up at its first call, which both processes can then share.
    (ours, theirs), slots = Pipe(), [mmap(-1, _SLOT_BYTES) for _ in range(_SLOTS)]
    if not (child := os.fork()):
        ours.close()
        _send_all(batches, theirs, slots)
    theirs.close()
    try:
        yield _receive_all(ours, slots)
    finally:
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)
        ours.close()


def _receive_all(child: Connection, slots: list[mmap]) -> Iterator[Decoded]:
    while isinstance(batch := _receive(child, slots), Decoded):
        yield batch
        while not child.poll(_IDLE_SECONDS):
            yield Decoded(batch.events.take(slice(0)))
    if batch:
        raise batch


def _receive(child: Connection, slots: list[mmap]) -> Any:
    """A batch, an error, or None at the end."""
    try:
        message = child.recv()
    except (EOFError, OSError):
        return StreamGMMError("the process that read the logs was stopped")
    found = pickle.loads(slots[message]) if isinstance(message, int) else message
    with suppress(ConnectionError):  # The child ends as soon as it has sent everything.
        child.send("free")
    return found


def _send_all(
    batches: Generator[Decoded, None, None], parent: Connection, slots: list[mmap]
) -> NoReturn:
    """After the last batch comes None, or the error that ended them."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(batches):
            for number, batch in enumerate(batches):
                if number >= len(slots):
                    parent.recv()
                slot = number % len(slots)
                parent.send(slot if _fits(batch, slots[slot]) else batch)
        parent.send(None)
    except Exception as error:
        error.add_note(traceback.format_exc())
        parent.send(error)
    finally:
        os._exit(0)


def _fits(batch: Decoded, slot: mmap) -> bool:
    """Write the batch into the slot, if there is room."""
    slot.seek(0)
    try:
        pickle.dump(batch, slot, pickle.HIGHEST_PROTOCOL)
    except ValueError:
        return False
    return True
