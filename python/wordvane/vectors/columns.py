"""Making and growing the arrays that have one entry for each key."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.threads import map_on_threads
from wordvane.vectors.search import row_blocks, scan_threads

_VALUES_PER_TASK = 1 << 20
_VALUES_PER_BLOCK = 1 << 16  # scaled while they are still in the cache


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
            _copy_rows(array, store[: len(array)])
        grown: NDArray[Any] = store[:size]
        grown[len(array) :] = fill
        self._grown[name] = grown
        return grown


def _copy_rows(source: NDArray[Any], target: NDArray[Any]) -> None:
    """A matrix is copied on threads, which share the page faults."""
    blocks = list(row_blocks(source)) if source.ndim == 2 else [slice(None)]
    map_on_threads(
        lambda rows: np.copyto(target[rows], source[rows]), blocks, scan_threads(source.nbytes)
    )


def column_for(values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
    """A one-dimensional array that holds `values` without loss."""
    if all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        return np.asarray(values)
    return object_column(values)


def object_column(values: Sequence[Any] | NDArray[Any]) -> NDArray[np.object_]:
    """A one-dimensional array of the values themselves, even if they are lists."""
    return np.fromiter(values, object, len(values))


def uniform_rows(
    seed: int | None, first: int, count: int, width: int, threads: int = 1
) -> NDArray[np.float32]:
    """`count` rows from row `first` on of what gensim draws: uniform within 1 / width of zero."""
    values = np.empty(count * width, np.float32)

    def fill(start: int) -> None:
        skipped, part = first * width + start, values[start : start + _VALUES_PER_TASK]
        random = np.random.Generator(np.random.PCG64(seed).advance(skipped // 2))
        random.random(skipped % 2, np.float32)  # a step of the generator makes two values
        for offset in range(0, len(part), _VALUES_PER_BLOCK):
            block = part[offset : offset + _VALUES_PER_BLOCK]
            random.random(dtype=np.float32, out=block)
            block -= 0.5
            block /= width / 2

    map_on_threads(fill, range(0, len(values), _VALUES_PER_TASK), threads)
    return values.reshape(count, width)


def pseudorandom_rows(
    target_shape: tuple[int, int],
    prior_vectors: NDArray[Any] | None = None,
    seed: int | None = 0,
    dtype: DTypeLike = np.float32,
) -> NDArray[Any]:
    """A matrix that starts with `prior_vectors`, and is elsewhere uniform in ±1 / its width."""
    if prior_vectors is not None and prior_vectors.shape == target_shape:
        return prior_vectors
    rows = uniform_rows(seed, 0, *target_shape).astype(dtype, copy=False)
    if prior_vectors is not None:
        kept = prior_vectors[: len(rows)]
        rows[: len(kept), : kept.shape[1]] = kept
    return rows
