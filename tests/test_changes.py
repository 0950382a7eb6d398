"""What a cluster's lanes send each other, and when."""

from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane._native import changes
from wordvane.cluster.timetable import Timetable


def widened(values):
    return values[:, :-4] * values[:, -4:].copy().view(np.float32)


def assert_rounded(values, exact):
    assert (abs(widened(values) - exact) <= abs(exact).max(axis=1, keepdims=True) / 253).all()


@pytest.mark.parametrize(("dim", "lanes"), [(1, 2), (7, 1), (16, 3), (100, 2), (33, 64)])
def test_exchange_matches_its_twin(simd_target, dim, lanes):
    random = np.random.default_rng(dim)
    agreed = random.normal(size=(40, dim)).astype(np.float32)
    steps = random.normal(size=(lanes, 40, dim)) + np.linspace(0, 3, 40)[:, None]
    copies = (agreed + steps * (random.random((lanes, 40, 1)) < 0.6)).astype(np.float32)
    due, sent = np.arange(1, 40, 2), np.zeros_like(copies)
    packed = [changes.pack(copy, agreed, due) for copy in copies]
    for lane, (rows, values) in enumerate(packed):
        assert rows.tolist() == [r for r in due if (copies[lane, r] != agreed[r]).any()]
        sent[lane, rows] = widened(values)
        assert_rounded(values, (copies[lane] - agreed)[rows])
    rows, values = changes.merge(packed)
    total = sent.sum(axis=0)[rows]
    scale = np.minimum(1, 1.5 * (sent[:, rows] ** 2).sum(axis=(0, 2)) / (total**2).sum(axis=1))
    assert rows.tolist() == np.flatnonzero(sent.any(axis=(0, 2))).tolist()
    assert_rounded(values, scale[:, None] * total)
    wanted, own = agreed.copy(), copies[0].copy()
    wanted[rows] += widened(values)
    changes.apply(rows, values, agreed, own)
    assert np.array_equal(agreed, wanted) and np.array_equal(own[rows], wanted[rows])
    assert np.array_equal(own[::2], copies[0, ::2])


def test_changes_that_do_not_fit_never_reach_c():
    matrix, values = np.zeros((3, 4), np.float32), np.zeros((1, 8), np.int8)
    for call in [
        lambda: changes.pack(matrix, matrix, [3]),
        lambda: changes.pack(matrix, matrix[:2], [0]),
        lambda: changes.apply(np.int32([-1]), values, matrix, None),
        lambda: changes.apply(np.int32([0, 1]), values, matrix, None),
        lambda: changes.apply(np.int32([0]), values, matrix, matrix[:1]),
        lambda: changes.merge([(np.int32([0]), values), (np.int32([0]), values[:, :6].copy())]),
        lambda: changes.merge([]),
    ]:
        with pytest.raises(ValueError, match="do not fit"):
            call()


@given(st.integers(1, 10**11), st.integers(1, 20), st.integers(1, 64), st.integers(8, 64))
def test_a_timetable_covers_each_epoch_once(tokens, epochs, lanes, threads):
    for epoch in {0, epochs - 1}:
        rounds = Timetable(tokens, epochs, lanes, threads).rounds(epoch)
        exchanges = list(chain(*rounds))
        assert (exchanges[0].start, exchanges[-1].end) == (0, 1)
        assert all(one.start < one.end == other.start for one, other in pairwise(exchanges))
        assert all(each[-1].least_rate == 0 for each in rounds)
        assert all(exchange.least_rate > 0 for each in rounds for exchange in each[:-1])
