import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_gmm.columns.texts import Texts


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("aé", max_size=2)))
def test_texts_behave_as_the_list_that_they_stand_for(words):
    texts = Texts.of(words[::-1]).take(np.arange(len(words))[::-1])
    assert list(texts.packed()) == words
    assert texts.packed().buffer == "".join(words).encode()
    names, codes = texts.distinct()
    assert list(names) == list(dict.fromkeys(words))
    assert list(names.take(codes)) == words
    even = np.arange(0, len(words), 2)
    replaced = texts.put(even, Texts.of(["日本"] * len(even)))
    assert list(replaced) == [word if at % 2 else "日本" for at, word in enumerate(words)]
