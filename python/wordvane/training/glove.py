"""GloVe as a `Method`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native.glove import ALIGNMENT, SCALAR_COUNT, Sweeper
from wordvane.training.glove_tiles import Tiles
from wordvane.training.method import DivergenceError, Method, RunState, derive_seed

Floats = NDArray[np.float32]

FRESH_SCALARS = (0, 1, 1)  # a bias, then AdaGrad's sums for it and for the vector
_KEPT = slice(len(FRESH_SCALARS))  # of the sweep's scalars, those that outlast a run
_NORM, _LOCK = -2, -1
_CELLS_PER_THREAD = 4_000  # in a step; less work than this is not worth starting one
_DIVERGED_COST = 25  # times `Tiles.cost_scale`; an untrained model's is under 1
_DIVERGED_NORM = 1e6  # squared; sound vectors stay under 200


@dataclass(frozen=True)
class Weights:
    """The first axis of `vectors` and `scalars` is word or context, and the second is the row."""

    vectors: Floats
    scalars: Floats
    locks: Floats | None = None


@dataclass(frozen=True)
class Schedule:
    epochs: int
    first_epoch: int  # how many the model has had before
    rate: Callable[[], float]  # callbacks may change it
    seed: int
    threads: int


class Arena:
    """The weights as the sweep wants them: padded, and with each block's rows together."""

    def __init__(self, word_count: int, dim: int, blocks: int) -> None:
        self._blocks = blocks
        slots = _round_up(2 + (word_count - 1) // blocks)
        self.vectors = _aligned_zeros(2, blocks, slots, _round_up(dim))
        self.scalars = _aligned_zeros(2, blocks, slots, SCALAR_COUNT)
        self.scalars[..., _KEPT] = FRESH_SCALARS

    def load(self, weights: Weights) -> None:
        for own, theirs in self._counterparts(weights):
            own[...] = theirs
        self.scalars[..., _LOCK] = 1
        if weights.locks is not None:
            for block in range(self._blocks):
                locks = weights.locks[block :: self._blocks]
                self.scalars[:, block, 1 : 1 + len(locks), _LOCK] = locks

    def unload(self, weights: Weights) -> None:
        for own, theirs in self._counterparts(weights):
            theirs[...] = own

    def _counterparts(self, weights: Weights) -> Iterator[tuple[Floats, Floats]]:
        for own, theirs in [(self.vectors, weights.vectors), (self.scalars, weights.scalars)]:
            for block in range(self._blocks):
                rows = theirs[:, block :: self._blocks]
                yield own[:, block, 1 : 1 + rows.shape[1], : rows.shape[2]], rows


def _round_up(count: int) -> int:
    return count + -count % ALIGNMENT


def _aligned_zeros(*shape: int) -> Floats:
    size = math.prod(shape)
    room = np.zeros(size + ALIGNMENT, np.float32)
    start = -room.ctypes.data // room.itemsize % ALIGNMENT
    return room[start : start + size].reshape(shape)


class GloveMethod(Method):
    """Borrows the weights from `lend` when it needs them, until `give_back` is called.

    An epoch visits the diagonals of tiles in an order that depends only on the seed and on the
    number of epochs before it, so training in several calls is the same as in one.
    """

    unit = "cells"

    def __init__(
        self, tiles: Tiles, dim: int, lend: Callable[[], Weights], schedule: Schedule
    ) -> None:
        self._tiles, self._lend, self._schedule = tiles, lend, schedule
        self.epochs, self.work_per_epoch = schedule.epochs, tiles.cell_count
        self._step_count = tiles.tiling.blocks * tiles.parts
        self._borrowed: Weights | None = None
        word_count = tiles.tiling.word_count
        self._shape = (2, word_count, dim)
        self._arena = arena = Arena(word_count, dim, tiles.tiling.blocks)
        threads = min(
            schedule.threads, 1 + tiles.cell_count // self._step_count // _CELLS_PER_THREAD
        )
        self._sweeper = Sweeper(arena.vectors, arena.scalars, word_count, dim, threads)

    def _borrow(self) -> None:
        if self._borrowed is not None:
            return
        weights = self._lend()
        if weights.vectors.shape != self._shape:
            raise ValueError("The vocabulary and vector_size cannot change during training.")
        self._arena.load(weights)
        self._borrowed = weights

    def give_back(self) -> Weights | None:
        """Writes what was learned into the borrowed weights, if there are any, and returns them."""
        weights, self._borrowed = self._borrowed, None
        if weights is not None:
            self._arena.unload(weights)
        return weights

    def arrays(self) -> dict[str, NDArray[Any]]:
        self._borrow()
        return {"vectors": self._arena.vectors, "scalars": self._arena.scalars}

    def identity(self) -> dict[str, Any]:
        return {
            "counts, x_max or exponent": self._tiles.checksum(),
            "epochs": [self._schedule.first_epoch, self.epochs],
            "alpha": self._schedule.rate(),
            "seed": self._schedule.seed,
        }

    def begin_epoch(self, state: RunState) -> None:
        self._borrow()
        if state.step == 0:
            state.totals["cost"] = 0.0
            self._sweeper.measure()

    def steps(self, state: RunState) -> Iterator[int]:
        seed = derive_seed(self._schedule.seed, self._schedule.first_epoch + state.epoch)
        order = np.random.default_rng(seed).permutation(self._step_count).tolist()
        rate, cells, count = self._schedule.rate(), self._tiles.cell_count, self._step_count
        while (step := state.step) < count:
            shift, part = divmod(order[step], self._tiles.parts)
            lower, upper = self._tiles.diagonal(shift, part)
            state.totals["cost"] += self._sweeper.sweep(lower, upper, shift, rate)
            if not state.totals["cost"] <= _DIVERGED_COST * self._tiles.cost_scale:
                raise self._diverged(state)
            state.step += 1
            yield cells * (step + 1) // count - cells * step // count

    def end_epoch(self, state: RunState) -> None:
        self._check_last_steps(state)
        state.losses.append(state.totals["cost"] / 2 / self._tiles.cell_count)

    def _check_last_steps(self, state: RunState) -> None:
        """The cost is taken before each step, so it cannot show what the last ones did."""
        if not self._arena.scalars[..., _NORM].max() <= _DIVERGED_NORM:
            raise self._diverged(state)

    def _diverged(self, state: RunState) -> DivergenceError:
        self._borrowed = None  # the model keeps the weights that it lent
        return DivergenceError(
            f"Training diverged in epoch {state.epoch + 1} with alpha={self._schedule.rate():g}. "
            "Start again with a lower alpha (the learning rate; 0.05 is usual), and from "
            "vectors of a length under 10 if you supplied any."
        )
