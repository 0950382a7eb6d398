"""The search kernels against plain NumPy, on every instruction set."""

import numpy as np
import pytest

from wordvane._native import search as native
from wordvane.vectors import search
from wordvane.vectors.quantized import QuantizedRows

SIZES = [1, 7, 8, 17, 32, 100, 300]


def random_rows(count, dim, seed=0):
    return np.random.default_rng(seed).standard_normal((count, dim), np.float32)


def plain_cosines(rows, query):
    rows = rows.astype(float)
    return rows @ query / np.linalg.norm(rows, axis=1)


@pytest.mark.parametrize("dim", SIZES)
def test_cosines(simd_target, dim):
    rows, query = random_rows(4100, dim), search.unit(random_rows(1, dim, 1)[0])
    [scores] = native.cosines(rows, query[np.newaxis], 3)
    np.testing.assert_allclose(scores, plain_cosines(rows, query), atol=1e-6)
    assert np.array_equal(scores[5:9], search.cosines(rows[5:9], query))
    assert np.array_equal(scores[7:8], search.cosines(rows[7:8], query))
    assert np.array_equal(native.cosines(rows, np.stack([-query, query]), 2), [-scores, scores])


@pytest.mark.parametrize("scale", [1e-40, 1e-25, 1e25, 1e37])
def test_lengths_whose_squares_leave_float32(simd_target, scale):
    rows, query = random_rows(9, 20) * np.float32(scale), search.unit(np.ones(20))
    expected = plain_cosines(rows, query)
    np.testing.assert_allclose(search.cosines(rows, query), expected, atol=1e-6)
    [(found, _)] = search.nearest_many(rows, query[np.newaxis], 2)
    assert found.tolist() == np.argsort(-expected)[:2].tolist()


def test_best_is_a_stable_sort_without_nan():
    scores = np.random.default_rng(0).integers(0, 20, 500).astype(np.float32)
    scores[::7] = np.nan
    ordered = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    for count in (0, 1, 10, 499, 10**12):
        assert np.array_equal(search.best(scores, count), ordered[:count])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dim", SIZES)
def test_a_batch_gives_what_single_queries_give(simd_target, dim, threads):
    rows, queries = random_rows(701, dim), search.unit_rows(random_rows(37, dim, 1))
    rows[3], rows[4], rows[5], rows[600:650] = 0, np.nan, np.inf, rows[7]
    for count in (1, 12, 701):
        hits = native.nearest_many(rows, queries, count, threads)
        for query, found in zip(queries, hits, strict=True):
            scores = search.cosines(rows, query)
            best = search.best(scores, count)
            assert np.array_equal(found["row"][found["row"] >= 0], best)
            assert np.array_equal(found["score"][: len(best)], scores[best])


@pytest.mark.parametrize(
    "layout", [np.float16, np.float64, np.asfortranarray, lambda rows: rows.astype(">f4")]
)
def test_other_layouts_are_converted_in_blocks(monkeypatch, layout):
    monkeypatch.setattr(search, "_BLOCK_VALUES", 200)
    rows, queries = layout(random_rows(95, 20)), search.unit_rows(random_rows(3, 20, 1))
    for query, (found, _) in zip(queries, search.nearest_many(rows, queries, 15), strict=True):
        expected = plain_cosines(rows, query)
        np.testing.assert_allclose(search.cosines(rows, query), expected, atol=1e-6)
        assert found.tolist() == np.argsort(-expected)[:15].tolist()


@pytest.mark.parametrize("dim", SIZES)
def test_int8_scores_are_within_the_stated_error(simd_target, dim):
    rows, query = random_rows(2051, dim), search.unit(random_rows(1, dim, 1)[0])
    index = QuantizedRows(rows)
    padded = np.pad(query, (0, index.codes.shape[1] - dim))
    rough = native.code_dots(index.codes, index.scales, padded, 2)
    np.testing.assert_allclose(rough, index.codes @ padded * index.scales, atol=1e-5)
    assert np.abs(rough - plain_cosines(rows, query)).max() <= index.error < 0.02
    assert set(search.best(search.cosines(rows, query), 10)) <= set(index.shortlist(query, 10))


def test_wrong_shapes_never_reach_c():
    rows = random_rows(4, 8)
    with pytest.raises(ValueError, match="7 values"):
        search.cosines(rows, np.ones(7))
    with pytest.raises(ValueError, match="7 values"):
        list(search.nearest_many(rows, np.ones((1, 7)), 1))
    with pytest.raises(ValueError, match="matrix"):
        search.cosines(rows[0], np.ones(8))
