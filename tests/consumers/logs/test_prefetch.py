import os
import signal

import pytest

from stream_gmm import Decoder, Settings
from stream_gmm.consumers.logs.prefetch import prefetched
from stream_gmm.errors import SettingsError, StreamGMMError
from support.logs import EVENT, contents

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

BATCH = Decoder(Settings()).decode_objects([EVENT, EVENT | {"amount": "free"}])


def then(action):
    yield BATCH
    action()


def test_batches_and_then_the_error_cross_unchanged():
    def fail():
        raise SettingsError("line 9 is ambiguous")

    with prefetched(then(fail)) as batches:
        first = next(batches)
        assert (contents(first.events), first.rejects) == (contents(BATCH.events), BATCH.rejects)
        with pytest.raises(SettingsError, match="line 9"):
            list(batches)


def test_a_silent_source_gives_empty_batches_and_ends_with_its_reader():
    with prefetched(then(signal.pause)) as batches:
        assert [next(batches).read for _ in range(2)] == [2, 0]


def test_a_killed_reader_is_not_taken_for_the_end_of_the_log():
    killed = then(lambda: os.kill(os.getpid(), signal.SIGKILL))
    with prefetched(killed) as batches, pytest.raises(StreamGMMError, match="was stopped"):
        list(batches)


def test_batches_keep_their_order_whether_or_not_they_fit_a_slot(monkeypatch):
    monkeypatch.setattr("stream_gmm.consumers.logs.prefetch._SLOT_BYTES", 20_000)
    decoder = Decoder(Settings())
    sent = [decoder.decode_objects([EVENT] * size) for size in [1, 500, 2, 3, 4, 600, 5] * 3]
    with prefetched(batch for batch in sent) as batches:
        received = [it for it in batches if it.read]
    assert [contents(it.events) for it in received] == [contents(it.events) for it in sent]
