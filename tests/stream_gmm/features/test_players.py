from collections import Counter

import numpy as np
import pytest

from stream_gmm.columns.index import NOWHERE, KeyIndex
from stream_gmm.features.players import PlayerTable
from support.batches import cut, make_events


def counting_table(capacity):
    table = PlayerTable(capacity)
    table.add_column("count", np.dtype(np.int64))
    return table


def count(table, *batches):
    for batch in batches:
        for _, rows in table.admit(batch):
            np.add.at(table["count"], rows, 1)
    return dict(zip(table["id"].tolist(), table["count"].tolist(), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_index_numbers_keys_as_a_dictionary_does(seed):
    rng = np.random.default_rng(seed)
    index, expected = KeyIndex(5000), {}
    for size in rng.integers(0, 400, 30):
        keys = rng.integers(0, 3000, size).astype(np.uint64) << np.uint64(seed * 3)
        assert index.find(keys).tolist() == [expected.get(key, NOWHERE) for key in keys]
        assert index.add(keys).tolist() == [expected.setdefault(k, len(expected)) for k in keys]


def test_each_player_has_one_record():
    players = [f"joueur-é-{n}" for n in np.random.default_rng(0).integers(0, 300, 2000)]
    assert count(counting_table(1000), make_events(player=players)) == Counter(players)


def test_a_full_table_forgets_the_longest_idle_player():
    table = counting_table(3)
    assert count(table, make_events(player=list("abcad"))) == {"a": 2, "c": 1, "d": 1}
    assert count(table, make_events(player=["b"])) == {"a": 2, "d": 1, "b": 1}
    assert table.evictions == 2


def test_a_wrong_date_does_not_decide_who_is_evicted():
    events = make_events(player=list("abc"), time=[4e9, 0, 1.7e9])
    assert set(count(counting_table(2), events)) == {"b", "c"}


@pytest.mark.parametrize("seed", range(5))
def test_evictions_do_not_depend_on_the_batches(seed):
    rng = np.random.default_rng(seed)
    events = make_events(player=rng.zipf(1.2, 3000))
    whole, parts = counting_table(200), counting_table(200)
    assert count(whole, events) == count(parts, *cut(events, rng.integers(0, 3000, 40)))
    assert whole.evictions == parts.evictions > 0
    assert len(whole) <= 200


def test_players_follow_their_partition():
    old, new = counting_table(10), counting_table(10)
    count(old, make_events(player=list("abab"), partition=[0, 1, 0, 1]))
    count(new, make_events(player=["c"], partition=2))
    new.absorb(old.state(), {1})
    assert count(new, make_events(player=["b"], partition=1)) == {"c": 1, "b": 3}
    assert new.partition_changes == 0


def test_a_smaller_table_keeps_the_most_recent_and_counts_the_rest():
    old, new = counting_table(10), counting_table(2)
    count(old, make_events(player=list("abcda")))
    new.absorb(old.state(), None)
    assert count(new) == {"d": 1, "a": 2}
    assert new.evictions == 2


def test_a_player_who_changes_partition_is_one_player_and_is_noticed():
    table = counting_table(10)
    assert count(table, make_events(player=list("aaa"), partition=[0, 0, 1])) == {"a": 3}
    assert table.partition_changes == 1
