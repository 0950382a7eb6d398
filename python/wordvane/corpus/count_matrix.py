"""Checks a matrix of co-occurrence counts that a user supplies."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.vocabulary import EmptyCorpusError
from wordvane.corpus.word_counts import WordCounts
from wordvane.limits import MAX_WORDS

_LARGEST = float(np.finfo(np.float32).max)


def checked_counts(matrix: Any, index_to_key: Iterable[Any] | None) -> tuple[Any, list[Any]]:
    """The matrix as float32 CSR in canonical form, and its keys. The original is left as it is."""
    from scipy import sparse

    matrix = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    if matrix.dtype.kind not in "biuf":
        raise TypeError(
            "Counts must be a scipy.sparse matrix or an array of real numbers. For the result of "
            "cooccurrence(), pass counts.matrix and counts.index_to_key."
        )
    if matrix.ndim != 2 or not matrix.shape[0] == matrix.shape[1] <= MAX_WORDS:
        raise ValueError(
            f"Counts must be a square matrix, with a row and a column for each of up to "
            f"{MAX_WORDS:,} keys; these have the shape {matrix.shape}. For a matrix m of baskets "
            "by items, pass m.T @ m."
        )
    keys = _checked_keys(index_to_key, matrix.shape[0])
    matrix = _canonical(matrix)
    highest = matrix.data.max(initial=0)
    if not (matrix.data.min(initial=0) >= 0 and highest <= _LARGEST):
        at = np.argmin((matrix.data >= 0) & (matrix.data <= _LARGEST))
        row = int(np.searchsorted(matrix.indptr, at, "right")) - 1
        raise ValueError(
            f"The count of {keys[row]!r} with {keys[matrix.indices[at]]!r} is {matrix.data[at]}. "
            f"Counts must be from 0 to {_LARGEST:.1e}: pass the counts themselves, not their logs."
        )
    if not np.float32(highest):
        raise EmptyCorpusError(
            "The matrix has no count above 0, so there is nothing to learn from."
        )
    return matrix.astype(np.float32, copy=False), keys


def _canonical(matrix: Any) -> Any:
    """Repeated cells are summed in float64, where they neither wrap around nor stall."""
    from scipy import sparse

    if getattr(matrix, "format", None) == "csr":
        csr = sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
        csr.check_format()
        if csr.has_canonical_format:
            return csr
    cells = sparse.coo_array(matrix)
    return sparse.csr_array((cells.data.astype(np.float64), (cells.row, cells.col)), cells.shape)


def _checked_keys(index_to_key: Iterable[Any] | None, size: int) -> list[Any]:
    if index_to_key is None:
        return list(range(size))
    if isinstance(index_to_key, str | Mapping | set | frozenset):
        raise TypeError(
            f"index_to_key must be a list of keys in the order of the rows, not a "
            f"{type(index_to_key).__name__}. For a dict of rows, pass sorted(rows, key=rows.get)."
        )
    keys = [key.item() if isinstance(key, np.generic) else key for key in index_to_key]
    if len(keys) != size:
        raise ValueError(
            f"There are {len(keys):,} keys, but the matrix has {size:,} rows. Give a key for each."
        )
    if missing := [row for row, key in enumerate(keys) if key is None or key != key]:
        raise TypeError(f"The key of row {missing[0]:,} is {keys[missing[0]]!r}. Name every row.")
    if len(set(keys)) < size:
        raise ValueError(
            f"Keys must be distinct, and {Counter(keys).most_common(1)[0][0]!r} is not."
        )
    return keys


def key_counts(matrix: Any, keys: list[Any], counts: Iterable[int] | None) -> NDArray[np.int64]:
    """`counts` as an array, or else the sums of the matrix's rows."""
    if counts is None:
        with np.errstate(over="ignore"):
            return np.asarray(np.ceil(np.minimum(matrix.sum(axis=1), 2.0**62)), np.int64)
    counts = list(counts)
    if len(counts) != len(keys):
        raise ValueError(f"There are {len(keys):,} keys but {len(counts):,} word_counts.")
    return WordCounts.of_mapping(dict(zip(keys, counts, strict=True))).counts


def moved_to_rows(matrix: Any, keys: list[Any], key_to_index: Mapping[Any, int]) -> Any:
    """The matrix, with each key's row and column where `key_to_index` has it."""
    from scipy import sparse

    if unknown := [key for key in keys if key not in key_to_index]:
        raise ValueError(
            f"{len(unknown):,} of the matrix's keys, such as {unknown[0]!r}, are not in the "
            "vocabulary. Add them with build_vocab_from_freq(counts, update=True)."
        )
    rows, size = np.array([key_to_index[key] for key in keys], np.int32), len(key_to_index)
    if np.array_equal(rows, np.arange(size)):
        return matrix
    cells = matrix.tocoo()
    return sparse.csr_array((cells.data, (rows[cells.row], rows[cells.col])), (size, size))
