"""Making and growing the arrays that have one entry for each key."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Headroom:
    """Keeps spare rows behind arrays that grow, so that adding one at a time takes linear time."""

    def __init__(self) -> None:
        # The last array handed out under each name. Only for that one are the rows behind it spare.
        self._grown: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()

    def resized(
        self, name: Hashable, array: NDArray[Any], size: int, fill: int = 0
    ) -> NDArray[Any]:
        """`array` with `size` rows, of which the new ones are `fill`."""
        if size <= len(array):
            return array if size == len(array) else array[:size]
        store: Any = array.base if self._grown.get(name) is array else array
        if size > len(store):
            store = np.empty((size + len(array) // 4, *array.shape[1:]), array.dtype)
            store[: len(array)] = array
        grown: NDArray[Any] = store[:size]
        grown[len(array) :] = fill
        self._grown[name] = grown
        return grown


def column_for(values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
    """A one-dimensional array that holds `values` without loss."""
    if all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        return np.asarray(values)
    return object_column(values)


def object_column(values: Sequence[Any] | NDArray[Any]) -> NDArray[np.object_]:
    """A one-dimensional array of the values themselves, even if they are lists."""
    return np.fromiter(values, object, len(values))


def pseudorandom_rows(
    target_shape: tuple[int, int],
    prior_vectors: NDArray[Any] | None = None,
    seed: int | None = 0,
    dtype: DTypeLike = np.float32,
) -> NDArray[Any]:
    """A matrix that starts with `prior_vectors`, and is elsewhere uniform in ±1 / its width."""
    if prior_vectors is not None and prior_vectors.shape == target_shape:
        return prior_vectors
    rows = np.random.default_rng(seed).random(target_shape, np.float32).astype(dtype, copy=False)
    rows *= 2
    rows -= 1
    rows /= target_shape[1]
    if prior_vectors is not None:
        kept = prior_vectors[: len(rows)]
        rows[: len(kept), : kept.shape[1]] = kept
    return rows
