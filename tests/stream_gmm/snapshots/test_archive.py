import io

import numpy as np
import pytest

from stream_gmm.errors import StreamGMMError
from stream_gmm.snapshots import archive, dumps, loads

STATE = {
    "numbers": [1, 2**100, 0.1 + 0.2, float("inf"), float("nan"), None, True],
    "nested": {"matrix": np.arange(6.0).reshape(2, 3), "empty": np.empty((0, 4))},
    "records": np.array([(1, 2.5)], [("count", np.int32), ("sum", np.float64)]),
    "wide": np.ones(3, [("a", np.float32, (2, 3)), ("b", [("c", np.bool_)])]),
    "no records": np.zeros(0, [("a", np.float32, (5,))]),
    "one record": np.ones((), [("a", np.int8)]),
    "texts": np.array(["", "a\nb", "日本\u2028", "x" * 300], np.dtypes.StringDType()),
    "no texts": np.array([], np.dtypes.StringDType()),
}


def test_a_state_comes_back_exactly():
    np.testing.assert_equal(loads(dumps(STATE)), STATE)


def test_no_changed_or_missing_byte_gives_a_different_state():
    data, noticed = dumps(STATE), 0
    flipped = (data[:at] + bytes([data[at] ^ 0x11]) + data[at + 1 :] for at in range(len(data)))
    for damaged in (*flipped, *(data[:size] for size in range(0, len(data), 7))):
        try:
            np.testing.assert_equal(loads(damaged), STATE)
        except archive.DamagedError:
            noticed += 1
    assert noticed > len(data) / 2


def test_a_failed_read_is_not_taken_for_damage():
    class Unreachable(io.BytesIO):
        def read(self, *_):
            raise TimeoutError

    with pytest.raises(TimeoutError):
        archive.read(Unreachable(dumps(STATE)))


def test_objects_that_would_need_pickle_are_refused():
    with pytest.raises(ValueError, match="pickle"):
        dumps({"objects": np.array([object()])})


def test_a_later_format_is_refused_and_not_taken_for_damage(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
        data = dumps(STATE)
    with pytest.raises(StreamGMMError, match="run the version that wrote it"):
        loads(data)
