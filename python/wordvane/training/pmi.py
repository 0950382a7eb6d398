"""The truncated SVD of shifted positive PMI, as a `Method` of one epoch."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.cooccurrence import band_edges
from wordvane.corpus.vocabulary import EmptyCorpusError
from wordvane.training.method import Method, RunState

Floats = NDArray[np.float32]

_DENSE_WORDS = 256  # up to here a whole SVD is as quick
_TOLERANCE = 1e-5  # of ARPACK, relative to each squared singular value
_USUAL_PRODUCTS = 4  # for each singular vector; only the progress bar depends on it
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Factorisation:
    rank: int
    singular_exponent: float
    seed: int
    threads: int


def positive_pmi(counts: Any, shift: float, smoothing: float) -> list[Any]:
    """max(0, log(p(w | c) / base(w) / shift)) in bands of rows, with base as count ** smoothing.

    `counts` is symmetric.
    """
    totals = counts @ np.ones(counts.shape[0])
    log_totals = np.log(totals, out=np.zeros_like(totals), where=totals > 0)
    log_base = smoothing * log_totals
    log_base -= np.logaddexp.reduce(log_base[totals > 0])
    bands = []
    for first, end in band_edges(np.diff(counts.indptr)):
        band = counts[first:end]
        pmi = np.log(band.data, dtype=np.float64) - log_base[band.indices]
        pmi -= np.repeat(log_totals[first:end] + np.log(shift), np.diff(band.indptr))
        band.data = np.where(pmi > 1e-9, pmi, 0).astype(np.float32)  # less is rounding error
        band.eliminate_zeros()
        bands.append(band.copy())  # which lets go of the zeros' room
    if not any(band.nnz for band in bands):
        raise EmptyCorpusError(
            f"No pair of words is more than shift={shift:g} times as common as chance would make "
            "it, so every vector would be zero. Lower shift, or use more varied text."
        )
    return bands


class PmiMethod(Method):
    """Gives `deliver` the word vectors and the context vectors, once they are whole.

    The loss is the share of the matrix's sum of squares that they leave unexplained.
    """

    epochs, unit = 1, "products"

    def __init__(
        self, bands: list[Any], plan: Factorisation, deliver: Callable[[Floats, Floats], None]
    ) -> None:
        self._bands, self._plan, self._deliver = bands, plan, deliver
        self.work_per_epoch = _USUAL_PRODUCTS * plan.rank
        self._products, self._cancelled = 0, False

    def arrays(self) -> dict[str, NDArray[Any]]:
        raise NotImplementedError("The factorisation has no state that a checkpoint could hold.")

    def identity(self) -> dict[str, Any]:
        return vars(self._plan)

    def begin_epoch(self, state: RunState) -> None:
        """There is nothing to prepare."""

    def steps(self, state: RunState) -> Iterator[int]:
        """ARPACK cannot pause, so it runs in a thread of its own, beside those that multiply."""
        with (
            ThreadPoolExecutor(self._plan.threads, "wordvane-multiply") as pool,
            ThreadPoolExecutor(1, "wordvane-svd") as solver,
        ):
            solution = solver.submit(self._factorise, pool)
            while wait([solution], _POLL_SECONDS).not_done:
                yield min(self._products, self.work_per_epoch - 1) - state.work
        self._left, self._values, self._right = solution.result()
        yield self.work_per_epoch - state.work

    def cancel(self) -> None:
        self._cancelled = True

    def end_epoch(self, state: RunState) -> None:
        exponent, padding = self._plan.singular_exponent, self._plan.rank - len(self._values)
        words, contexts = (
            np.pad(side * self._values**power, ((0, 0), (0, padding)))
            for side, power in [(self._left, exponent), (self._right, 1 - exponent)]
        )
        self._deliver(words, contexts)
        whole = sum(_sum_of_squares(band.data) for band in self._bands)
        state.losses.append(max(0.0, 1 - _sum_of_squares(self._values) / whole))

    def _factorise(self, pool: Executor) -> tuple[Floats, Floats, Floats]:
        """The singular vectors and values, with each right vector's largest item positive."""
        basis = self._right_basis(pool)
        image = np.concatenate(list(self._each_band(pool, lambda band: band @ basis)))
        left, values, turn = np.linalg.svd(image, full_matrices=False)
        rank = min(self._plan.rank, int(np.sum(values > 1e-6 * values[0])))
        right = basis @ turn[:rank].T
        signs = np.sign(right[np.abs(right).argmax(axis=0), np.arange(rank)])
        # A word with no positive PMI gets zeros, rather than rounding errors with a direction.
        return left[:, :rank] * signs * image.any(1, keepdims=True), values[:rank], right * signs

    def _right_basis(self, pool: Executor) -> Floats:
        """Orthonormal columns whose span holds the leading right singular vectors."""
        from scipy.sparse.linalg import LinearOperator, eigsh

        size, rank = self._bands[0].shape[1], self._plan.rank
        if size <= max(_DENSE_WORDS, 2 * rank + 1):
            return np.eye(size, dtype=np.float32)

        def gram_times(vector: Floats) -> Any:
            self._products += 1
            return sum(self._each_band(pool, lambda band: (band @ vector) @ band))

        gram = LinearOperator((size, size), gram_times, dtype=np.float32)
        random = np.random.default_rng(self._plan.seed)
        options: dict[str, Any] = {"v0": random.standard_normal(size, np.float32)}
        if "rng" in signature(eigsh).parameters:  # for its restarts on a matrix of low rank
            options["rng"] = random
        return np.ascontiguousarray(eigsh(gram, rank, tol=_TOLERANCE, **options)[1])

    def _each_band(self, pool: Executor, multiply: Callable[[Any], Floats]) -> Iterator[Floats]:
        if self._cancelled:
            raise CancelledError
        return (pool.map if len(self._bands) > 1 else map)(multiply, self._bands)


def _sum_of_squares(values: Floats) -> float:
    return float(np.einsum("i,i->", values, values, dtype=np.float64))
