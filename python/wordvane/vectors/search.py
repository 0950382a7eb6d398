"""Cosines and nearest neighbours. Norms are computed in the same pass, so are never stale.

A zero vector has a cosine of 0 with everything. A row that holds NaN is nobody's neighbour.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import search as native
from wordvane._native import vector_math
from wordvane.cores import thread_count

Floats = NDArray[np.float32]

unit = vector_math.unit

_FLOAT32 = np.dtype(np.float32)
_BLOCK_VALUES = 1 << 20  # how much of a matrix is converted at a time
_BYTES_PER_THREAD = 1 << 21  # less is scanned sooner than a thread starts
_MOST_SCAN_THREADS = 8  # enough to fill the memory bus
_PRODUCTS_PER_THREAD = 1 << 23
_PRODUCTS_PER_CALL = 1 << 35  # under a second, so that Ctrl-C is heard


def row_blocks(vectors: NDArray[Any]) -> Iterator[slice]:
    """Slices of rows that are small enough to copy."""
    step = max(1, _BLOCK_VALUES // max(1, vectors.shape[1]))
    return (slice(start, start + step) for start in range(0, len(vectors), step))


def _is_native(vectors: NDArray[Any]) -> bool:
    """Whether C can read the matrix as it is."""
    if vectors.ndim != 2:
        raise ValueError(f"Expected a matrix of vectors, not the shape {vectors.shape}.")
    flags = vectors.flags
    return vectors.dtype == _FLOAT32 and flags.c_contiguous and flags.aligned


def _float_blocks(vectors: NDArray[Any]) -> Iterator[tuple[slice, Floats]]:
    """The matrix as C reads it: whole if it already is so, or else converted a block at a time."""
    if _is_native(vectors):
        yield slice(0, len(vectors)), vectors
    else:
        yield from ((rows, _floats(vectors[rows])) for rows in row_blocks(vectors))


def _floats(array: NDArray[Any]) -> Floats:
    floats = np.ascontiguousarray(array, np.float32)
    return floats if floats.flags.aligned else floats.copy()


def scan_threads(nbytes: int) -> int:
    """The threads worth starting to read this many bytes once."""
    wanted = min(nbytes // _BYTES_PER_THREAD, _MOST_SCAN_THREADS)
    return thread_count(wanted) if wanted > 1 else 1


def _float_type(array: NDArray[Any]) -> np.dtype[Any]:
    return array.dtype if array.dtype.kind == "f" else np.dtype(np.float64)


def _lengths(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Summed in float64, where no float32 overflows."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)))


def norms(vectors: NDArray[Any]) -> NDArray[Any]:
    """The length of each row."""
    return _lengths(vectors).astype(_float_type(vectors))


def unit_rows(vectors: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Each row at unit length."""
    lengths = _lengths(vectors)
    lengths[(lengths == 0) | (lengths == np.inf)] = 1
    out = np.empty(vectors.shape, _float_type(vectors)) if out is None else out
    np.multiply(vectors, 1 / lengths[:, np.newaxis], out=out)
    return out


def take(vectors: NDArray[Any], rows: list[int]) -> NDArray[Any]:
    """`vectors[rows]`. NumPy's quicker `take` would copy the whole of a strided matrix first."""
    matrix = np.asarray(vectors)
    flags = matrix.flags
    return matrix.take(rows, 0) if flags.c_contiguous and flags.aligned else matrix[rows]


def cosine(a: NDArray[Any], b: NDArray[Any]) -> np.float32:
    """The cosine of two vectors."""
    return np.float32(vector_math.cosine(_floats(a), _floats(b)))


def cosines(vectors: NDArray[Any], query: NDArray[Any]) -> Floats:
    """query . row / |row| for each row: the cosines, if `query` has unit length."""
    scores: Floats = cosines_of_each(vectors, query[np.newaxis])[0]
    return scores


def cosines_of_each(vectors: NDArray[Any], queries: NDArray[Any]) -> Floats:
    """A row of `cosines` for each query, from one pass over the matrix."""
    queries = _floats(queries)
    if _is_native(vectors):
        return native.cosines(vectors, queries, scan_threads(vectors.nbytes))
    scores = np.empty((len(queries), len(vectors)), np.float32)
    for rows, block in _float_blocks(vectors):
        scores[:, rows] = cosines_of_each(block, queries)
    return scores


def cosmul(towards: Iterable[Floats], away: Iterable[Floats]) -> Floats:
    """3CosMul: cosines moved into 0..1, the product of one list over that of the other."""
    above, below = (math.prod((1 + c) / 2 for c in terms) for terms in (towards, away))
    return np.asarray(above / (below + 1e-6), np.float32)


def best(scores: NDArray[Any], count: int) -> NDArray[np.int32]:
    """The positions of up to `count` highest scores, highest first. Ties keep their order."""
    if min(count, len(scores)) < 1:
        return np.empty(0, np.int32)
    rows: NDArray[Any] = native.best(_floats(scores), min(count, len(scores)))["row"]
    return rows[rows >= 0]


def nearest_many(
    vectors: NDArray[Any], queries: NDArray[Any], count: int
) -> Iterator[tuple[NDArray[np.int32], Floats]]:
    """For each unit query, the rows that `best(cosines(...), count)` gives, and their scores."""
    step = max(64, _PRODUCTS_PER_CALL // max(1, vectors.size) // 64 * 64)
    for start in range(0, len(queries), step):
        hits: NDArray[Any] = _hits(vectors, _floats(queries[start : start + step]), count)
        found = np.count_nonzero(hits["row"] >= 0, axis=1).tolist()
        for rows, scores, length in zip(hits["row"], hits["score"], found, strict=True):
            yield rows[:length], scores[:length]


def _hits(vectors: NDArray[Any], queries: Floats, count: int) -> NDArray[np.void]:
    kept: NDArray[Any] = np.empty((len(queries), 0), native.HIT)
    for rows, block in _float_blocks(vectors) if len(vectors) else ():
        threads = thread_count(1 + block.size * len(queries) // _PRODUCTS_PER_THREAD)
        hits: NDArray[Any] = native.nearest_many(block, queries, min(count, len(block)), threads)
        if rows.start:
            hits["row"][hits["row"] >= 0] += rows.start
            hits = np.concatenate([kept, hits], axis=1)
            order = np.argsort(-hits["score"], axis=1, kind="stable")[:, :count]
            hits = np.take_along_axis(hits, order, axis=1)
        kept = hits
    return kept
