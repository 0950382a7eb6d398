"""An int8 copy of a matrix, which finds the few rows that could be a query's nearest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import search as native
from wordvane.vectors import search

_ROUNDING = 1e-4  # more than float32 sums can add to the error


class QuantizedRows:
    """Each row at unit length, as int8 codes times a scale.

    A row and its copy differ by at most `error` in length, so by Cauchy-Schwarz a unit query's
    rough score is within `error` of its cosine. That bound makes the shortlist complete.
    """

    def __init__(self, vectors: NDArray[Any]) -> None:
        count, dim = vectors.shape
        self.codes = np.zeros((count, dim + -dim % native.CODE_STEP), np.int8)
        self.scales = np.empty(count, np.float32)
        errors = (self._encode(vectors[rows], rows) for rows in search.row_blocks(vectors))
        self.error = max(errors, default=0.0) + _ROUNDING

    def _encode(self, block: NDArray[Any], rows: slice) -> float:
        units = search.unit_rows(block, out=np.empty(block.shape, np.float32))
        peaks = np.abs(units).max(axis=1, initial=np.float32(1e-30))
        is_finite = np.isfinite(peaks)
        units[~is_finite], peaks[~is_finite] = 0, 1
        scales = peaks[:, np.newaxis] / 127
        codes = np.rint(units / scales)
        self.codes[rows, : block.shape[1]] = codes
        self.scales[rows] = np.where(is_finite, scales[:, 0], np.nan)
        return float(search.norms(units - codes * scales).max())

    def shortlist(self, query: NDArray[Any], count: int) -> NDArray[np.intp]:
        """Ascending rows that include the `count` with the highest cosine to a unit query."""
        padded = np.zeros(self.codes.shape[1], np.float32)
        padded[: len(query)] = query
        threads = search.scan_threads(self.codes.nbytes)
        rough = native.code_dots(self.codes, self.scales, padded, threads)
        lowest = rough[search.best(rough, count)].min(initial=np.inf)
        return np.flatnonzero(rough >= lowest - 2 * self.error)
