import tracemalloc

import numpy as np

from stream_gmm.features.table import KeyedTable, record

COUNT = record(count=np.int64)


def count(table, keys):
    records, rows = table.look_up(np.array(keys, np.uint64))
    np.add.at(records["count"], rows, 1)


def counts(table):
    return dict(zip(table.keys.tolist(), table.records["count"].tolist(), strict=True))


def test_it_stays_within_its_bound_and_keeps_the_keys_in_use():
    table = KeyedTable(COUNT, 100)
    for block in range(50):
        count(table, [7, *range(1000 + 30 * block, 1030 + 30 * block)])
        table.end_block()
        assert len(table) <= 100
    assert counts(table).pop(7) == 50 and set(counts(table).values()) == {1, 50}


def test_what_is_evicted_does_not_depend_on_the_order_of_rows():
    tables = KeyedTable(COUNT, 50), KeyedTable(COUNT, 50)
    for table, keys in zip(tables, (range(1, 81), range(80, 0, -1)), strict=True):
        count(table, keys)
        table.end_block()
    assert counts(tables[0]) == counts(tables[1])


def test_a_look_up_without_learning_changes_nothing():
    table = KeyedTable(COUNT, 10)
    count(table, [1, 1])
    records, rows = table.look_up(np.array([1, 2], np.uint64), learn=False)
    assert records["count"][rows].tolist() == [2, 0]
    records["count"] += 5
    assert counts(table) == {1: 2}


def test_a_saved_table_larger_than_the_bound_is_taken_in_within_it():
    large, small = KeyedTable(COUNT, 60_000), KeyedTable(COUNT, 100)
    for start in range(1, 50_000, 10_000):
        count(large, range(start, start + 10_000))
    small.absorb(large.state())
    small.end_block()
    assert 90 <= len(small) <= 100


def test_saving_and_restoring_never_hold_a_second_copy_of_the_records():
    wide = record(count=np.int64, rest=(np.float64, 15))
    table, restored = KeyedTable(wide, 300_000), KeyedTable(wide, 300_000)
    for keys in np.random.default_rng(0).integers(1, 2**63, (20, 15_000)):
        count(table, keys)
    tracemalloc.start()
    restored.absorb(table.state())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < table.records.nbytes / 2
    assert np.array_equal(restored.records["count"], table.records["count"])
