"""p(w | c) = base(w) exp(T(w).U(c)) / Z(c), where U is `words` and T is `contexts`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.softmax import BLOCK, Softmax
from wordvane.corpus.cooccurrence import Band

Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]

_MOMENT_GOAL, _MOMENT_LIMIT = 1e-10, 1e-5  # as shares of the largest number in T


@dataclass(frozen=True)
class Block:
    """What the softmax says of consecutive given words."""

    rows: slice
    loss: float  # the sum of -count * log p(w | c)
    log_normalisers: Doubles
    word_gradients: Floats


class ExactPass:
    """One pass over all V x V scores in float32, of which a block is held at a time."""

    def __init__(self, words: NDArray[Any], contexts: NDArray[Any], log_base: Doubles) -> None:
        self._words = words
        self._softmax = Softmax(_floats(contexts), _floats(log_base))

    def blocks(self, counts: Any, threads: int, differentiate: bool = False) -> Iterator[Block]:
        """`counts[c, w]` is a float32 CSR matrix in canonical form."""
        for first in range(0, len(self._words), BLOCK):
            rows = slice(first, min(first + BLOCK, len(self._words)))
            starts = counts.indptr[first : rows.stop + 1].astype(np.int64)
            cells = slice(starts[0], starts[-1])
            columns = counts.indices[cells].astype(np.int32, copy=False)
            band = Band(first, starts - starts[0], columns, counts.data[cells])
            given = _floats(self._words[rows])
            yield Block(rows, *self._softmax.run(given, band, threads, differentiate))

    def context_gradients(self) -> Floats:
        """Of the loss of the blocks that have been differentiated."""
        return self._softmax.context_gradients()


def _floats(array: NDArray[Any]) -> Floats:
    return np.require(array, np.float32, ["C", "A"])


def log_sum_exp(scores: Doubles) -> float:
    peak = scores.max()
    return float(peak + np.log(np.exp(scores - peak).sum()))


def log_normalised(scores: Doubles) -> Doubles:
    """The logarithms of the probabilities that are in proportion to exp(scores)."""
    shifted: Doubles = scores - scores.max()
    return shifted - log_sum_exp(shifted)


def match_moments(contexts: Doubles, log_base: Doubles, mean: Doubles, start: Doubles) -> Doubles:
    """The u for which the mean of T under p(. | u) is `mean`: it minimises log Z(u) - u.mean.

    Conjugate-gradient steps never move along a direction that leaves p(. | u) as it is, so where
    many vectors match, this is the one nearest `start`.
    """
    from scipy.optimize import minimize

    scale = float(np.abs(contexts).max()) or 1.0
    centred = (contexts - mean) / scale

    @lru_cache(1)
    def distribution(point: bytes) -> tuple[float, Doubles]:
        scores = log_base + centred @ np.frombuffer(point)
        return log_sum_exp(scores), np.exp(log_normalised(scores))

    def value_and_gradient(u: Doubles) -> tuple[float, Doubles]:
        value, chances = distribution(u.tobytes())
        return value, chances @ centred

    def covariance_times(u: Doubles, direction: Doubles) -> Doubles:
        chances, along = distribution(u.tobytes())[1], centred @ direction
        product: Doubles = (chances * (along - chances @ along)) @ centred
        return product

    result = minimize(
        value_and_gradient,
        start * scale,
        method="trust-ncg",
        jac=True,
        hessp=covariance_times,
        options={"gtol": _MOMENT_GOAL, "maxiter": 1000},
    )
    if not np.abs(result.jac).max() < _MOMENT_LIMIT:
        raise ArithmeticError(
            f"No vector was found to match the moments ({result.message}). The model's scores "
            "may be too extreme: check that its training converged."
        )
    return np.asarray(result.x / scale)
