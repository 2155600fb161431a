import io

import numpy as np
import pytest

from stream_gmm.columns.packed import BLOCK_ROWS, Packed, in_blocks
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
    "packed": Packed.of(np.ones(2, np.dtype([("a", np.int8), ("b", np.float64)], align=True))),
    "no texts": np.array([], np.dtypes.StringDType()),
}


def test_a_state_comes_back_exactly():
    np.testing.assert_equal(loads(dumps(STATE)), STATE)


@pytest.mark.parametrize("dtype", [np.float32, np.dtypes.StringDType(), [("a", np.int64)]])
def test_a_packed_column_gives_the_chosen_rows_of_every_block(dtype):
    places = np.arange(2 * BLOCK_ROWS + 5)
    column, chosen = places.astype(dtype), (places % 3 == 0) & (places // BLOCK_ROWS != 1)
    packed = loads(dumps({"column": Packed.of(column)}))["column"]
    assert np.array_equal(np.asarray(packed), column)
    assert np.array_equal(np.concatenate(list(in_blocks(packed, chosen))), column[chosen])


def test_what_lay_in_memory_between_fields_is_not_saved():
    dtype = np.dtype([("a", np.int8), ("b", np.int64)], align=True)
    records = np.frombuffer(b"\1secret!" + bytes(8), dtype)
    assert Packed.of(records).rows(slice(0, 1)).tobytes() == b"\1" + bytes(15)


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
