import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from wordvane import EmptyCorpusError, cooccurrence, skipgram_pairs


def plain_pairs(sentences, window):
    return [
        (word, context)
        for words in sentences
        for i, word in enumerate(words)
        for j, context in enumerate(words)
        if 0 < abs(i - j) <= window
    ]


def test_pairs_come_in_text_order_and_again():
    pairs = skipgram_pairs(iter([["I", "saw", "it"], ["alone"], [(1, 2), 3]]), 1)
    wanted = [("I", "saw"), ("saw", "I"), ("saw", "it"), ("it", "saw"), ((1, 2), 3), (3, (1, 2))]
    assert list(pairs) == list(pairs) == wanted


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=30), min_size=1, max_size=6),
    st.sampled_from([1, 2, 3, 4, 8, 10**7]),
    st.integers(1, 3),
    st.sampled_from([1, 2, 7, 10**15]),
)
def test_batches_hold_the_same_pairs_as_a_plain_loop(sentences, window, min_count, batch_size):
    counts = np.bincount([0, *(word + 1 for words in sentences for word in words)])[1:]
    kept = [[word for word in words if counts[word] >= min_count] for words in sentences]
    assume(wanted := plain_pairs(kept, window))
    pairs = skipgram_pairs(sentences, window, min_count=min_count)
    batches, keys = list(pairs.batches(batch_size)), np.array(pairs.index_to_key)
    assert {len(words) for words, _ in batches[:-1]} <= {batch_size}
    assert all(ids.dtype == np.int64 for batch in batches for ids in batch)
    assert list(zip(*keys[np.hstack(batches)], strict=True)) == list(pairs) == wanted


def test_pairs_add_up_to_the_counts_even_from_a_temporary_file(lee_sentences):
    counts = cooccurrence(lee_sentences, 3, weighting="flat", min_count=20)
    pairs = skipgram_pairs(lee_sentences, 3, min_count=20, memory=1000)
    totals = np.zeros(counts.matrix.shape)
    for batch in pairs.batches(1000):
        np.add.at(totals, batch, 1)
    assert pairs.key_to_index == counts.key_to_index
    assert np.array_equal(totals, counts.matrix.toarray())


def test_bad_input_is_refused_at_the_call():
    with pytest.raises(ValueError, match="window"):
        skipgram_pairs([["a", "b"]], 0)
    with pytest.raises(ValueError, match="batch_size"):
        skipgram_pairs([["a", "b"]]).batches(0)
    with pytest.raises(TypeError, match=r"split\(\)"):
        skipgram_pairs(["a b"])
    with pytest.raises(EmptyCorpusError, match="no sentence holds two"):
        skipgram_pairs([["a"], ["b"]])
