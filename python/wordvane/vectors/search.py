"""Cosines and nearest neighbours. Norms are computed in the same pass, so are never stale."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def norms(vectors: NDArray[Any]) -> NDArray[Any]:
    """The length of each row."""
    return np.asarray(np.linalg.norm(vectors, axis=1))


def unit(vector: NDArray[Any]) -> NDArray[Any]:
    """`vector` at unit length. Zero stays zero."""
    return np.asarray(vector / (np.linalg.norm(vector) or 1))


def unit_rows(vectors: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Each row at unit length. Zero stays zero."""
    lengths = norms(vectors)
    lengths[lengths == 0] = 1
    return np.asarray(np.divide(vectors, lengths[:, np.newaxis], out=out))


def cosine(a: NDArray[Any], b: NDArray[Any]) -> np.float32:
    return np.float32(unit(a) @ unit(b))


def weighted_sum(vectors: Any, rows: Any, weights: Any, normalize: bool) -> NDArray[Any]:
    picked = unit_rows(vectors[rows]) if normalize else vectors[rows]
    return np.asarray(np.asarray(weights, np.float64) @ picked)


def cosines(vectors: NDArray[Any], query: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(unit_rows(vectors) @ query)


def best(scores: NDArray[Any], count: int) -> NDArray[Any]:
    return np.argsort(-scores, kind="stable")[:count]


def nearest_many(vectors: Any, queries: Any, count: int) -> Any:
    units, count = unit_rows(vectors), min(count, len(vectors))
    rows = np.empty((len(queries), count), np.int64)
    scores = np.empty(rows.shape, np.float32)
    for start in range(0, len(queries), 256):
        for i, row in enumerate(queries[start : start + 256] @ units.T, start):
            for rank in range(count):
                rows[i, rank] = top = row.argmax()
                scores[i, rank], row[top] = row[top], -np.inf
    return rows, scores


def cosmul(towards: list[NDArray[Any]], away: list[NDArray[Any]]) -> NDArray[Any]:
    """3CosMul: cosines moved into 0..1, the product of one list over that of the other."""
    above, below = (math.prod((1 + c) / 2 for c in cosines) for cosines in (towards, away))
    return np.asarray(above / (below + 1e-6))
