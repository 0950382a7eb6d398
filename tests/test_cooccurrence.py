import gzip
import io
import struct
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

from wordvane import Cooccurrence, EmptyCorpusError, cooccurrence
from wordvane._native.cooccurrence import is_symmetric
from wordvane.corpus import cooccurrence as counting
from wordvane.formats import glove_files

WEIGHTS = {
    "harmonic": lambda distance, window: 1 / distance,
    "flat": lambda distance, window: 1,
    "linear": lambda distance, window: (window - distance + 1) / window,
}


def plain_counts(sentences, keys, window, weighting="harmonic", symmetric=True):
    cells = defaultdict(float)
    for sentence in sentences:
        words = [word for word in sentence if word in keys]
        for at, word in enumerate(words):
            for distance, later in enumerate(words[at + 1 : at + 1 + window], 1):
                for pair in [(word, later), (later, word)][: 1 + symmetric]:
                    cells[pair] += WEIGHTS[weighting](distance, window)
    return dict(cells)


def cells_of(counts):
    keys, cells = counts.index_to_key, counts.matrix.tocoo()
    return {(keys[i], keys[j]): x for i, j, x in zip(cells.row, cells.col, cells.data, strict=True)}


@given(
    sentences=st.lists(st.lists(st.integers(0, 40), max_size=30), min_size=1, max_size=10),
    window=st.integers(1, 20),
    weighting=st.sampled_from(list(WEIGHTS)),
    symmetric=st.booleans(),
    min_count=st.integers(1, 2),
    shard_tokens=st.sampled_from([1, 3, 16, 1000]),
    band_cells=st.sampled_from([50, 1000]),
)
def test_counts_agree_with_plain_python_wherever_shards_and_bands_end(
    sentences, window, weighting, symmetric, min_count, shard_tokens, band_cells
):
    words = [word for sentence in sentences for word in sentence]
    kept = {word for word in words if words.count(word) >= min_count}
    expected = plain_counts(sentences, kept, window, weighting, symmetric)
    assume(expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "MIN_SHARD_TOKENS", shard_tokens)
        patch.setattr(counting, "BAND_CELLS", band_cells)
        options = {"weighting": weighting, "symmetric": symmetric, "min_count": min_count}
        counts = cooccurrence(sentences, window, memory=2, **options)
    assert cells_of(counts) == pytest.approx(expected, rel=5e-7)
    assert counts.word_counts.tolist() == [words.count(key) for key in counts.index_to_key]


def test_a_large_vocabulary_gives_sorted_rows_for_any_workers():
    sentences = (np.random.default_rng(0).pareto(0.3, (1500, 12)) % 9000).astype(int)
    one, several = (cooccurrence(sentences, 3, min_count=1, workers=n) for n in (1, 3))
    expected = plain_counts(sentences.tolist(), one.key_to_index, 3)
    found = cells_of(one)
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[cell] for cell in expected], [*expected.values()], 1e-7)
    assert isinstance(one.matrix, sparse.csr_array) and one.matrix.dtype == np.float32
    assert one.matrix.has_canonical_format
    assert (one.matrix != several.matrix).nnz == 0


@pytest.mark.parametrize("memory", ["1GB", "4MB"])
def test_a_cell_grows_past_where_float32_stalls(memory):
    length = 4_000_000
    counts = cooccurrence(np.zeros((1, length), int), 10, memory=memory)
    exact = 2 * sum((length - distance) / distance for distance in range(1, 11))
    assert exact > 2**24
    assert counts.matrix[0, 0] == pytest.approx(exact, rel=2e-7)


