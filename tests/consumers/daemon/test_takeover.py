from types import SimpleNamespace

import pytest

from stream_gmm.consumers.daemon.offsets import OffsetTracker, PartitionOffsets
from stream_gmm.consumers.daemon.takeover import snapshots_to_undo
from stream_gmm.consumers.kafka.topics import Bounds


def header(offset, counted, topic_id="a"):
    mark = PartitionOffsets(topic_id=topic_id, counted=counted).mark
    return SimpleNamespace(offsets={0: offset}, marks={0: mark}, players=counted)


NEWEST_FIRST = [header(900, 600), header(600, 600), header(300, 300)]


@pytest.mark.parametrize(
    ("oldest", "reset", "start"),
    [
        pytest.param(0, 700, 700, id="no event since, so no snapshot is undone"),
        pytest.param(800, 800, 800, id="even if the older records have expired"),
        pytest.param(0, 450, 300, id="it catches up from the snapshot before"),
        pytest.param(0, 0, 300, id="not past the oldest snapshot that has players"),
        pytest.param(100, 100, 300, id="not so far that expired events would be lost"),
        pytest.param(450, 450, 600, id="nor over a stretch that has expired"),
    ],
)
def test_a_reset_goes_back_as_far_as_it_can_and_counts_each_event_once(oldest, reset, start):
    undone = snapshots_to_undo(NEWEST_FIRST, "a", {0: Bounds(oldest, 900, 900)}, {0: reset})
    sources = dict(enumerate(NEWEST_FIRST[undone:][:1]))
    assert OffsetTracker.resumed([0], sources, {0: reset}, reset=[0]).offsets == {0: start}


def test_records_that_0_1_0_rejected_from_the_start_can_all_be_judged_again():
    headers = [SimpleNamespace(offsets={0: 900}, marks={0: "a:899:7"}, players=0)]
    assert snapshots_to_undo(headers, "a", {0: Bounds(0, 900, 900)}, {0: 0}) == 1


def test_a_reset_never_undoes_what_an_earlier_topic_of_that_name_held():
    headers = [header(50, 50), header(900, 900, "earlier")]
    undone = snapshots_to_undo(headers, "a", {0: Bounds(0, 50, 50)}, {0: 0})
    assert undone == 0


def test_a_mark_of_0_1_0_is_understood():
    saved = PartitionOffsets.saved(SimpleNamespace(offsets={0: 40}, marks={0: "a:39:7"}), 0)
    assert saved == PartitionOffsets(40, topic_id="a", last=39, checksum=7, counted=40)
