"""The native sweep against a plain NumPy twin."""

import numpy as np
import pytest
from scipy import sparse

from wordvane._native.glove import Sweeper, cut_tiles
from wordvane.corpus.cooccurrence import Band
from wordvane.corpus.count_store import CountStore
from wordvane.training.glove_arena import Arena, Weights
from wordvane.training.glove_tiles import Tiles, Tiling

X_MAX, EXPONENT, RATE, BATCH = 4.0, 0.75, 0.1, 8


def twin_step(weights, side, owner, partners, counts):
    """Returns the sum of weight * error^2."""
    vectors, locks = weights.vectors, weights.locks
    biases, bias_squares, squares = np.moveaxis(weights.scalars, -1, 0)
    mine, theirs = (side, owner), (1 - side, partners)
    u, v = vectors[mine].copy(), vectors[theirs]
    weight = np.minimum(1, (counts / X_MAX) ** EXPONENT) * np.where(partners == owner, 0.5, 1)
    errors = v @ u + biases[mine] + biases[theirs] - np.log(counts)
    f = weight * errors
    owner_steps, partner_steps = RATE * f[:, None] * v, RATE * f[:, None] * u
    divisor = max(np.sqrt(squares[mine]), RATE / 2 * weight @ (v**2).sum(axis=1))
    vectors[mine] -= locks[owner] * owner_steps.sum(axis=0) / divisor
    vectors[theirs] -= (locks[partners] / np.sqrt(squares[theirs]))[:, None] * partner_steps
    biases[mine] -= f.sum() / max(np.sqrt(bias_squares[mine]), weight.sum())
    biases[theirs] -= f / np.sqrt(bias_squares[theirs])
    squares[mine] += (owner_steps**2).mean(axis=1).sum()
    squares[theirs] += (partner_steps**2).mean(axis=1)
    bias_squares[mine] += f @ f
    bias_squares[theirs] += f**2
    return f @ errors


def twin_sweep(weights, matrix, shift, blocks):
    cost = 0
    for side, counts in enumerate([matrix, matrix.T]):
        for owner, row in enumerate(counts):
            partners = np.flatnonzero(row[: owner + 1])
            partners = partners[(partners - owner) % blocks == shift]
            for start in range(0, len(partners), BATCH):
                batch = partners[start : start + BATCH]
                cost += twin_step(weights, side, owner, batch, row[batch])
    return cost


@pytest.mark.parametrize(
    ("words", "dim", "symmetric"),
    [(1, 3, True), (7, 1, False), (33, 8, True), (131, 17, False), (150, 100, True)],
)
def test_sweep_matches_its_twin(simd_target, words, dim, symmetric):
    random = np.random.default_rng(words)
    matrix = random.lognormal(1, 1, (words, words)) * (random.random((words, words)) < 0.7)
    matrix = np.maximum(matrix, matrix.T) if symmetric else matrix
    matrix[0, 0] = 2
    scalars = random.uniform((-1, 1, 1), (1, 9, 2), (2, words, 3))
    vectors = random.normal(0, min(0.5, 2 / dim**0.5), (2, words, dim))
    twin = Weights(vectors, scalars, random.choice([0, 0.5, 1, 1], words))
    tiling = Tiling(words, X_MAX, EXPONENT)
    tiles = Tiles.of_matrix(sparse.csr_array(matrix, dtype="f4"), tiling, 2, CountStore(2**30))
    assert tiles.cell_count == np.count_nonzero(matrix)
    arena = Arena(words, dim, tiling.blocks)
    arena.load(twin)
    sweeper = Sweeper(arena.vectors, arena.scalars, words, dim, 3)
    sweeper.measure()
    for shift in random.permutation(tiling.blocks):
        cost = sweeper.sweep(*tiles.diagonal(shift, 0), shift, RATE)
        assert cost == pytest.approx(twin_sweep(twin, matrix, shift, tiling.blocks), rel=1e-4)
    found = Weights(np.empty_like(vectors), np.empty_like(scalars))
    arena.unload(found)
    np.testing.assert_allclose(found.vectors, twin.vectors, atol=1e-4)
    np.testing.assert_allclose(found.scalars, twin.scalars, rtol=1e-4, atol=1e-4)
    assert not arena.vectors[..., dim:].any() and not arena.vectors[:, :, 0].any()


def test_arrays_that_do_not_fit_never_reach_c():
    arena = Arena(20, 5, 8)
    for words, dim in [(2000, 5), (20, 17), (0, 5)]:
        with pytest.raises(ValueError, match="do not fit"):
            Sweeper(arena.vectors, arena.scalars, words, dim, 1)
    strip = (np.zeros((2, 13), np.uint32), np.arange(9))
    with pytest.raises(ValueError, match="do not fit"):
        Sweeper(arena.vectors, arena.scalars, 20, 5, 1).sweep([strip], [], 0, RATE)
    for first_row, starts in [(0, [0, 3]), (0, [1, 0]), (20, [0, 1])]:
        band = Band(first_row, np.array(starts), np.zeros(2, np.int32), np.ones(2, np.float32))
        with pytest.raises(ValueError, match="not fit"):
            cut_tiles(band, 20, 3, X_MAX, EXPONENT, 0.5)