def test_a_window_may_be_far_longer_than_the_corpus():
    counts = cooccurrence([["a", "b"]], 10_000_000, weighting="linear", min_count=1)
    assert cells_of(counts) == {("a", "b"): 1, ("b", "a"): 1}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"sentences": []}, EmptyCorpusError, "no words"),
        ({"sentences": [["a"]] * 9}, EmptyCorpusError, "no sentence holds two"),
        ({"min_count": 99}, EmptyCorpusError, "min_count=99"),
        ({"sentences": ["a b"]}, TypeError, "split"),
        ({"window": 0}, ValueError, "window"),
        ({"weighting": "1/d"}, ValueError, "'harmonic'"),
        ({"symmetric": "no"}, ValueError, "symmetric"),
        ({"memory": "lots"}, ValueError, "memory"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        cooccurrence(**{"sentences": [["a", "b"]] * 9} | arguments)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([None, 0, 1, 7]))
def test_symmetry_is_recognised(seed, size, edit):
    random = np.random.default_rng(seed)
    dense = np.tril(random.integers(0, 2, (size, size)))
    dense += dense.T
    if edit is not None:
        dense[tuple(random.integers(0, size, 2))] = edit
    band = counting.Band.of_matrix(sparse.csr_array(dense))
    assert is_symmetric(band) == np.array_equal(dense, dense.T)


def records(*cells):
    return b"".join(struct.pack("<iid", *cell) for cell in cells)


def load(cells, vocabulary=b"a 3\nb 2\n"):
    return Cooccurrence.load_stanford_format(io.BytesIO(cells), io.BytesIO(vocabulary))


def test_stanford_files_have_stanfords_bytes(tmp_path):
    counts = cooccurrence([["a", "é", "a"]], min_count=1)
    counts.save_stanford_format(tmp_path / "cells.bin.gz", tmp_path / "vocab.txt")
    assert (tmp_path / "vocab.txt").read_bytes() == "a 2\né 1\n".encode()
    cells = gzip.decompress((tmp_path / "cells.bin.gz").read_bytes())
    assert cells == records((1, 1, 1), (1, 2, 2), (2, 1, 2))


@given(st.integers(0, 99), st.integers(1, 9))
def test_stanford_files_round_trip(seed, block):
    dense = np.random.default_rng(seed).poisson(0.2, (7, 7)).astype(np.float32) / 3
    assume(dense.any())
    saved = Cooccurrence(sparse.csr_array(dense), list("abcdefg"), np.arange(7))
    cells, words = io.BytesIO(), io.BytesIO()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(glove_files, "_BLOCK_RECORDS", block)
        saved.save_stanford_format(cells, words)
        loaded = load(cells.getvalue(), words.getvalue())
    assert cells_of(loaded) == cells_of(saved)
    assert loaded.word_counts.tolist() == list(range(7))


@pytest.mark.parametrize("vocabulary", [b"a 3\nb 2", b"\xef\xbb\xbfa\t3\r\n\r\nb  2\r\n"])
def test_shuffled_and_repeated_records_are_summed(vocabulary):
    counts = load(records((2, 1, 0.5), (1, 2, 4), (2, 1, 1)), vocabulary)
    assert cells_of(counts) == {("a", "b"): 4, ("b", "a"): 1.5}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ((records((1, 2, 1))[:-3],), "cut short"),
        ((records((1, 3, 1)),), "word number 3"),
        ((records((0, 1, 1)),), "word number 0"),
        ((records((1, 2, float("nan"))),), "'a' with 'b' is nan"),
        ((b"",), "no count above 0"),
        ((records((1, 2, 1)), b"a 3\na 2\nb 1\n"), "3 lines and 2 distinct"),
        ((records((1, 2, 1)), b"a\nb\n"), "line 1"),
        ((records((1, 2, 1)), b""), "0 lines"),
    ],
)
def test_damaged_stanford_files_are_refused(files, message):
    with pytest.raises(ValueError, match=message):
        load(*files)


@pytest.mark.parametrize("keys", [["new york", "b"], ["", "b"], [1, "1"], ["a" * 1001, "b"]])
def test_keys_that_stanford_would_misread_are_refused_before_writing(tmp_path, keys):
    with pytest.raises(ValueError, match="Nothing was written"):
        cooccurrence([keys], min_count=1).save_stanford_format(tmp_path / "c", tmp_path / "v")
    assert not list(tmp_path.iterdir())
