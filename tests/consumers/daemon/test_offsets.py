import pytest

from stream_gmm.consumers.daemon.offsets import OffsetTracker, PartitionOffsets
from stream_gmm.consumers.kafka.client import BrokerError
from stream_gmm.consumers.kafka.topics import Bounds


@pytest.mark.parametrize(
    ("offsets", "topic_id", "altered", "start", "published", "gap"),
    [
        (PartitionOffsets(), "a", False, 10, 0, None),
        (PartitionOffsets(30, 40, "a"), "a", False, 30, 40, None),
        (PartitionOffsets(30, 40, ""), "a", False, 30, 40, None),
        (PartitionOffsets(0, 40), "a", False, 10, 40, "0 to 9 have expired"),
        (PartitionOffsets(0, 0, "a"), "a", False, 10, 0, "0 to 9 have expired"),
        (PartitionOffsets(30, 40, "a"), "b", False, 10, 0, "made anew"),
        (PartitionOffsets(30, 40, ""), "", True, 10, 0, "made anew"),
        (PartitionOffsets(0, 70, ""), "", False, 10, 0, "made anew"),
        (PartitionOffsets(70, 70, "a"), "a", False, 50, 0, "lost the newest records"),
        (PartitionOffsets(30, 40, "a"), "a", True, 30, 0, "lost the newest records"),
    ],
)
def test_where_reading_goes_on_in_a_topic_that_holds_offsets_10_to_49(
    offsets, topic_id, altered, start, published, gap
):
    cause = offsets.reconcile(topic_id, oldest=10, end=50, altered=altered)
    assert gap in cause if gap else cause is None
    assert (offsets.offset, offsets.published) == (start, published)
    assert offsets.reconcile(topic_id, oldest=10, end=50, altered=False) is None


def test_a_commit_neither_passes_an_unjudged_event_nor_goes_back_during_a_catch_up():
    tracker = OffsetTracker(
        {0: PartitionOffsets(30, 5), 1: PartitionOffsets(30, 40), 2: PartitionOffsets(30, 5)}
    )
    assert tracker.committable({}) == {}, "no leader has confirmed them"
    tracker.reconcile("a", dict.fromkeys(range(3), Bounds(0, 50, 50)), [])
    assert tracker.committable({0: 12, 1: 12}) == {0: 12, 1: 40, 2: 30}


def test_an_end_before_what_was_read_is_believed_only_once_it_has_lasted(monkeypatch):
    tracker = OffsetTracker({0: PartitionOffsets(70, 60, "a")})

    def gaps(end, second):
        monkeypatch.setattr("time.monotonic", lambda: second)
        return tracker.reconcile("a", {0: Bounds(0, end, end)}, [])

    for second in (0, 100):
        with pytest.raises(BrokerError, match="partition 0"):
            gaps(50, second)
        assert gaps(70, second + 1) == 0 and tracker.offsets == {0: 70}
    with pytest.raises(BrokerError):
        gaps(50, 200)
    assert gaps(50, 230) == 1 and tracker.offsets == {0: 50}
