import json

from hypothesis import given, settings
from hypothesis import strategies as st

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.json_records import JsonRecords
from stream_gmm.decoding.json_split import split_values

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)

keys = st.sampled_from(["a", "b", "ab", "é", 'q"', ""])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8
)
objects = st.dictionaries(keys, values)
styles = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 0, 2, "\t"]), "ensure_ascii": st.booleans()}
)


def cell_by_python(value, path):
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value)[: 1 if isinstance(value, dict | list) else None]


@quick
@given(objects, styles)
def test_fields_are_those_that_python_finds(event, style):
    paths = ("a", "a.b", "b.a.ab", "é", "ab.é")
    records = JsonRecords(Texts.of([json.dumps(event, **style)]), paths)
    assert not records.faults()
    assert [records.column(path)[0] for path in paths] == [cell_by_python(event, p) for p in paths]


@quick
@given(st.lists(st.sampled_from([*"{}[]:,", '"a"', '"', " 1 ", " ", '"a":', '{"a":']), max_size=9))
def test_a_record_is_sound_only_if_python_reads_it(tokens):
    texts = ["{" + "".join(tokens[:size]) + "}" for size in range(len(tokens) + 1)]
    faults = JsonRecords(Texts.of(texts), ("a",)).faults()
    for index, text in enumerate(texts):
        try:
            json.loads(text)
        except ValueError:
            assert index in faults, text
        else:
            assert index not in faults, text


def test_a_record_cut_anywhere_is_faulty_and_has_no_fields():
    text = json.dumps({"a": 'x\\"', "b": [{"c": 12.5}, "é"], "d": None})
    records = JsonRecords(Texts.of([text[:size] for size in range(len(text))]), ("a", "b"))
    assert len(records.faults()) == len(text)
    assert set(records.column("a")) == set(records.column("b")) == {""}


@quick
@given(st.lists(objects | scalars, max_size=4), styles)
def test_a_list_is_split_into_its_values(items, style):
    found, _ = split_values(Texts.of([json.dumps(items, **style)]))
    assert [json.dumps(json.loads(text)) for text in found] == list(map(json.dumps, items))


def test_a_value_torn_anywhere_does_not_take_the_next_with_it():
    whole = json.dumps({"a": 'x\\"{', "b": {"c": 12.5}})
    for size in range(1, len(whole)):
        found, _ = split_values(Texts.of([f"[\n{whole[:size]}\n{whole},\n{whole}]"]))
        assert list(found)[1:] == [whole, whole]
