from unittest.mock import Mock

import pytest

from stream_gmm.consumers.daemon import model_sync
from stream_gmm.consumers.daemon.model_sync import ModelSync
from stream_gmm.consumers.daemon.partitioning import PartitioningCheck
from stream_gmm.settings import Settings


class Worker:
    """One of two that have each finished a warm-up of their own. It is its own model topic."""

    def __init__(self, partition):
        self.inbox, self.other = [], None
        self.assignment = Mock(partitions=[partition], events=0, revision=0)
        self.assignment.engine.partition_changes = 0
        self.sync = ModelSync(self, PartitioningCheck(2), Settings())
        self.sync.take_over(self.assignment)

    def publish(self, message):
        self.other.inbox.append(message)

    def poll(self, to_end):
        messages, self.inbox = self.inbox, []
        return messages


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(model_sync, "_ROUND_SECONDS", 0)
    leader, follower = Worker(0), Worker(1)
    leader.other, follower.other = follower, leader
    return leader, follower


def play_a_round(leader, follower, events):
    leader.assignment.events += events[0]
    follower.assignment.events += events[1]
    leader.sync.lead(leader.assignment)
    for each in (follower, leader):
        each.sync.receive(each.assignment)


def test_the_leader_blends_in_only_copies_of_its_own_model(workers):
    merge = workers[0].assignment.engine.merge
    play_a_round(*workers, events=(300, 100))
    assert not merge.called
    play_a_round(*workers, events=(300, 100))
    merge.assert_called_once_with(workers[1].assignment.engine.model(), 0.25)


def test_workers_that_have_swapped_models_do_not_blend_them(workers):
    play_a_round(*workers, events=(0, 100))
    assert all(each.assignment.adopt.called for each in workers)
    play_a_round(*workers, events=(100, 100))
    assert not workers[0].assignment.engine.merge.called
