"""GloVe's weights, as the model holds them and as the sweep wants them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane._native.glove import ALIGNMENT, SCALAR_COUNT, Sweeper
from wordvane.training.glove_tiles import Tiles

Floats = NDArray[np.float32]
Side = tuple[Floats, Floats]  # an arena's vectors and scalars, of words or of contexts

FRESH_SCALARS = (0, 1, 1)  # a bias, then AdaGrad's sums for it and for the vector
_KEPT = slice(len(FRESH_SCALARS))  # of the sweep's scalars, those that outlast a run
_NORM, _LOCK = -2, -1
_CELLS_PER_THREAD = 4_000  # in a step; less work than this is not worth starting one


@dataclass(frozen=True)
class Weights:
    """The first axis of `vectors` and `scalars` is word or context, and the second is the row."""

    vectors: Floats
    scalars: Floats
    locks: Floats | None = None


class Arena:
    """The weights padded, and with each block's rows together."""

    def __init__(self, word_count: int, dim: int, blocks: int) -> None:
        self._word_count, self._dim, self._blocks = word_count, dim, blocks
        slots = _round_up(2 + (word_count - 1) // blocks)
        self.vectors = _aligned_zeros(2, blocks, slots, _round_up(dim))
        self.scalars = _aligned_zeros(2, blocks, slots, SCALAR_COUNT)
        self.scalars[..., _KEPT] = FRESH_SCALARS

    def sides(self) -> list[Side]:
        return list(zip(self.vectors, self.scalars, strict=True))

    def load(self, weights: Weights) -> None:
        for own, theirs in _counterparts(self.sides(), weights):
            own[...] = theirs
        self.scalars[..., _LOCK] = 1
        if weights.locks is not None:
            for block in range(self._blocks):
                locks = weights.locks[block :: self._blocks]
                self.scalars[:, block, 1 : 1 + len(locks), _LOCK] = locks

    def unload(self, weights: Weights) -> None:
        unload(self.sides(), weights)

    def sweeper(self, tiles: Tiles, threads: int) -> Sweeper:
        threads = min(threads, 1 + tiles.cell_count // tiles.step_count // _CELLS_PER_THREAD)
        return Sweeper(self.vectors, self.scalars, self._word_count, self._dim, threads)

    def largest_norm(self) -> float:
        """Squared, as the sweep left it."""
        return float(self.scalars[..., _NORM].max())


def unload(sides: list[Side], weights: Weights) -> None:
    for own, theirs in _counterparts(sides, weights):
        theirs[...] = own


def _counterparts(sides: list[Side], weights: Weights) -> Iterator[tuple[Floats, Floats]]:
    for side, arrays in enumerate(sides):
        for own, theirs in zip(arrays, (weights.vectors[side], weights.scalars[side]), strict=True):
            for block in range(len(own)):
                rows = theirs[block :: len(own)]
                yield own[block, 1 : 1 + len(rows), : rows.shape[1]], rows


def _round_up(count: int) -> int:
    return count + -count % ALIGNMENT


def _aligned_zeros(*shape: int) -> Floats:
    size = math.prod(shape)
    room = np.zeros(size + ALIGNMENT, np.float32)
    start = -room.ctypes.data // room.itemsize % ALIGNMENT
    return room[start : start + size].reshape(shape)
