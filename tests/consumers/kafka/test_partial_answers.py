"""A failed or partial answer is never taken for a fact."""

import pytest

from stream_gmm.consumers.kafka.client import NEWEST, OLDEST, BrokerError, Topic, complete
from stream_gmm.consumers.kafka.topics import bounds_of


@pytest.mark.parametrize("at", [OLDEST, NEWEST, 1_772_323_200_000])
@pytest.mark.parametrize("found", [{0: 5, 1: -1001}, {0: 5}])
def test_an_offset_that_is_made_up_or_left_out_is_a_failure(found, at):
    with pytest.raises(BrokerError, match=r"\[1\]"):
        complete(found, [0, 1], at)


def test_only_a_search_by_time_may_find_nothing():
    assert complete({0: -1}, [0], 1000) == {0: -1}
    with pytest.raises(BrokerError):
        complete({0: -1}, [0], NEWEST)


@pytest.mark.parametrize("leaders", [{}, {0: 1, 2: 1}])
def test_a_description_that_lacks_partitions_is_a_failure(leaders):
    with pytest.raises(BrokerError):
        Topic("sales", "id", leaders)


def test_a_leader_that_does_not_answer_costs_only_its_own_partitions():
    class Admin:
        def offsets(self, topic, partitions, at, uncommitted=False):
            if 1 in partitions:
                raise BrokerError("timed out")
            return dict.fromkeys(partitions, 0 if at == OLDEST else 9)

    topic = Topic("sales", "id", {0: 1, 1: 2, 2: None, 3: 1})
    assert bounds_of(Admin(), topic, topic.partitions) == {0: (0, 9, 9), 3: (0, 9, 9)}
